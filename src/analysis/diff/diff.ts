import type { AccessModel } from "../shared/access-model.ts";
import { bindingChanges } from "./binding-changes.ts";
import type { AccessChange } from "./change.ts";
import { tieChanges } from "./tie-changes.ts";

export interface AccessDiff {
  readonly gained: readonly AccessChange[];
  readonly lost: readonly AccessChange[];
}

/** Effective permissions, whatever roles and bindings they come through. A group's change is the group's alone. */
export function diffAccess(before: AccessModel, after: AccessModel): AccessDiff {
  return { gained: onlyIn(after, before), lost: onlyIn(before, after) };
}

function onlyIn(side: AccessModel, other: AccessModel): AccessChange[] {
  return [...bindingChanges(side, other), ...tieChanges(side, other)];
}
