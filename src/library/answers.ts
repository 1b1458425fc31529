// The questions' answers in the library's own types. Nothing that the model holds is handed out.

import { canI } from "../analysis/can-i/can-i.ts";
import type { AccessModel } from "../analysis/shared/access-model.ts";
import { actionText, readQuestion } from "../analysis/shared/question.ts";
import { whoCan } from "../analysis/who-can/who-can.ts";
import { explain } from "../authz/explain.ts";
import type { Place, SourceProblem } from "../sources/inventory/inventory.ts";
import { readAction, readAsked } from "./arguments.ts";
import type { Action, Engine, Explanation, Problem, Question, Subject } from "./types.ts";

export function engineOver(model: AccessModel): Engine {
  return {
    problems: model.inventory.problems.map(problemOf),
    decide: (question) => isAllowed(model, question),
    explain: (question) => explanationOf(model, question),
    whoCan: (action) => subjectsOf(model, action),
  };
}

function isAllowed(model: AccessModel, question: Question): boolean {
  const { user, words } = readAsked(question);
  return model.decide({ user, action: readQuestion(model.types, words).action }).decision === "allow";
}

function explanationOf(model: AccessModel, question: Question): Explanation {
  const { user, words } = readAsked(question);
  const answer = canI(model, user, words);
  const notes = [...answer.warnings, ...answer.notes];
  if (answer.allowed) {
    const origin = answer.path.origins?.rule;
    const place = origin?.from === "file" ? { place: placeText(origin) } : {};
    return { allowed: true, reason: explain(answer.path), ...place, nearMisses: [], notes };
  }
  const { action, nearMisses } = answer;
  const scope = action.path === undefined && action.namespace ? `in namespace ${action.namespace}` : "cluster-wide";
  const reason = `nothing allows ${user.username} to ${actionText(action)} ${scope}`;
  return { allowed: false, reason, nearMisses: nearMisses.map(({ message }) => message), notes };
}

function subjectsOf(model: AccessModel, action: Action): Subject[] {
  return whoCan(model, readAction(action)).subjects.map(({ subject, names, paths }) => ({
    ...subject,
    ...(names && { onlyNames: [...names] }),
    reasons: [...new Set(paths.map((path) => explain(path)))],
  }));
}

function problemOf({ problem, kind, name, message, ...place }: SourceProblem): Problem {
  return { type: problem, kind, name, place: placeText(place), message };
}

function placeText({ file, line }: Place): string {
  return `${file}:${line}`;
}
