// Escalation prevention: a user may grant only permissions that they hold, unless they may `escalate` or `bind` the
// role.
// Upstream: k8s.io/kubernetes/pkg/registry/rbac/validation/rule.go.
import { formatAtomicRule } from "../../authz/rbac/coverage.ts";
import {
  bindingEscalationCheck,
  type EscalationCheck,
  roleEscalationCheck,
} from "../../authz/rbac/escalation-check.ts";
import type { RbacIndex } from "../../authz/rbac/rbac-index.ts";
import { equivalent } from "../../base/json.ts";
import type { KubeObject } from "../../model/objects.ts";
import { badRequest, conflict, forbidden, notFound } from "../../model/status.ts";
import { RBAC_GROUP, type Role, type RoleBinding } from "../../model/types/rbac.ts";
import { MASTERS } from "../../model/users.ts";
import type { StrategyContext } from "../../registry/strategy.ts";
import { compareInSlices } from "./comparison.ts";

const MAX_LISTED_PERMISSIONS = 20;
const MAX_ATTEMPTS = 5;

export async function authorizeRoleWrite(
  index: RbacIndex,
  role: Role,
  old: Role | undefined,
  ctx: StrategyContext,
): Promise<void> {
  const { caller, kind, namespace, name } = ctx;
  if (isExempt(ctx, role, old)) return;
  const granting = roleEscalationCheck(role, old, { resource: kind.type.plural, namespace, name });
  if (!(await caller.may(granting.bypassPermission))) await confirmNoEscalation(index, ctx, role, granting);
}

export async function authorizeBindingWrite(
  index: RbacIndex,
  binding: RoleBinding,
  old: RoleBinding | undefined,
  ctx: StrategyContext,
): Promise<void> {
  const { caller, namespace } = ctx;
  if (isExempt(ctx, binding, old)) return;
  const granting = bindingEscalationCheck(index, binding, namespace);
  if (!granting)
    throw forbidden(ctx.kind.type.id, binding.metadata.name ?? "", "roleRef.kind must be Role or ClusterRole");
  if (await caller.may(granting.bypassPermission)) return;
  if (binding.roleRef?.kind === "Role" && namespace === "")
    throw badRequest("a ClusterRoleBinding cannot refer to a Role");
  await confirmNoEscalation(index, ctx, binding, granting);
}

/** The garbage collector has to change owners and finalizers of roles that it could not have written. */
function isExempt({ caller }: StrategyContext, object: KubeObject, old: KubeObject | undefined): boolean {
  const withoutGcFields = (each: KubeObject): KubeObject => ({
    ...each,
    metadata: { ...each.metadata, ownerReferences: undefined, finalizers: undefined, managedFields: undefined },
  });
  return (
    caller.user.groups.includes(MASTERS) ||
    (old !== undefined && equivalent(withoutGcFields(object), withoutGcFields(old)))
  );
}

/** A comparison that had to wait counts only if the user still holds the roles that it relied on, unchanged. */
async function confirmNoEscalation(
  index: RbacIndex,
  { caller: { user, quotaKey }, kind, namespace }: StrategyContext,
  { metadata: { name = "" } }: KubeObject,
  granting: EscalationCheck,
): Promise<void> {
  const { verb, resource, name: role } = granting.bypassPermission;
  const refusal = (why: string): Error =>
    forbidden(kind.type.id, name, `${why}; the verb "${verb}" on the role would allow it`);
  for (let attempts = 0; attempts < MAX_ATTEMPTS; attempts++) {
    const wanted = granting.rules;
    if (!wanted) throw notFound(`${resource}.${RBAC_GROUP}`, role);
    const held = index.heldRoles(user, namespace);
    const result = await compareInSlices([...held], wanted, { quotaKey, maxMissing: MAX_LISTED_PERMISSIONS + 1 });
    if (!result) throw refusal("the role is too large to check for privilege escalation");
    if (result.missing.length > 0) {
      const missing = result.missing.map((piece, at) =>
        at < MAX_LISTED_PERMISSIONS ? formatAtomicRule(piece) : "and more",
      );
      throw refusal(
        `user ${JSON.stringify(user.username)} is attempting to grant RBAC permissions not currently held: ${missing.join(", ")}`,
      );
    }
    const stillHeld = index.heldRoles(user, namespace);
    if (granting.rules === wanted && [...result.reliedOn].every((each) => stillHeld.has(each))) return;
  }
  throw conflict(kind.type.id, name, "the roles keep changing during the check for privilege escalation; try again");
}
