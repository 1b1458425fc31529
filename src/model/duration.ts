import { HOUR, MINUTE, SECOND } from "./clock.ts";

const UNITS: Readonly<Record<string, number>> = { ns: 1e-6, us: 1e-3, µs: 1e-3, ms: 1, s: SECOND, m: MINUTE, h: HOUR };
const PART = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|ms|s|m|h)/gy;

/** The milliseconds of a duration in Go's notation, such as `1h30m`. Nothing for other text, or a negative duration. */
export function millisecondsOf(text: string): number | undefined {
  if (text === "0") return 0;
  if (text === "" || text.replace(PART, "") !== "") return undefined;
  return [...text.matchAll(PART)].reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * (UNITS[unit] ?? 0), 0);
}
