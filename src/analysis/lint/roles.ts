// Checks for bindings whose role is missing, and for rules that aggregation overwrites.

import type { ObjectName } from "../../authz/evidence.ts";
import { uncoveredRules } from "../../authz/rbac/coverage.ts";
import type { Role, RoleBinding } from "../../model/types/rbac.ts";
import { type AccessModel, nameOf, roleOf } from "../shared/access-model.ts";
import { objectText } from "../shared/rule-text.ts";
import { error, type Flaw, warning } from "./checks.ts";
import type { References } from "./references.ts";

/** A dump of a cluster holds the aggregated rules themselves, which is not a mistake. */
export function* aggregationFlaws(model: AccessModel, role: Role): Iterable<Flaw> {
  const [lost] = uncoveredRules(model.rbac.effectiveRules(nameOf(role))?.rules ?? [], role.rules ?? []);
  if (!lost) return;
  const message = "its rules are replaced by those of the ClusterRoles that its aggregationRule selects";
  yield error("aggregated-rules", message, "move the rules to a ClusterRole with labels that the selector matches");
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
