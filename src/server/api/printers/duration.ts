// Lengths of time as kubectl shows them: two or three digits, such as `3m20s` or `41d`.
// Upstream: k8s.io/apimachinery/pkg/util/duration/duration.go.
import { DAY, HOUR, MINUTE, SECOND } from "../../../base/clock.ts";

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
