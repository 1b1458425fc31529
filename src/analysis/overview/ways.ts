// Who is cluster-admin or can become so, by `reach`'s own search.
import { MASTERS } from "../../model/users.ts";
import { roleOf } from "../reach/held-permissions.ts";
import { reachAmong } from "../reach/reach.ts";
import type { Reach, StepKind } from "../reach/steps.ts";
import type { Targets } from "../reach/targets.ts";
import { gainText } from "../reach/text.ts";
import { sortedGroups } from "../shared/paths.ts";
import { type Subject, subjectText, userOf } from "../shared/subjects.ts";

/** A step in a few words. */
export interface Hop {
  readonly kind: StepKind;
  readonly gain: string;
}

export interface WayToAdmin {
  readonly holder: Subject;
  /** Empty for one who is cluster-admin already. */
  readonly way: readonly Hop[];
}

const KINDS = ["Group", "User", "ServiceAccount"];

/** Of all accounts, users and groups, by kind and name. */
export function waysToAdmin(targets: Targets): WayToAdmin[] {
  const masters: Subject = { kind: "Group", name: MASTERS };
  const holders = new Map(targets.holders).set(subjectText(masters), masters);
  const found = sortedGroups(holders.values(), (holder) => rightsKey(targets, holder)).flatMap(([, alike]) => {
    const way = wayOf(reachAmong(targets, alike[0]));
    return way ? alike.map((holder) => ({ holder, way })) : [];
  });
  const order = ({ holder }: WayToAdmin): string => `${KINDS.indexOf(holder.kind)} ${subjectText(holder)}`;
  return sortedGroups(found, order).map(([, [only]]) => only);
}

export function wayOf({ clusterAdmin, path, steps }: Reach): Hop[] | undefined {
  if (!clusterAdmin) return undefined;
  return path.flatMap((id) => steps[id - 1] ?? []).map(({ kind, gain }) => ({ kind, gain: gainText(gain) }));
}

/** Those with the same groups, and the same roles in the same places, have the same ways. One search serves them all. */
function rightsKey({ bindings }: Targets, holder: Subject): string {
  const own = bindings.get(subjectText(holder)) ?? [];
  return JSON.stringify([userOf(holder).groups, own.map((binding) => [binding.metadata.namespace, roleOf(binding)])]);
}
