// Answers `kubevouch where-can`: the namespaces in which a user is allowed a request.
import type { AccessModel } from "../../../analysis/shared/access-model.ts";
import { actionText } from "../../../analysis/shared/question.ts";
import { type WhereCanAnswer, whereCan } from "../../../analysis/where-can/where-can.ts";
import { type AnswerForm, askEachRoot, inRoots, printRoots, printRootWarnings } from "../../questions/each-root.ts";
import { askedUser, type SubjectFlags } from "../../questions/question-flags.ts";
import {
  accessLines,
  noteLines,
  type QuestionFlags,
  unitedAccess,
  unitedRemarks,
} from "../../questions/question-parts.ts";
import { loadModels } from "../../questions/source-flags.ts";
import { exitWith, type Line } from "../../shared/report.ts";

const FORM: AnswerForm<WhereCanAnswer> = {
  lines: ({ model, answer }) => [...answerLines(model, answer), ...noteLines(answer)],
  summary: (union, roots) => [
    `${union.user.username} may ${actionText(union.action)} ${isAnywhere(union) ? "somewhere" : "nowhere"} ${inRoots(roots, isAnywhere)}`,
  ],
  union(answers) {
    const [everywhere = null] = unitedAccess(
      answers.flatMap(({ everywhere }) => everywhere ?? []),
      () => "",
    );
    const namespaces = unitedAccess(
      answers.flatMap(({ namespaces }) => namespaces),
      ({ namespace }) => namespace,
    );
    return { ...(answers[0] as WhereCanAnswer), everywhere, namespaces, ...unitedRemarks(answers) };
  },
};

export async function answerWhereCan(verb: string, target: string, flags: QuestionFlags & SubjectFlags): Promise<void> {
  const user = askedUser(flags);
  const question = { verb, target, subresource: flags.subresource };
  const roots = askEachRoot(await loadModels(flags), (model) => whereCan(model, user, question));
  printRootWarnings(roots, ({ answer }) => answer.warnings);
  exitWith(isAnywhere(printRoots(roots, flags.output, FORM)));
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
