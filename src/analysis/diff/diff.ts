// What access does a change open or close? Compares two models by their effective permissions.
import type { AccessModel } from "../shared/access-model.ts";
import { bindingChanges } from "./binding-changes.ts";
import type { AccessChange } from "./change.ts";
import { nodeGraphChanges } from "./node-graph-changes.ts";

export interface AccessDiff {
  readonly gained: readonly AccessChange[];
  readonly lost: readonly AccessChange[];
}

/**
 * Compares effective permissions, whatever roles and bindings they come through. A change to a group is reported for
 * the group, not for each member.
 */
export function diffAccess(before: AccessModel, after: AccessModel): AccessDiff {
  return { gained: onlyIn(after, before), lost: onlyIn(before, after) };
}

function onlyIn(side: AccessModel, other: AccessModel): AccessChange[] {
  return [...bindingChanges(side, other), ...nodeGraphChanges(side, other)];
}
