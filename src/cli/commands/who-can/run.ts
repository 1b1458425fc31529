// Answers `kubevouch who-can`: the subjects that are allowed a request, as text, JSON or a graph.
import { condense, WHO_CAN_LIMITS } from "../../../analysis/graph/condense.ts";
import { whoCanGraph } from "../../../analysis/graph/who-can-graph.ts";
import type { AccessModel } from "../../../analysis/shared/access-model.ts";
import { EVERY_NODE } from "../../../analysis/shared/node-paths.ts";
import { type Subject, subjectText } from "../../../analysis/shared/subjects.ts";
import { type WhoCanAnswer, whoCan } from "../../../analysis/who-can/who-can.ts";
import { printGraph } from "../../shared/graph-output.ts";
import {
  abridge,
  accessLines,
  askedNamespace,
  printAnswer,
  printWarnings,
  type QuestionFlags,
  requestText,
} from "../../shared/question-parts.ts";
import { GRAPH_FORMATS, type Line, printNote } from "../../shared/report.ts";
import { loadAccessModel } from "../../shared/source-flags.ts";

export async function answerWhoCan(verb: string, target: string, flags: QuestionFlags): Promise<void> {
  const model = await loadAccessModel(flags);
  const answer = whoCan(model, {
    verb,
    target,
    subresource: flags.subresource,
    namespace: await askedNamespace(flags),
  });
  if (GRAPH_FORMATS.includes(flags.output)) drawAnswer(answer, flags.output);
  else printAnswer(answer, flags, () => answerLines(model, answer));
}

function drawAnswer(answer: WhoCanAnswer, format: string): void {
  printWarnings(answer.warnings);
  for (const note of answer.notes) printNote(`note: ${note}`);
  printGraph(condense(whoCanGraph(answer), WHO_CAN_LIMITS), format);
}

function answerLines(model: AccessModel, { action: attributes, subjects, otherNamespaces }: WhoCanAnswer): Line[] {
  const elsewhere = `RoleBindings also grant this in ${abridge(otherNamespaces)}: ask with -n.`;
  return [
    `${subjects.length} ${subjects.length === 1 ? "subject" : "subjects"} may ${requestText(attributes)}`,
    "",
    ...subjects.flatMap((each) => accessLines(model, subjectHeading(each.subject), each)),
    ...(otherNamespaces.length > 0 ? ["", elsewhere] : []),
  ];
}

function subjectHeading(subject: Subject): string {
  return subject.kind === "Node" && subject.name === EVERY_NODE ? "Every node" : subjectText(subject);
}
