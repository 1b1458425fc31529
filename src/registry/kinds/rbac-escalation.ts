// Nobody grants what they do not hold, unless they may `escalate` the role or `bind` it.
import { coverageCost, pieceText, uncovered } from "../../authz/rbac/coverage.ts";
import type { RbacIndex } from "../../authz/rbac/rbac-index.ts";
import { resourceAction } from "../../model/attributes.ts";
import { equivalent } from "../../model/json.ts";
import type { KubeObject } from "../../model/objects.ts";
import { badRequest, forbidden, notFound } from "../../model/status.ts";
import { EVERYTHING, type PolicyRule, RBAC_GROUP, type Role, type RoleBinding } from "../../model/types/rbac.ts";
import { MASTERS } from "../../model/users.ts";
import type { Call } from "../call.ts";

/** A rule's lists multiply, so a small role could otherwise keep the server comparing for hours. */
const MOST_COST = 40_000_000;
const MOST_NAMED = 20;

export async function guardRole(index: RbacIndex, role: Role, old: Role | undefined, call: Call): Promise<void> {
  const { caller, kind, namespace, name } = call;
  if (isExempt(call, role, old)) return;
  if (
    await caller.may(
      resourceAction("escalate", kind.type.plural, { group: RBAC_GROUP, version: "v1", namespace, name }),
    )
  )
    return;
  requireHeld(index, call, role, role.rules ?? [], "escalate");
  // An aggregating role can come to hold any rule of any other.
  if (role.aggregationRule || old?.aggregationRule) requireHeld(index, call, role, EVERYTHING, "escalate");
}

export async function guardBinding(
  index: RbacIndex,
  binding: RoleBinding,
  old: RoleBinding | undefined,
  call: Call,
): Promise<void> {
  const { caller, namespace } = call;
  if (isExempt(call, binding, old)) return;
  const { apiGroup: group = "", kind, name = "" } = binding.roleRef ?? {};
  if (kind !== "Role" && kind !== "ClusterRole")
    throw forbidden(call.kind.type.id, binding.metadata.name ?? "", "roleRef.kind must be Role or ClusterRole");
  const plural = `${kind.toLowerCase()}s`;
  if (await caller.may(resourceAction("bind", plural, { group, version: "*", namespace, name }))) return;
  if (kind === "Role" && namespace === "") throw badRequest("a ClusterRoleBinding cannot refer to a Role");
  const rules = index.roleRules(kind, namespace, name);
  if (!rules) throw notFound(`${plural}.${RBAC_GROUP}`, name);
  requireHeld(index, call, binding, rules, "bind");
}

/** The garbage collector has to change owners and finalizers of roles that it could not have written. */
function isExempt({ caller }: Call, object: KubeObject, old: KubeObject | undefined): boolean {
  const rest = (each: KubeObject): KubeObject => ({
    ...each,
    metadata: { ...each.metadata, ownerReferences: undefined, finalizers: undefined, managedFields: undefined },
  });
  return caller.user.groups.includes(MASTERS) || (old !== undefined && equivalent(rest(object), rest(old)));
}

function requireHeld(
  index: RbacIndex,
  call: Call,
  { metadata }: KubeObject,
  wanted: readonly PolicyRule[],
  verb: "escalate" | "bind",
): void {
  const { user } = call.caller;
  const refuse = (why: string): never => {
    throw forbidden(call.kind.type.id, metadata.name ?? "", `${why}; the verb "${verb}" on the role would allow it`);
  };
  const held = index.rulesFor(user, call.namespace).rules;
  if (coverageCost(held, wanted) > MOST_COST)
    refuse("the role and its author's own make single grants too many to compare");
  const missing: string[] = [];
  for (const piece of uncovered(held, wanted)) {
    if (missing.push(missing.length < MOST_NAMED ? pieceText(piece) : "and more") > MOST_NAMED) break;
  }
  if (missing.length === 0) return;
  refuse(
    `user ${JSON.stringify(user.username)} is attempting to grant RBAC permissions not currently held: ${missing.join(", ")}`,
  );
}
