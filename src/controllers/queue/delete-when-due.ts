// The shared loop of the controllers that delete expired objects.
import type { KubeObject, ResourceId } from "../../model/objects.ts";
import type { ControllerContext } from "../controllers.ts";

/** Deletes each object of a namespace at the time that `dueAt` gives for it, which is Infinity for never. */
export function deleteWhenDue<T extends KubeObject>(
  { store, client, clock, queue }: ControllerContext,
  resource: ResourceId<T>,
  namespace: string,
  dueAt: (object: T) => number,
): void {
  const objects = queue(async (name) => {
    const object = store.get(resource, namespace, name);
    if (!object || object.metadata.deletionTimestamp) return;
    const left = dueAt(object) - clock.now();
    // The precondition protects an object whose expiry has just been extended.
    const preconditions = { resourceVersion: object.metadata.resourceVersion };
    if (left <= 0) await client.delete(resource, object, { preconditions });
    else if (Number.isFinite(left)) objects.addAfter(left, name);
  });
  store.follow(resource, (change) => {
    if (change.namespace !== namespace) return;
    if (change.after) objects.add(change.name);
    else objects.forget(change.name);
  });
}
