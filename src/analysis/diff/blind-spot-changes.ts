// Which blind spots a change touches. What an untouched one grants is unknown, but it is the same on both sides.
import { grouped } from "../../base/collections.ts";
import type { BlindSpot } from "../../sources/inventory/inventory.ts";

/** A removed one has its place on the old side, and any other on the new side. */
export interface ComparedBlindSpot extends BlindSpot {
  readonly change: "new" | "changed" | "unchanged" | "removed";
}

/** Each old blind spot vouches for one new one at most, so a second copy of one is new. */
export function compareBlindSpots(before: readonly BlindSpot[], after: readonly BlindSpot[]): ComparedBlindSpot[] {
  const unmatched = new Set(before);
  const match = (spots: readonly BlindSpot[], keyOf: (spot: BlindSpot) => string): Set<BlindSpot> => {
    const candidates = grouped(unmatched, keyOf);
    return new Set(spots.filter((spot) => unmatched.delete(candidates.get(keyOf(spot))?.shift() as BlindSpot)));
  };
  const unchanged = match(after, contentKey);
  const others = after.filter((spot) => !unchanged.has(spot));
  const changed = match(others, identityKey);
  return [
    ...others.map((spot): ComparedBlindSpot => ({ ...spot, change: changed.has(spot) ? "changed" : "new" })),
    ...Array.from(unmatched, (spot): ComparedBlindSpot => ({ ...spot, change: "removed" })),
    ...Array.from(unchanged, (spot): ComparedBlindSpot => ({ ...spot, change: "unchanged" })),
  ];
}

/** Whether the change may grant something unseen. What is only taken away cannot. */
export function mayHideGain({ change }: ComparedBlindSpot): boolean {
  return change === "new" || change === "changed";
}

/** A binding grants the same under any name. Another object's name may go into what it installs. */
export function contentKey({ type, object, digest }: BlindSpot): string {
  return JSON.stringify([type, digest, type === "missing-role" ? [] : objectKey(object)]);
}

/** The two sides are in different folders, so a file is known by its last name. */
function identityKey({ type, object, file }: BlindSpot): string {
  return JSON.stringify([type, object ? objectKey(object) : file?.split(/[/\\:]/).at(-1)]);
}

function objectKey(object: BlindSpot["object"]): unknown {
  return [object?.kind, object?.namespace, object?.name];
}
