// The refusal of an apply that would change the fields of others. kubectl and helm read its causes and its wording.
import { StatusError } from "../model/status.ts";
import { type FieldSet, intersection, pathsOf } from "../wire/fields/field-set.ts";
import { idOf, type Manager } from "../wire/fields/managers.ts";

const MOST_CONFLICTS = 1000;
const LONGEST_PATH = 1000;

interface Conflict {
  readonly owner: string;
  readonly field: string;
}

export function refuseConflicts(others: readonly Manager[], changed: FieldSet | undefined): void {
  const conflicts = conflictsOf(others, changed);
  if (conflicts.length === 0) return;
  const causes = conflicts.map(({ owner, field }) => ({
    reason: "FieldManagerConflict",
    message: `conflict with ${owner}`,
    field,
  }));
  throw new StatusError(409, "Conflict", `Apply failed with ${summary(conflicts)}`, { causes });
}

function conflictsOf(others: readonly Manager[], changed: FieldSet | undefined): Conflict[] {
  const conflicts: Conflict[] = [];
  for (const manager of others.toSorted((a, b) => (idOf(a) < idOf(b) ? -1 : 1))) {
    const contested = intersection(manager.fields, changed);
    for (const path of contested ? pathsOf(contested) : []) {
      const field = path.slice(0, LONGEST_PATH);
      if (conflicts.push({ owner: described(manager), field }) === MOST_CONFLICTS) return conflicts;
    }
  }
  return conflicts;
}

function described({ manager, operation, apiVersion, subresource }: Manager): string {
  const through = subresource ? ` with subresource ${JSON.stringify(subresource)}` : "";
  return `${JSON.stringify(manager)}${through}${operation === "Update" ? ` using ${apiVersion}` : ""}`;
}

function summary(conflicts: readonly Conflict[]): string {
  const [first] = conflicts;
  if (first && conflicts.length === 1) return `1 conflict: conflict with ${first.owner}: ${first.field}`;
  const lines = conflicts.map(({ owner, field }, index) =>
    owner === conflicts[index - 1]?.owner ? `- ${field}` : `conflicts with ${owner}:\n- ${field}`,
  );
  return `${conflicts.length} conflicts: ${lines.join("\n")}`;
}
