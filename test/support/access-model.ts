import { AccessModel } from "../../src/analysis/shared/access-model.ts";
import type { KubeObject } from "../../src/model/objects.ts";
import { buildInventory } from "../../src/sources/inventory/builder.ts";

/**
 * The objects as if they were read from `test.yaml`, the first on line 1 and so on, over the default roles. Each needs
 * its `apiVersion` and `kind`. One that the server would refuse is in `inventory.problems`.
 */
export function modelOf(objects: readonly object[], kubeVersion?: string): AccessModel {
  const manifests = objects.map((object, i) => ({ object: object as KubeObject, file: "test.yaml", line: i + 1 }));
  return new AccessModel(buildInventory(manifests, { kubeVersion }));
}
