// Changes that nobody can make to an object of which the sources keep too little for the server to judge an update.
import { isJsonObject, valueAt } from "../../base/json.ts";
import { type KubeObject, resourceId, type StringMap } from "../../model/objects.ts";
import { SECRETS } from "../../model/types/core.ts";
import { CRDS } from "../../model/types/crd.ts";
import type { Destination } from "./objects.ts";

/** The path of a field that cannot change, and in which the manifest is sure to differ from what is stored. */
export function changedImmutableField(
  { group, resource, object }: Destination,
  stored: KubeObject,
): string | undefined {
  const differs = (...path: string[]): boolean => {
    const [old, value] = [valueAt(stored, path), valueAt(object, path)];
    return Boolean(old && value) && old !== value;
  };
  const id = resourceId(group, resource);
  if (id === SECRETS) return differs("type") ? "type" : undefined;
  if (id === CRDS) return differs("spec", "scope") ? "spec.scope" : undefined;
  if (group !== "apps") return undefined;
  // The stored selector is not kept, but it matches the stored template.
  const labels = valueAt(stored, ["spec", "template", "metadata", "labels"]) as StringMap | undefined;
  const wanted = valueAt(object, ["spec", "selector", "matchLabels"]);
  const isOther =
    labels && isJsonObject(wanted) && Object.entries(wanted).some(([key, value]) => labels[key] !== value);
  return isOther ? "spec.selector" : undefined;
}
