// The default roles and bindings come out the same in every new server, so only a process's first one validates them.
import { randomUUID } from "node:crypto";
import { type Clock, timestamp } from "../model/clock.ts";
import type { KubeObject, ResourceId } from "../model/objects.ts";
import { CLUSTER_ROLE_BINDINGS, CLUSTER_ROLES, ROLE_BINDINGS, ROLES } from "../model/types/rbac.ts";
import type { Probes } from "../server/probes.ts";
import type { Store } from "../store/store.ts";

const RESOURCES: readonly ResourceId[] = [CLUSTER_ROLES, ROLES, CLUSTER_ROLE_BINDINGS, ROLE_BINDINGS];

let shared: readonly { readonly resource: ResourceId; readonly object: KubeObject }[] | undefined;

/** Call it before anything but the start itself has written to the store. */
export function sharePolicy(store: Store): void {
  shared ??= RESOURCES.flatMap((resource) => Array.from(store.list(resource), (object) => ({ resource, object })));
}

/** Undefined until a server has shared its own. */
export function sharedPolicyWriter(clock: Clock): Probes["writeDefaultPolicy"] {
  const policy = shared;
  if (!policy) return undefined;
  return async (store) => {
    const time = timestamp(clock.now());
    const commits = policy.map(({ resource, object }) => {
      const { namespace = "", name = "" } = object.metadata;
      return store.commit({ resource, namespace, name }, 0, madeAnew(object, time));
    });
    await Promise.all(commits);
  };
}

function madeAnew(object: KubeObject, time: string): KubeObject {
  const managedFields = object.metadata.managedFields?.map((entry) => ({ ...entry, time }));
  return { ...object, metadata: { ...object.metadata, uid: randomUUID(), creationTimestamp: time, managedFields } };
}
