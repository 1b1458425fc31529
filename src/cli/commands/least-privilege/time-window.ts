// Parses `--since` and `--until`.
import { HOUR } from "../../../base/clock.ts";
import { parseDurationMillis } from "../../../base/duration.ts";
import { isDate } from "../../../base/string-formats.ts";
import { UsageError } from "../../../base/usage-error.ts";

const DAY = 24 * HOUR;
const TIME = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d)?$/i;

/** In milliseconds since 1970, with both ends included. */
export function parseTimeWindow(
  flags: { readonly since?: string; readonly until?: string },
  now: number,
): { since?: number; until?: number } {
  const [since, until] = (["since", "until"] as const).map((flag) => {
    const text = flags[flag];
    if (text === undefined) return undefined;
    const time = isDate(text) ? Date.parse(text) + (flag === "until" ? DAY - 1 : 0) : parseMoment(text, now);
    if (!Number.isNaN(time)) return time;
    throw new UsageError(
      `--${flag} ${JSON.stringify(text)} is not a time: give 2026-01-31, 2026-01-31T08:00:00Z, or an age such as 30d or 12h`,
    );
  });
  if ((since ?? -Infinity) > (until ?? Infinity)) throw new UsageError("--since is later than --until: swap them");
  return { since, until };
}

/** A time with no zone is in UTC, as those of an audit log are. */
function parseMoment(text: string, now: number): number {
  const [, date = "", clock, zone = "Z"] = TIME.exec(text) ?? [];
  if (isDate(date)) return Date.parse(`${date}T${clock}${zone.toUpperCase()}`);
  const [, days = "0", rest] = /^(?:(\d{1,5})d)?(.*)$/s.exec(text) ?? [];
  return now - Number(days) * DAY - (parseDurationMillis(rest || "0") ?? Number.NaN);
}
