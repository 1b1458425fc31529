// Answers `kubevouch who-can`: the subjects that are allowed a request, as text, JSON or a graph.
import { condense, WHO_CAN_LIMITS } from "../../../analysis/graph/condense.ts";
import { whoCanGraph } from "../../../analysis/graph/who-can-graph.ts";
import type { AccessModel } from "../../../analysis/shared/access-model.ts";
import { EVERY_NODE } from "../../../analysis/shared/node-paths.ts";
import { type Subject, subjectText } from "../../../analysis/shared/subjects.ts";
import { type SubjectAccess, type WhoCanAnswer, whoCan, withOtherReaders } from "../../../analysis/who-can/who-can.ts";
import { distinct } from "../../../base/collections.ts";
import { counted } from "../../../base/phrases.ts";
import { type AnswerForm, askEachRoot, printRoots, printRootWarnings } from "../../questions/each-root.ts";
import {
  abridge,
  accessLines,
  askedNamespace,
  noteLines,
  type QuestionFlags,
  requestText,
  unitedAccess,
  unitedRemarks,
} from "../../questions/question-parts.ts";
import { loadModels } from "../../questions/source-flags.ts";
import { GRAPH_FORMATS, type Line } from "../../shared/report.ts";

const FORM: AnswerForm<WhoCanAnswer> = {
  lines: ({ model, answer }) => [headline(answer), "", ...subjectLines(model, answer), ...noteLines(answer)],
  summary: (union, roots) => [`${headline(union)}, in one or more of ${roots.length} roots`],
  union: (answers) => ({
    ...(answers[0] as WhoCanAnswer),
    subjects: united(answers.flatMap(({ subjects }) => subjects)),
    ...(answers[0]?.otherReaders && { otherReaders: united(answers.flatMap(({ otherReaders = [] }) => otherReaders)) }),
    otherNamespaces: distinct(answers.flatMap(({ otherNamespaces }) => otherNamespaces)).sort(),
    ...unitedRemarks(answers),
  }),
  graph: ({ answer }) => condense(whoCanGraph(answer), WHO_CAN_LIMITS),
};

export async function answerWhoCan(verb: string, target: string, flags: QuestionFlags): Promise<void> {
  const models = await loadModels(flags);
  const question = { verb, target, subresource: flags.subresource, namespace: await askedNamespace(flags) };
  const roots = askEachRoot(models, (model) => withOtherReaders(model, whoCan(model, question)));
  printRootWarnings(roots, ({ answer }) => answer.warnings);
  if (GRAPH_FORMATS.includes(flags.output)) printRootWarnings(roots, ({ answer }) => answer.notes, "note");
  printRoots(roots, flags.output, FORM);
}

function united(entries: readonly SubjectAccess[]): SubjectAccess[] {
  return unitedAccess(entries, ({ subject }) => subjectText(subject));
}

function headline({ action, subjects }: WhoCanAnswer): string {
  return `${counted(subjects.length, "subject")} may ${requestText(action)}`;
}

function subjectLines(model: AccessModel, { subjects, otherReaders = [], otherNamespaces }: WhoCanAnswer): Line[] {
  const elsewhere = `RoleBindings also grant this in ${abridge(otherNamespaces)}: ask with -n.`;
  const lines = (each: SubjectAccess): Line[] => accessLines(model, subjectHeading(each.subject), each);
  return [
    ...subjects.flatMap(lines),
    ...(otherReaders.length > 0 ? ["", "These get the data by another verb:", "", ...otherReaders.flatMap(lines)] : []),
    ...(otherNamespaces.length > 0 ? ["", elsewhere] : []),
  ];
}

function subjectHeading(subject: Subject): string {
  return subject.kind === "Node" && subject.name === EVERY_NODE ? "Every node" : subjectText(subject);
}
