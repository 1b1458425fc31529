// Groups and describes the changes of a diff, for the terminal, Markdown and SARIF.

import { type ComparedBlindSpot, mayHideGain } from "../../../analysis/diff/blind-spot-changes.ts";
import type { AccessChange, ScopedRule } from "../../../analysis/diff/change.ts";
import type { Comparison, InRoots } from "../../../analysis/diff/comparison.ts";
import type { OpenedWay } from "../../../analysis/diff/opened-ways.ts";
import { BLIND_SPOT_TITLES, basisText, placeOf } from "../../../analysis/explorer/basis.ts";
import type { Step } from "../../../analysis/reach/steps.ts";
import { gainText, STEP_LABELS } from "../../../analysis/reach/text.ts";
import { objectText, ruleText } from "../../../analysis/shared/rule-text.ts";
import { subjectText } from "../../../analysis/shared/subjects.ts";
import { grouped } from "../../../base/collections.ts";
import { counted, firstFew } from "../../../base/phrases.ts";
import type { Origin } from "../../../sources/inventory/inventory.ts";

const MAX_EXCEPTIONS_SHOWN = 5;
const MAX_UNCHANGED_SHOWN = 3;
export const MAX_WAYS_SHOWN = 20;

type Quote = (text: string) => string;

export interface GrantStep {
  readonly text: string;
  readonly origin?: Origin;
}

/** What one subject gains and loses in the same roots. */
export interface SubjectChanges {
  readonly subject: string;
  readonly roots: readonly string[];
  readonly gained: AccessChange[];
  readonly lost: AccessChange[];
}

/** Blind spots that changed in the same way, in the same roots. */
export interface BlindSpotGroup {
  /** Such as `2 blind spots are new`. It holds no user's text. */
  readonly heading: string;
  readonly roots: readonly string[];
  readonly spots: readonly ComparedBlindSpot[];
}

/** Such as `Group support can now become cluster-admin`. */
export function wayHeading({ subject, goal, namespace = "" }: OpenedWay, quote: Quote = String): string {
  const deeds = {
    "cluster-admin": "become cluster-admin",
    node: "take over a node",
    "read-secrets": `read Secrets in ${quote(namespace)}`,
  };
  return `${quote(subjectText(subject))} can now ${deeds[goal]}`;
}

export function stepText({ id, kind, gain, through, assumes }: Step, quote: Quote = String): string {
  const via = through ? `, through ${quote(objectText(through))}` : "";
  return `${id}. ${STEP_LABELS[kind]} → ${quote(gainText(gain))}${via}${assumes ? ", on an assumption" : ""}`;
}

/** Sorted by the subject's text. */
export function groupBySubject({ gained, lost }: Comparison): SubjectChanges[] {
  const groups = new Map<string, SubjectChanges>();
  const groupOf = ({ subject, roots = [] }: InRoots<AccessChange>): SubjectChanges => {
    const key = [subjectText(subject), JSON.stringify(roots)].join("\0");
    const group = groups.get(key) ?? { subject: subjectText(subject), roots, gained: [], lost: [] };
    groups.set(key, group);
    return group;
  };
  for (const change of gained) groupOf(change).gained.push(change);
  for (const change of lost) groupOf(change).lost.push(change);
  return [...groups].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, group]) => group);
}

/** Those that the change touches. */
export function groupBlindSpots({ blindSpots }: Comparison): BlindSpotGroup[] {
  return (["new", "changed", "removed"] as const).flatMap((change) => {
    const alike = blindSpots.filter((spot) => spot.change === change);
    return Array.from(grouped(alike, ({ roots }) => JSON.stringify(roots)).values(), (spots) => ({
      heading: `${blindSpotsAre(spots.length)} ${change}`,
      roots: spots[0]?.roots ?? [],
      spots,
    }));
  });
}

/** The blind spots that the change leaves alone, in one sentence. `quote` is given each piece of a user's text. */
export function unchangedText({ blindSpots }: Comparison, quote: Quote = String): string | undefined {
  const unchanged = blindSpots.filter(({ change }) => change === "unchanged");
  if (unchanged.length === 0) return undefined;
  const names = unchanged.map((spot) => {
    const object = spot.object && objectText({ namespace: "", ...spot.object });
    return `${quote(object ?? (placeOf(spot) || spot.message))} (${BLIND_SPOT_TITLES[spot.type].toLowerCase()})`;
  });
  return `${blindSpotsAre(unchanged.length)} the same on both sides: ${firstFew(names, MAX_UNCHANGED_SHOWN)}.`;
}

function blindSpotsAre(count: number): string {
  return `${counted(count, "blind spot")} ${count === 1 ? "is" : "are"}`;
}

/** Such as ` in roots prod, staging`, or "" where there is only one cluster. */
export function inRootsText(roots: readonly string[], quote: Quote = String): string {
  return roots.length === 0 ? "" : ` in ${roots.length === 1 ? "root" : "roots"} ${roots.map(quote).join(", ")}`;
}

/** It says that nothing changes only where no blind spot does. */
export function summary(comparison: Comparison): string {
  const { opened, gained, lost } = comparison;
  if (opened.length === 0) return permissionSummary(comparison);
  const opens = `The change opens ${counted(opened.length, "way")}${opened.length > MAX_WAYS_SHOWN ? ", which -o json lists in full" : ""}`;
  return gained.length + lost.length > 0
    ? `${opens}. ${permissionSummary(comparison)}`
    : `${opens}, through permissions that were there before.`;
}

function permissionSummary({ gained, lost, blindSpots }: Comparison): string {
  const hidesGain = blindSpots.some(mayHideGain);
  if (gained.length + lost.length > 0) {
    const caveat = hidesGain ? " More may be gained behind the new or changed blind spots." : "";
    return `Permissions gained by ${subjectCount(gained)}, and lost by ${subjectCount(lost)}.${caveat}`;
  }
  if (hidesGain) return "Cannot tell what is gained: the change touches something that was not understood.";
  if (blindSpots.some(({ change }) => change === "removed"))
    return "Nothing is gained. Whatever the removed blind spots granted may be lost.";
  return `No subject's permissions change${blindSpots.length > 0 ? " in what was understood" : ""}.`;
}

/** Names the roots that were compared, and the version. */
export function basisSentences(comparison: Comparison, quote: Quote = String): string {
  const { kubeVersion, oldKubeVersion, distribution, root } = comparison;
  const roots = comparison.roots ?? (root === undefined ? [] : [comparison]);
  const names = roots.map((each) => quote(each.root ?? "") + (each.change ? ` (${each.change})` : ""));
  return [
    names.length > 0 && `Compared ${names.length === 1 ? "root" : "roots"} ${names.join(", ")}.`,
    basisText({ kubeVersion, distribution }),
    oldKubeVersion &&
      `The old side is ${oldKubeVersion}, and what either version allows nodes by itself is not compared.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function subjectCount(changes: readonly AccessChange[]): string {
  const { size } = new Set(changes.map(({ subject }) => subjectText(subject)));
  return `${size || "no"} subject${size > 1 ? "s" : ""}`;
}

/** The path of a grant: from the binding to the role, or along the node graph from the pod to the object. */
export function grantSteps({ because }: AccessChange): GrantStep[] {
  if (because.by === "node-tie")
    return because.chain.map((link, i) => ({ text: objectText(link), origin: i === 0 ? because.origin : undefined }));
  const { binding, bindingOrigin, role } = because;
  return [{ text: objectText(binding), origin: bindingOrigin }, { text: objectText(role) }];
}

/** Where the rule is written: its place, and its role if that is not the bound one. */
export function sourceOf({ because }: AccessChange): { aggregatedFrom?: string; ruleOrigin?: Origin } {
  return because.by === "rbac" ? because : {};
}

/** Names the core group after a `*`, which would otherwise read as every resource in the cluster. */
export function permissionText({ rule }: ScopedRule): string {
  const coreStar = rule.resources?.includes("*") && !rule.apiGroups?.some(Boolean);
  return ruleText(rule) + (coreStar ? " in the core group" : "");
}

export function exceptionTexts({ namespace, except }: AccessChange): string[] {
  const textOf = (each: ScopedRule): string =>
    permissionText(each) + (each.namespace === namespace ? "" : ` (namespace ${each.namespace})`);
  const more = except.length - MAX_EXCEPTIONS_SHOWN;
  return [
    ...except.slice(0, MAX_EXCEPTIONS_SHOWN).map(textOf),
    ...(more > 0 ? [`${more} more, which -o json lists`] : []),
  ];
}
