// `import … from "kubevouch"`: the engine for programs.
import { canI } from "../analysis/can-i/can-i.ts";
import { AccessModel } from "../analysis/shared/access-model.ts";
import { actionText, resolveQuestion } from "../analysis/shared/question.ts";
import { whoCan } from "../analysis/who-can/who-can.ts";
import { explain } from "../authz/explain.ts";
import type { FileLocation, SourceProblem } from "../sources/inventory/inventory.ts";
import { loadInventory } from "../sources/load.ts";
import { extractObjectsFromValue } from "../sources/manifests/objects.ts";
import { parseAction, parseQuestion, validateOptions } from "./arguments.ts";
import type { Action, Engine, Explanation, LoadOptions, Problem, Question, Subject } from "./types.ts";

export type { Action, Engine, Explanation, LoadOptions, Problem, Question, Subject } from "./types.ts";

/**
 * Loads objects over Kubernetes' default roles, with the server's validation. An object that the server would refuse
 * is left out and listed in `problems`. It rejects if a path cannot be read, or a value is not a Kubernetes object.
 */
export async function loadEngine(options: LoadOptions = {}): Promise<Engine> {
  validateOptions(options);
  const { paths = [], objects = [], defaultNamespace } = options;
  const further = objects.flatMap((object, index) => extractObjectsFromValue(object, "objects", index + 1));
  const inventory = await loadInventory({ paths, further, defaultNamespace });
  return buildEngine(new AccessModel(inventory));
}

/** Converts the answers into the library's own types. Nothing that the model holds is handed out. */
function buildEngine(model: AccessModel): Engine {
  return {
    problems: model.inventory.problems.map(toProblem),
    decide: (question) => isAllowed(model, question),
    explain: (question) => buildExplanation(model, question),
    whoCan: (action) => listAllowedSubjects(model, action),
  };
}

function isAllowed(model: AccessModel, question: Question): boolean {
  const { user, kubectlQuestion } = parseQuestion(question);
  return model.decide({ user, action: resolveQuestion(model.types, kubectlQuestion).action }).decision === "allow";
}

function buildExplanation(model: AccessModel, question: Question): Explanation {
  const { user, kubectlQuestion } = parseQuestion(question);
  const answer = canI(model, user, kubectlQuestion);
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

function listAllowedSubjects(model: AccessModel, action: Action): Subject[] {
  return whoCan(model, parseAction(action)).subjects.map(({ subject, names, paths }) => ({
    ...subject,
    ...(names && { onlyNames: [...names] }),
    reasons: [...new Set(paths.map((path) => explain(path)))],
  }));
}

function toProblem({ problem, kind, name, message, ...place }: SourceProblem): Problem {
  return { type: problem, kind, name, place: placeText(place), message };
}

function placeText({ file, line }: FileLocation): string {
  return `${file}:${line}`;
}
