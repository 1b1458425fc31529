// Objects of other kinds that carry RBAC inside them, or that have a controller install it.
import { isJsonObject, valueAt } from "../../base/json.ts";
import { blindSpotAt } from "../inventory/blind-spots.ts";
import type { Manifest } from "../manifests/objects.ts";
import type { Rendered } from "../repository/renderer.ts";

/** Whether an object of this kind has to be read whole. Any custom kind may carry RBAC. */
export function isCarrierKind(kind: string): boolean {
  return kind !== "CustomResourceDefinition";
}

export function expandCarriers(manifests: readonly Manifest[], _defaultNamespace = "default"): Rendered {
  const carriers = manifests.filter(({ object }) => isJsonObject(valueAt(object, ["spec", "install", "spec"])));
  const what = { type: "unknown-kind", message: "a ClusterServiceVersion carries RBAC", fix: "add its roles" } as const;
  return { manifests, blindSpots: carriers.map((manifest) => blindSpotAt(manifest, what)) };
}
