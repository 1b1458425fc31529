// What columns are made of. Any field of a stored object may be absent, so each reader has a value for that.
import { DAY, HOUR, MINUTE, SECOND } from "../../model/clock.ts";
import { isJsonObject, own } from "../../model/json.ts";
import type { KubeObject } from "../../model/objects.ts";

export type Cell = (object: KubeObject, now: number) => unknown;

export interface Column {
  readonly name: string;
  readonly type: string;
  readonly format: string;
  readonly description: string;
  /** kubectl shows a column above 0 only with `-o wide`. */
  readonly priority: number;
  readonly cell: Cell;
}

const YEAR = 365 * DAY;
const UNITS = { s: SECOND, m: MINUTE, h: HOUR, d: DAY, y: YEAR };
/** Below each length, a duration is told in these units. */
const PRECISIONS: readonly (readonly [number, keyof typeof UNITS, (keyof typeof UNITS)?])[] = [
  [2 * MINUTE, "s"],
  [10 * MINUTE, "m", "s"],
  [3 * HOUR, "m"],
  [8 * HOUR, "h", "m"],
  [2 * DAY, "h"],
  [8 * DAY, "d", "h"],
  [2 * YEAR, "d"],
  [8 * YEAR, "y", "d"],
];

export const NAME: Column = { ...column("Name", "metadata.name"), format: "name" };
export const AGE: Column = column("Age", ({ metadata }, now) => since(metadata.creationTimestamp, now));

/** In place of a cell, a dotted path stands for the text there, or `absent`. */
export function column(name: string, cell: Cell | string, absent = ""): Column {
  const read: Cell = typeof cell === "string" ? (object) => text(object, cell) || absent : cell;
  return { name, type: "string", format: "", description: "", priority: 0, cell: read };
}

export function at(value: unknown, path: string): unknown {
  return path.split(".").reduce((parent, key) => (isJsonObject(parent) ? own(parent, key) : undefined), value);
}

export function text(value: unknown, path: string): string {
  return String(at(value, path) ?? "");
}

export function since(time: string | undefined, now: number): string {
  return time ? duration(now - Date.parse(time)) : "<unknown>";
}

export function duration(milliseconds: number): string {
  // A clock that is a second ahead of ours is no error.
  if (!(milliseconds > -2 * SECOND)) return "<invalid>";
  const length = Math.max(milliseconds, 0);
  const [, large = "y", small] = PRECISIONS.find(([below]) => length < below) ?? [];
  const rest = small ? Math.floor((length % UNITS[large]) / UNITS[small]) : 0;
  return `${Math.floor(length / UNITS[large])}${large}${rest > 0 ? `${rest}${small}` : ""}`;
}
