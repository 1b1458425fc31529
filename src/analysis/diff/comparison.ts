// The whole answer of a diff: each root compared by itself, and what is the same in several roots told once.
import { grouped } from "../../base/collections.ts";
import type { KubeVersion } from "../../model/kube-version.ts";
import type { Distribution, Inventory } from "../../sources/inventory/inventory.ts";
import { AccessModel } from "../shared/access-model.ts";
import { type ComparedBlindSpot, compareBlindSpots, contentKey } from "./blind-spot-changes.ts";
import type { AccessChange } from "./change.ts";
import { diffAccess } from "./diff.ts";
import { findOpenedWays, type OpenedWay } from "./opened-ways.ts";

/** One cluster, before and after. Where its root is on one side only, the other side is empty. */
export interface RootPair {
  /** Undefined where both sides describe one cluster. */
  readonly root?: string;
  readonly change?: "new" | "removed";
  readonly before: Inventory;
  readonly after: Inventory;
}

/** `roots` is set where there are several, and names those that it holds for. */
export type InRoots<T> = T & { readonly roots?: readonly string[] };

/** Printed as JSON. */
export interface Comparison {
  readonly opened: readonly InRoots<OpenedWay>[];
  readonly gained: readonly InRoots<AccessChange>[];
  readonly lost: readonly InRoots<AccessChange>[];
  readonly blindSpots: readonly InRoots<ComparedBlindSpot>[];
  /** The new side's. */
  readonly kubeVersion: KubeVersion;
  /** Set where the old side's differs. */
  readonly oldKubeVersion?: KubeVersion;
  readonly distribution?: Distribution;
  readonly root?: string;
  readonly change?: RootPair["change"];
  /** Set where there are several. The other fields are then the union over them. */
  readonly roots?: readonly Comparison[];
}

/** Takes at least one pair. */
export function compareRoots(pairs: readonly RootPair[]): Comparison {
  const roots = pairs.map(compareRoot);
  const [first] = roots as [Comparison];
  if (roots.length === 1) return first;
  return {
    opened: merge(
      roots,
      ({ opened }) => opened,
      ({ subject, goal, namespace }) => JSON.stringify([subject, goal, namespace]),
    ),
    gained: merge(roots, ({ gained }) => gained, changeKey),
    lost: merge(roots, ({ lost }) => lost, changeKey),
    blindSpots: merge(
      roots,
      ({ blindSpots }) => blindSpots,
      (spot) => spot.change + contentKey(spot),
    ),
    kubeVersion: first.kubeVersion,
    oldKubeVersion: first.oldKubeVersion,
    distribution: first.distribution,
    roots,
  };
}

function compareRoot({ root, change, before, after }: RootPair): Comparison {
  const models = [new AccessModel(before), new AccessModel(after)] as const;
  return {
    root,
    change,
    opened: findOpenedWays(...models),
    ...diffAccess(...models),
    blindSpots: compareBlindSpots(before.blindSpots, after.blindSpots),
    kubeVersion: after.kubeVersion,
    oldKubeVersion: before.kubeVersion === after.kubeVersion ? undefined : before.kubeVersion,
    distribution: after.distribution ?? before.distribution,
  };
}

/** An entry that several roots have keeps the places of the first. */
function merge<T>(
  roots: readonly Comparison[],
  entriesOf: (root: Comparison) => readonly T[],
  keyOf: (entry: T) => string,
): InRoots<T>[] {
  const all = roots.flatMap((each) => entriesOf(each).map((entry) => ({ entry, root: each.root ?? "" })));
  return Array.from(grouped(all, ({ entry }) => keyOf(entry)).values(), (alike) => ({
    ...(alike[0]?.entry as T),
    roots: [...new Set(alike.map(({ root }) => root))],
  }));
}

function changeKey({ subject, namespace, rule, except, because }: AccessChange): string {
  const through = because.by === "rbac" ? [because.binding, because.role, because.aggregatedFrom] : because.chain;
  return JSON.stringify([subject, namespace, rule, except, through]);
}
