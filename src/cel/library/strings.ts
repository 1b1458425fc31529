// The string functions. Positions and lengths are in code points.
import type { Budget } from "../budget.ts";
import { fail } from "../errors.ts";
import { types } from "../types.ts";
import { noOverload, type Value } from "../values.ts";
import { type Overload, overload, withOwnCost } from "./overload.ts";

const { bool, bytes, int, list, string } = types;
const SURROGATE = /[\ud800-\udfff]/;
const SPACE = /\p{White_Space}/u;
/** JavaScript's search can take the product of both lengths, but only for a needle longer than this. */
const SHORT_NEEDLE = 100;

function width(text: string, offset: number): number {
  return (text.codePointAt(offset) ?? 0) > 0xffff ? 2 : 1;
}

function length(text: string): bigint {
  if (!SURROGATE.test(text)) return BigInt(text.length);
  let count = 0;
  for (let offset = 0; offset < text.length; offset += width(text, offset)) count++;
  return BigInt(count);
}

function offsetOf(text: string, position: bigint): number {
  if (position < 0n || position > length(text)) fail(`index out of range: ${position}`);
  let offset = 0;
  for (let left = Number(position); left > 0; left--) offset += width(text, offset);
  return offset;
}

function positionOf(text: string, offset: number): bigint {
  return offset < 0 ? -1n : length(text.slice(0, offset));
}

function chargeSearch(text: string, needle: string, budget: Budget): void {
  budget.spendOnLength((text.length * needle.length) / SHORT_NEEDLE);
}

function search(backwards: boolean, text: string, needle: string, from: bigint | undefined, budget: Budget): bigint {
  chargeSearch(text, needle, budget);
  if (from !== undefined && from > length(text)) return needle === "" ? from : -1n;
  const start = from === undefined ? undefined : offsetOf(text, from);
  return positionOf(text, backwards ? text.lastIndexOf(needle, start) : text.indexOf(needle, start));
}

function substring(text: string, start: bigint, end: bigint): string {
  if (start > end) fail(`a substring cannot start at ${start} and end at ${end}`);
  return text.slice(offsetOf(text, start), offsetOf(text, end));
}

/** Returns at most `limit` pieces, the last of which holds the rest. A negative `limit` returns all of them. */
function split(text: string, separator: string, limit: bigint, budget: Budget): string[] {
  chargeSearch(text, separator, budget);
  if (limit === 0n || text + separator === "") return [];
  const pieces: string[] = [];
  let start = 0;
  while (pieces.length + 1 !== Number(limit)) {
    const end = separator === "" ? start + width(text, start) : text.indexOf(separator, start);
    if (end < 0 || end >= text.length) break;
    budget.spend(0.5);
    pieces.push(text.slice(start, end));
    start = end + separator.length;
  }
  return [...pieces, text.slice(start)];
}

function join(items: readonly Value[], separator: string, budget: Budget): string {
  for (const item of items)
    budget.spendOnLength(2 + separator.length + (typeof item === "string" ? item.length : noOverload("join", item)));
  return items.join(separator);
}

function replace(text: string, old: string, replacement: string, limit: bigint, budget: Budget): string {
  if (old !== "") return join(split(text, old, limit < 0n ? limit : limit + 1n, budget), replacement, budget);
  const pieces = ["", ...split(text, "", -1n, budget), ""];
  const cut = limit < 0n ? pieces.length : Number(limit) + 1;
  return join(pieces.slice(0, cut), replacement, budget) + pieces.slice(cut).join("");
}

function trim(text: string): string {
  let [start, end] = [0, text.length];
  while (start < end && SPACE.test(text.charAt(start))) start++;
  while (start < end && SPACE.test(text.charAt(end - 1))) end--;
  return text.slice(start, end);
}

function changeAsciiCase(text: string, change: (ascii: string) => string, budget: Budget): string {
  return text.replace(/[ -~]+/g, (run) => {
    budget.spend(1);
    return change(run);
  });
}

function affix(name: string, holds: (text: string, part: string) => boolean): Overload {
  return withOwnCost(
    overload(name, [string, string], bool, ([text, part], budget) => {
      budget.spendOnLength(part.length);
      return holds(text, part);
    }),
  );
}

export const STRINGS: Overload[] = [
  ...["size", ".size"].flatMap((name) => [
    overload(name, [string], int, ([text]) => length(text)),
    withOwnCost(overload(name, [bytes], int, ([data]) => BigInt(data.length))),
  ]),
  affix(".startsWith", (text, part) => text.startsWith(part)),
  affix(".endsWith", (text, part) => text.endsWith(part)),
  overload(".contains", [string, string], bool, ([text, part], budget) => {
    chargeSearch(text, part, budget);
    return text.includes(part);
  }),
  ...[".indexOf", ".lastIndexOf"].flatMap((name, i) => [
    overload(name, [string, string], int, ([text, part], budget) => search(i === 1, text, part, undefined, budget)),
    overload(name, [string, string, int], int, (args, budget) => search(i === 1, ...args, budget)),
  ]),
  overload(".charAt", [string, int], string, ([text, position]) => {
    const offset = offsetOf(text, position);
    return text.slice(offset, offset + width(text, offset));
  }),
  overload(".substring", [string, int], string, ([text, start]) => text.slice(offsetOf(text, start))),
  overload(".substring", [string, int, int], string, (args) => substring(...args)),
  overload(".lowerAscii", [string], string, ([text], budget) =>
    changeAsciiCase(text, (run) => run.toLowerCase(), budget),
  ),
  overload(".upperAscii", [string], string, ([text], budget) =>
    changeAsciiCase(text, (run) => run.toUpperCase(), budget),
  ),
  overload(".trim", [string], string, ([text]) => trim(text)),
  overload(".split", [string, string], list(string), (args, budget) => split(...args, -1n, budget)),
  overload(".split", [string, string, int], list(string), (args, budget) => split(...args, budget)),
  overload(".replace", [string, string, string], string, (args, budget) => replace(...args, -1n, budget)),
  overload(".replace", [string, string, string, int], string, (args, budget) => replace(...args, budget)),
  overload(".join", [list(string)], string, ([items], budget) => join(items, "", budget)),
  overload(".join", [list(string), string], string, (args, budget) => join(...args, budget)),
];
