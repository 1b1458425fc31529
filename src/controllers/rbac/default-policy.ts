// The default roles and bindings are restored at each start. What was added to them stays.
// Upstream: k8s.io/component-helpers/auth/rbac/reconciliation.

import { uncoveredRules } from "../../authz/rbac/coverage.ts";
import { RbacIndex } from "../../authz/rbac/rbac-index.ts";
import { equalJson, equivalent, own } from "../../base/json.ts";
import type { Log } from "../../base/log.ts";
import { cloneDefaultPolicy, DEFAULT_POLICY } from "../../model/default-policy.ts";
import type { ResourceId } from "../../model/objects.ts";
import { StatusError } from "../../model/status.ts";
import type { Role, RoleBinding } from "../../model/types/rbac.ts";
import type { LocalClient } from "../../registry/local-client.ts";
import type { ObjectReader } from "../../store/cluster.ts";
import { MemoryCluster } from "../../store/memory-cluster.ts";
import { retryOnWriteRace } from "../queue/work-queue.ts";

type Policy = Role & RoleBinding;

const AUTOUPDATE = "rbac.authorization.kubernetes.io/autoupdate";

/** An object that cannot be reconciled is logged and skipped, since fixing it takes a running server. */
export async function reconcileDefaultPolicy(objects: ObjectReader, client: LocalClient, log: Log): Promise<void> {
  const restorations = cloneDefaultPolicy().map(({ resource, object }) =>
    retryOnWriteRace(() => restore(objects, client, resource, object)).catch((thrown) => {
      if (!(thrown instanceof StatusError)) throw thrown;
      const { namespace, name } = object.metadata;
      log.warn("a default role or binding could not be restored", { resource, namespace, name, error: thrown.message });
    }),
  );
  await Promise.all(restorations);
}

async function restore(
  objects: ObjectReader,
  client: LocalClient,
  resource: ResourceId<Policy>,
  wanted: Policy,
): Promise<void> {
  const { namespace = "", name = "" } = wanted.metadata;
  const find = (): Policy | undefined => objects.get(resource, namespace, name);
  let stored = find();
  if (own(stored?.metadata.annotations, AUTOUPDATE) === "false") return;
  if (stored && !equalJson(stored.roleRef, wanted.roleRef)) {
    await client.delete(resource, stored);
    // A finalizer can keep it. Its subjects must then not be completed, or they would get the other role.
    stored = find();
    if (stored) return;
  }
  if (!stored) await client.create(resource, wanted);
  else {
    const completed = withDefaults(stored, wanted);
    if (!equivalent(completed, stored)) await client.update(resource, completed);
  }
}

function withDefaults(stored: Policy, wanted: Policy): Policy {
  const labels = { ...wanted.metadata.labels, ...stored.metadata.labels };
  const annotations = { ...wanted.metadata.annotations, ...stored.metadata.annotations };
  const metadata = { ...stored.metadata, labels, annotations };
  if (wanted.roleRef) return { ...stored, metadata, subjects: withMissing(stored.subjects, wanted.subjects) };
  const selectors = withMissing(
    stored.aggregationRule?.clusterRoleSelectors,
    wanted.aggregationRule?.clusterRoleSelectors,
  );
  const [held, needed] = [stored.rules ?? [], wanted.rules ?? []];
  return {
    ...stored,
    metadata,
    rules: equalJson(held, needed) ? held : [...held, ...uncoveredRules(held, needed)],
    aggregationRule: wanted.aggregationRule && { clusterRoleSelectors: selectors },
  };
}

function withMissing<T>(stored: readonly T[] = [], wanted: readonly T[] = []): T[] {
  return [...stored, ...wanted.filter((item) => !stored.some((each) => equivalent(each, item)))];
}

let index: RbacIndex | undefined;

/** The default roles and bindings as they are built in, whatever a store holds. Every server of a process shares it. */
export function defaultPolicyIndex(): RbacIndex {
  if (index) return index;
  const cluster = new MemoryCluster();
  index = new RbacIndex(cluster);
  for (const { resource, object } of DEFAULT_POLICY) cluster.put(resource, object);
  return index;
}
