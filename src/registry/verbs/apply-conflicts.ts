// The 409 of an apply that would change other managers' fields. kubectl and helm read its causes and its wording.
// Upstream: k8s.io/apimachinery/pkg/util/managedfields/internal/conflict.go.
import { StatusError } from "../../model/status.ts";
import { pathsOf } from "../../wire/fields/field-set.ts";
import { type Manager, managerId } from "../../wire/fields/managers.ts";

const MAX_CONFLICTS = 1000;
const MAX_PATH_LENGTH = 1000;

interface Conflict {
  readonly owner: string;
  readonly field: string;
}

/** Each manager is given with only those of its fields that the apply would change. */
export function refuseConflicts(contested: readonly Manager[]): void {
  const conflicts = findConflicts(contested);
  if (conflicts.length === 0) return;
  const causes = conflicts.map(({ owner, field }) => ({
    reason: "FieldManagerConflict",
    message: `conflict with ${owner}`,
    field,
  }));
  throw new StatusError(409, "Conflict", `Apply failed with ${summarize(conflicts)}`, { causes });
}

function findConflicts(contested: readonly Manager[]): Conflict[] {
  const conflicts: Conflict[] = [];
  for (const manager of contested.toSorted((a, b) => (managerId(a) < managerId(b) ? -1 : 1))) {
    for (const path of manager.fields ? pathsOf(manager.fields) : []) {
      const field = path.slice(0, MAX_PATH_LENGTH);
      if (conflicts.push({ owner: describeManager(manager), field }) === MAX_CONFLICTS) return conflicts;
    }
  }
  return conflicts;
}

function describeManager({ manager, operation, apiVersion, subresource }: Manager): string {
  const through = subresource ? ` with subresource ${JSON.stringify(subresource)}` : "";
  return `${JSON.stringify(manager)}${through}${operation === "Update" ? ` using ${apiVersion}` : ""}`;
}

function summarize(conflicts: readonly Conflict[]): string {
  const [first] = conflicts;
  if (first && conflicts.length === 1) return `1 conflict: conflict with ${first.owner}: ${first.field}`;
  const lines = conflicts.map(({ owner, field }, index) =>
    owner === conflicts[index - 1]?.owner ? `- ${field}` : `conflicts with ${owner}:\n- ${field}`,
  );
  return `${conflicts.length} conflicts: ${lines.join("\n")}`;
}
