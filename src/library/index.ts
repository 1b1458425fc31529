// `import … from "kubevouch"`: the engine for programs.
import { AccessModel } from "../analysis/shared/access-model.ts";
import { loadInventory } from "../sources/load.ts";
import { objectsInValue } from "../sources/manifests/objects.ts";
import { engineOver } from "./answers.ts";
import { checkOptions } from "./arguments.ts";
import type { Engine, LoadOptions } from "./types.ts";

export type { Action, Engine, Explanation, LoadOptions, Problem, Question, Subject } from "./types.ts";

/**
 * Loads objects over Kubernetes' default roles, with the server's validation. An object that the server would refuse
 * is left out and listed in `problems`. It rejects if a path cannot be read, or a value is not a Kubernetes object.
 */
export async function loadEngine(options: LoadOptions = {}): Promise<Engine> {
  checkOptions(options);
  const { paths = [], objects = [], defaultNamespace } = options;
  const further = objects.flatMap((object, index) => objectsInValue(object, "objects", index + 1));
  const { inventory } = await loadInventory({ paths, further, defaultNamespace });
  return engineOver(new AccessModel(inventory));
}
