// What an answer rests on, for people: the version that it was judged by, and what could not be understood.

import { BLIND_SPOT_TITLES, basisText, placeOf } from "../../analysis/explorer/basis.ts";
import { grouped } from "../../base/collections.ts";
import { counted } from "../../base/phrases.ts";
import type { BlindSpot, Inventory } from "../../sources/inventory/inventory.ts";
import type { Line } from "./report.ts";
import { printable } from "./terminal.ts";

/** Up to this many are all shown. Beyond it, each type shows only its first few. */
const MAX_SHOWN = 10;
const MAX_SHOWN_OF_A_TYPE = 3;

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
