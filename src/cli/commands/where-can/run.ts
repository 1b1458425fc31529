// Answers `kubevouch where-can`: the namespaces in which a user is allowed a request.
import type { AccessModel } from "../../../analysis/shared/access-model.ts";
import { actionText } from "../../../analysis/shared/question.ts";
import { type WhereCanAnswer, whereCan } from "../../../analysis/where-can/where-can.ts";
import { askedUser, type SubjectFlags } from "../../shared/question-flags.ts";
import { accessLines, printAnswer, type QuestionFlags } from "../../shared/question-parts.ts";
import { exitWith, type Line } from "../../shared/report.ts";
import { loadAccessModel } from "../../shared/source-flags.ts";

export async function answerWhereCan(verb: string, target: string, flags: QuestionFlags & SubjectFlags): Promise<void> {
  const user = askedUser(flags);
  const model = await loadAccessModel(flags);
  const answer = whereCan(model, user, { verb, target, subresource: flags.subresource });
  printAnswer(answer, flags, () => answerLines(model, answer));
  exitWith(isAnywhere(answer));
}

function isAnywhere({ everywhere, namespaces }: WhereCanAnswer): boolean {
  return everywhere !== null || namespaces.length > 0;
}

function answerLines(model: AccessModel, answer: WhereCanAnswer): Line[] {
  const { user, action: attributes, namespaced, everywhere, namespaces } = answer;
  if (!isAnywhere(answer)) return [`${user.username} may ${actionText(attributes)} nowhere`];
  return [
    `${user.username} may ${actionText(attributes)} in`,
    "",
    ...(everywhere ? accessLines(model, namespaced ? "All namespaces" : "The cluster", everywhere) : []),
    ...namespaces.flatMap((each) => accessLines(model, each.namespace, each)),
  ];
}
