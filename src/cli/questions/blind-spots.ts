// What an answer rests on, for people: the version that it was judged by, and what could not be understood.

import { BLIND_SPOT_TITLES, basisText, placeOf } from "../../analysis/explorer/basis.ts";
import { grouped } from "../../base/collections.ts";
import { counted } from "../../base/phrases.ts";
import type { BlindSpot, Inventory, SourceProblem } from "../../sources/inventory/inventory.ts";
import type { Line } from "../shared/report.ts";
import { printable } from "../shared/terminal.ts";

/** Up to this many are all shown. Beyond it, each type shows only its first few. */
const MAX_SHOWN = 10;
const MAX_SHOWN_OF_A_TYPE = 3;

const TYPES_OF_PROBLEM: Readonly<Record<SourceProblem["problem"], readonly BlindSpot["type"][]>> = {
  refused: ["refused", "unfilled-variable", "unreadable"],
  duplicate: ["duplicate"],
  "dropped-field": [],
};

/** `roots` is set where the sources describe several clusters. */
export type RootedBlindSpot = BlindSpot & { readonly roots?: readonly string[] };

interface Group {
  readonly title: string;
  /** Those that are shown, by their fix, which is then told once. */
  readonly byFix: ReadonlyMap<string, readonly BlindSpot[]>;
  readonly hidden: number;
}

/** Names the version, whether its rules are unverified, the distribution and the root. */
export function basisLine(inventory: Pick<Inventory, "kubeVersion" | "distribution" | "root">): string {
  return basisText(inventory);
}

/** Empty where there are none. The lines start with `heading`, and have no empty line before or after them. */
export function blindSpotLines(spots: readonly BlindSpot[], heading = headingOf(spots)): Line[] {
  if (spots.length === 0) return [];
  const groupLines = ({ title, byFix, hidden }: Group): Line[] => [
    { text: `  ${title}`, style: "strong" },
    ...[...byFix].flatMap(([fix, alike]): Line[] => [
      ...alike.map((spot) => `    ${[placeOf(spot), spot.message].filter(Boolean).join(": ")}`),
      ["      ", { text: "fix:", style: "good" }, ` ${fix}`],
    ]),
    ...(hidden > 0 ? [{ text: `    ${moreText(hidden)}`, style: "faint" } as const] : []),
  ];
  return [{ text: heading, style: "caution" }, ...groupsOf(spots).flatMap(groupLines)];
}

/** The same for a pull request. Its author controls the names in a place, a message and a fix, so those are code. */
export function blindSpotMarkdown(spots: readonly BlindSpot[], heading = headingOf(spots)): string[] {
  if (spots.length === 0) return [];
  const groupLines = ({ title, byFix, hidden }: Group): string[] => [
    `- ${title}`,
    ...[...byFix].flatMap(([fix, alike]) => [
      ...alike.map((spot) => `  - ${[placeOf(spot), spot.message].filter(Boolean).map(markdownCode).join(": ")}`),
      `    - Fix: ${markdownCode(fix)}`,
    ]),
    ...(hidden > 0 ? [`  - ${moreText(hidden)}`] : []),
  ];
  return [`**${heading}**`, "", ...groupsOf(spots).flatMap(groupLines)];
}

/** Nothing is markup inside a span. What could end the span or a table's cell is spelt out, as control characters are. */
export function markdownCode(text: string): string {
  return `\`${printable(text).replaceAll("`", "\\u0060").replaceAll("|", "\\u007c")}\``;
}

/** Returns a function that finds the blind spot which tells of the same thing as a problem, if there is one. */
export function blindSpotFinder(spots: readonly BlindSpot[]): (problem: SourceProblem) => BlindSpot | undefined {
  // A problem has the line of the rule that it is in, and a blind spot that of the object, so names come first.
  const byKey = grouped(
    spots,
    ({ file, line, object }) => `${file} ${object ? `${object.kind} ${object.name}` : line}`,
  );
  return ({ problem, file, line, kind, namespace, name, field }) => {
    if (field !== undefined) return undefined;
    return [`${file} ${kind} ${name}`, `${file} ${line}`]
      .flatMap((key) => byKey.get(key) ?? [])
      .findLast(
        (spot) =>
          TYPES_OF_PROBLEM[problem].includes(spot.type) &&
          (spot.line ?? 0) <= line &&
          (spot.object?.namespace ?? namespace) === (namespace ?? spot.object?.namespace),
      );
  };
}

/** Adds the server's own words to each refusal. They could quote a value, so they are kept out of JSON and pages. */
export function withCauses({ blindSpots, problems }: Pick<Inventory, "blindSpots" | "problems">): BlindSpot[] {
  const refusalOf = blindSpotFinder(blindSpots.filter(({ type }) => type === "refused"));
  const causes = new Map(problems.map((problem) => [refusalOf(problem), problem.message]));
  return blindSpots.map((spot) =>
    causes.has(spot) ? { ...spot, message: `${spot.message}: ${causes.get(spot)}`, fix: "correct it" } : spot,
  );
}

function headingOf(spots: readonly BlindSpot[]): string {
  return `${counted(spots.length, "blind spot")} could change this answer:`;
}

function moreText(hidden: number): string {
  return `and ${hidden} more; -o json lists them all`;
}

function groupsOf(spots: readonly BlindSpot[]): Group[] {
  const limit = spots.length > MAX_SHOWN ? MAX_SHOWN_OF_A_TYPE : MAX_SHOWN;
  return Array.from(grouped(spots, ({ type }) => type).values(), (ofType) => {
    const shown = ofType.slice(0, limit);
    const title = BLIND_SPOT_TITLES[(ofType[0] as BlindSpot).type];
    return { title, byFix: grouped(shown, ({ fix }) => fix), hidden: ofType.length - shown.length };
  });
}
