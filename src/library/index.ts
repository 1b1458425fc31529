// `import … from "kubevouch"`: the engine for programs.
import { canI } from "../analysis/can-i/can-i.ts";
import { placeOf } from "../analysis/explorer/basis.ts";
import { AccessModel } from "../analysis/shared/access-model.ts";
import { actionText, resolveQuestion } from "../analysis/shared/question.ts";
import { whoCan } from "../analysis/who-can/who-can.ts";
import { explain } from "../authz/explain.ts";
import { UsageError } from "../base/usage-error.ts";
import { parseKubeVersion } from "../model/kube-version.ts";
import type { FileLocation, Inventory, SourceProblem } from "../sources/inventory/inventory.ts";
import { loadInventories } from "../sources/load.ts";
import { extractObjectsFromValue } from "../sources/manifests/objects.ts";
import { parseAction, parseQuestion, validateOptions } from "./arguments.ts";
import type { Action, BlindSpot, Engine, Explanation, LoadOptions, Problem, Question, Subject } from "./types.ts";

export type { Action, BlindSpot, Engine, Explanation, LoadOptions, Problem, Question, Subject } from "./types.ts";

/**
 * Loads objects over Kubernetes' default roles, with the server's validation. An object that the server would refuse
 * is left out and listed in `problems`. It rejects if a path cannot be read or rendered, if the paths describe
 * several clusters and `root` picks none, or if a value is not a Kubernetes object.
 */
export async function loadEngine(options: LoadOptions = {}): Promise<Engine> {
  validateOptions(options);
  const { paths = [], objects = [], kubeVersion = "", ...reading } = options;
  const further = objects.flatMap((object, index) => extractObjectsFromValue(object, "objects", index + 1));
  const inventories = await loadInventories({ ...reading, paths, further, kubeVersion: parseKubeVersion(kubeVersion) });
  if (inventories.length > 1) {
    const names = inventories.map(({ root }) => root).join(", ");
    throw new UsageError(`the paths describe several clusters; pick one of these with the option root: ${names}`);
  }
  return buildEngine(new AccessModel(inventories[0] as Inventory));
}

/** Converts the answers into the library's own types. Nothing that the model holds is handed out. */
function buildEngine(model: AccessModel): Engine {
  const { problems, blindSpots, kubeVersion, distribution } = model.inventory;
  return {
    problems: problems.map(toProblem),
    blindSpots: blindSpots.map(toBlindSpot),
    kubeVersion,
    ...(distribution && { distribution }),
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
    reasons: [...new Set(paths.map((path) => explain(path) + (path.verb ? `, by the verb ${path.verb}` : "")))],
  }));
}

function toProblem({ problem, kind, name, message, ...place }: SourceProblem): Problem {
  return { type: problem, kind, name, place: placeText(place), message };
}

function toBlindSpot(spot: Inventory["blindSpots"][number]): BlindSpot {
  const { type, object, file, message, fix } = spot;
  return { type, ...(object && { object: { ...object } }), ...(file && { place: placeOf(spot) }), message, fix };
}

function placeText({ file, line }: FileLocation): string {
  return `${file}:${line}`;
}
