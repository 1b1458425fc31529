// A full store removes objects, but cannot store the mark that a grace period or a finalizer asks for.
import type { KubeObject, ResourceId } from "../../model/objects.ts";
import { SECRETS, SERVICE_ACCOUNTS } from "../../model/types/core.ts";
import { PODS } from "../../model/types/pod.ts";
import { CLUSTER_ROLE_BINDINGS, CLUSTER_ROLES, ROLE_BINDINGS, ROLES } from "../../model/types/rbac.ts";
import { StoreFullError } from "../../store/store-full.ts";
import { ORPHAN } from "../metadata.ts";
import type { DeleteOptions } from "../options.ts";
import type { RequestContext } from "../request-context.ts";

/** A finalizer on one of these must not let whoever filled the store keep their access. */
const GIVE_ACCESS = new Set<ResourceId>([
  ROLES,
  ROLE_BINDINGS,
  CLUSTER_ROLES,
  CLUSTER_ROLE_BINDINGS,
  SERVICE_ACCOUNTS,
  SECRETS,
  PODS,
]);

/** Throws unless the object may go without its mark: the delete is forced, by somebody who may remove finalizers. */
export async function requireForcedRemoval(
  ctx: RequestContext,
  { metadata }: KubeObject,
  options: DeleteOptions,
  full: StoreFullError,
): Promise<void> {
  const { name = "", namespace = "", finalizers = [] } = metadata;
  const { group, version, plural } = ctx.kind.type;
  // Without their owner, the dependents that were to be orphaned would be collected.
  if (!GIVE_ACCESS.has(ctx.kind.storage.resource) || finalizers.includes(ORPHAN))
    throw new StoreFullError(`this delete has to mark ${name} first, and ${full.message}`);
  const update = {
    verb: "update",
    group,
    version,
    resource: plural,
    subresource: "",
    namespace,
    name,
  };
  if (options.gracePeriodSeconds !== 0 || !(await ctx.caller.may(update))) {
    throw new StoreFullError(
      `the store is full, so ${name} cannot be marked for its finalizers or its grace period: whoever may also update it can remove it with --force --grace-period=0`,
    );
  }
  ctx.caller.warn(`the store is full, so ${name} is removed without waiting for its finalizers`);
}
