// Checks for bindings whose role is missing, and for rules written in an aggregating role.

import type { ObjectName } from "../../authz/evidence.ts";
import { uncoveredRules } from "../../authz/rbac/coverage.ts";
import type { PolicyRule, Role, RoleBinding } from "../../model/types/rbac.ts";
import { type AccessModel, nameOf, roleOf } from "../shared/access-model.ts";
import { objectText } from "../shared/rule-text.ts";
import { error, type Flaw, warning } from "./checks.ts";
import type { References } from "./references.ts";

/** An aggregating role's stored rules, less those that the roles which it selects grant anyway, as in a dump. */
export function ownRules(model: AccessModel, role: Role): PolicyRule[] {
  const selected = selectedRules(model, role);
  return (role.rules ?? []).filter((rule) => {
    const [piece] = uncoveredRules(selected, [rule]);
    return piece !== undefined;
  });
}

/** For a role that has rules of its own. */
export function* aggregationFlaws(model: AccessModel, role: Role): Iterable<Flaw> {
  const message =
    selectedRules(model, role).length > 0
      ? "its own rules are granted after each write, until a controller replaces them with those that its aggregationRule selects"
      : "its own rules are granted for as long as its aggregationRule selects no rules, and are then replaced";
  const fix = "remove the rules, or move them to a ClusterRole with labels that the selector matches";
  yield error("aggregated-rules", message, fix);
}

function selectedRules(model: AccessModel, role: Role): PolicyRule[] {
  return [...(model.rbac.effectiveRules(nameOf(role))?.origins?.keys() ?? [])];
}

export function* missingRoleFlaws(binding: RoleBinding, references: References): Iterable<Flaw> {
  const role = roleOf(binding);
  if (references.model.find(role)) return;
  const namesakes = references.rolesNamed(role.name);
  const usable = namesakes.find(({ namespace }) => namespace === "" || namespace === binding.metadata.namespace);
  const other = usable ?? namesakes[0];
  const missing = `${objectText(role)} ${references.seesCluster ? "does not exist" : "is not in these files"}`;
  const message = other ? `${missing}, but there is a ${objectText(other)}` : missing;
  const flaw = references.seesCluster || usable ? error : warning;
  yield flaw("missing-role", message, usable ? `write kind: ${usable.kind} in roleRef` : remedy(other, references));
}

function remedy(elsewhere: ObjectName | undefined, { seesCluster }: References): string {
  if (elsewhere) return `use a RoleBinding in ${elsewhere.namespace}: a Role can be bound only in its own namespace`;
  if (seesCluster) return "create the role or remove the binding; whoever creates it decides what the subjects get";
  return "add the role or correct its name; if the cluster has it, add the cluster or a snapshot as a source";
}
