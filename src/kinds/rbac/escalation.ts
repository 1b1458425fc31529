// Escalation prevention: a user may grant only permissions that they hold, unless they may `escalate` or `bind` the
// role.
// Upstream: k8s.io/kubernetes/pkg/registry/rbac/validation/rule.go.
import { coverageCost, formatAtomicRule, uncoveredRules } from "../../authz/rbac/coverage.ts";
import {
  bindingEscalationCheck,
  type EscalationCheck,
  MAX_COVERAGE_COST,
  roleEscalationCheck,
} from "../../authz/rbac/escalation-check.ts";
import type { RbacIndex } from "../../authz/rbac/rbac-index.ts";
import { equivalent } from "../../base/json.ts";
import type { KubeObject } from "../../model/objects.ts";
import { badRequest, forbidden, notFound } from "../../model/status.ts";
import { RBAC_GROUP, type Role, type RoleBinding } from "../../model/types/rbac.ts";
import { MASTERS } from "../../model/users.ts";
import type { StrategyContext } from "../../registry/strategy.ts";

const MAX_LISTED_PERMISSIONS = 20;

export async function authorizeRoleWrite(
  index: RbacIndex,
  role: Role,
  old: Role | undefined,
  ctx: StrategyContext,
): Promise<void> {
  const { caller, kind, namespace, name } = ctx;
  if (isExempt(ctx, role, old)) return;
  const granting = roleEscalationCheck(role, old, { resource: kind.type.plural, namespace, name });
  if (!(await caller.may(granting.bypassPermission))) confirmNoEscalation(index, ctx, role, granting);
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
  confirmNoEscalation(index, ctx, binding, granting);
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

function confirmNoEscalation(
  index: RbacIndex,
  ctx: StrategyContext,
  { metadata }: KubeObject,
  { bypassPermission: { verb, resource, name }, rules: wanted }: EscalationCheck,
): void {
  if (!wanted) throw notFound(`${resource}.${RBAC_GROUP}`, name);
  const { user } = ctx.caller;
  const refuse = (why: string): never => {
    throw forbidden(ctx.kind.type.id, metadata.name ?? "", `${why}; the verb "${verb}" on the role would allow it`);
  };
  const held = index.rulesFor(user, ctx.namespace).rules;
  if (coverageCost(held, wanted) > MAX_COVERAGE_COST) refuse("the role is too large to check for privilege escalation");
  const missing: string[] = [];
  for (const piece of uncoveredRules(held, wanted)) {
    if (
      missing.push(missing.length < MAX_LISTED_PERMISSIONS ? formatAtomicRule(piece) : "and more") >
      MAX_LISTED_PERMISSIONS
    )
      break;
  }
  if (missing.length === 0) return;
  refuse(
    `user ${JSON.stringify(user.username)} is attempting to grant RBAC permissions not currently held: ${missing.join(", ")}`,
  );
}
