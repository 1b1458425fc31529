import { RbacIndex } from "../../authz/rbac/rbac-index.ts";
import { DEFAULT_POLICY } from "../../model/default-policy.ts";
import { MemoryCluster } from "../../store/memory-cluster.ts";

let index: RbacIndex | undefined;

/** The default roles and bindings as they are built in, whatever a store holds. Every server of a process shares it. */
export function defaultPolicyIndex(): RbacIndex {
  if (index) return index;
  const cluster = new MemoryCluster();
  index = new RbacIndex(cluster);
  for (const { resource, object } of DEFAULT_POLICY) cluster.put(resource, object);
  return index;
}
