// Objects that belong to a node by their name or by one field.
import { NODE_LEASE_NAMESPACE, type ResourceSlice } from "../../model/types/storage.ts";
import { refusal } from "../refusal.ts";
import { type NodeWrite, sentObject, storedObject } from "./write.ts";

/** Refuses `generateName` and the deletion of a collection too, since neither has a name. */
export function admitOwnName({ node, request }: NodeWrite): void {
  if (request.name !== node) throw refusal(request, `node "${node}" may write only the one that bears its name`);
}

export function admitLease(write: NodeWrite): void {
  if (write.request.namespace !== NODE_LEASE_NAMESPACE)
    throw refusal(write.request, `a node may write leases only in the namespace ${NODE_LEASE_NAMESPACE}`);
  admitOwnName(write);
}

/** Updates pass: the authorizer has tied the slice to the node, and its `nodeName` cannot change. */
export function admitResourceSlice({ node, request }: NodeWrite): void {
  if (request.operation === "UPDATE") return;
  const slice: ResourceSlice = request.operation === "CREATE" ? sentObject(request) : storedObject(request);
  if (slice.spec?.nodeName !== node)
    throw refusal(request, `node "${node}" may create and delete only slices with its name in spec.nodeName`);
}
