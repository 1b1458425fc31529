import type { ResourceId } from "../../model/objects.ts";
import type { Store } from "../../store/store.ts";

/** The resources that have had an object in a namespace. The catalog would miss one that serves no version. */
export function namespacedResources(store: Store): ReadonlySet<ResourceId> {
  const resources = new Set<ResourceId>();
  store.followAll(({ resource, namespace }) => {
    if (namespace !== "") resources.add(resource);
  });
  return resources;
}
