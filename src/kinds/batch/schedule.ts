// The formats of a CronJob's schedule and time zone. The library checks a schedule's values, once it is put into the
// library's dialect.
// Upstream: k8s.io/kubernetes/pkg/apis/batch/validation/validation.go, which reads the dialect of github.com/robfig/cron.
import { createRequire } from "node:module";
import type * as CronSchedule from "cron-schedule";
import { parseDurationNanos } from "../../base/duration.ts";
import type { NameRule } from "../../model/names.ts";

const DESCRIPTORS = ["@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly"];
const EVERY = "@every ";
const FIELDS = ["minute", "hour", "day of the month", "month", "day of the week"];
/** All values, one value or a range, and then a step. Upstream ignores the end of a range that starts with a star. */
const ITEM = /^(?:[*?](?:-[^/]*)?|(\+?\d+|[a-z]{3})(?:-(\+?\d+|[a-z]{3}))?)(?:\/\+?(\d+))?$/;

export const cronSchedule: NameRule = (text) => {
  if (text.includes("TZ")) return "cannot use TZ or CRON_TZ in schedule, use timeZone field instead";
  if (text.startsWith(EVERY))
    return parseDurationNanos(text.slice(EVERY.length)) === undefined
      ? "must end in a duration such as 1h30m"
      : undefined;
  if (text.startsWith("@")) return DESCRIPTORS.includes(text) ? undefined : `use one of ${DESCRIPTORS.join(", ")}`;
  const fields = text.toLowerCase().match(/\S+/g) ?? [];
  if (fields.length !== FIELDS.length) return `expected exactly 5 fields, found ${fields.length}`;
  for (const [position, field] of fields.entries()) {
    const wrong = [...new Set(field.split(","))].find((item) => item && !isValidItem(item, position));
    if (wrong) return `${JSON.stringify(wrong.slice(0, 20))} is no valid ${FIELDS[position]}`;
  }
  return undefined;
};

function isValidItem(item: string, position: number): boolean {
  // For upstream Sunday is only 0, and for the library it is also 7.
  const isWeekday = position === FIELDS.length - 1;
  const match = ITEM.exec(isWeekday ? item.replaceAll("sun", "0") : item);
  if (!match) return false;
  const [, first, last = first, step = "1"] = match;
  if (isWeekday && [first, last].some((day) => Number(day) === 7)) return false;
  const range = first ? `${first}-${last}`.replaceAll("+", "") : "*";
  const { parseCronExpression } = createRequire(import.meta.url)("cron-schedule") as typeof CronSchedule;
  try {
    parseCronExpression(FIELDS.map((_, at) => (at === position ? `${range}/${step}` : "1")).join(" "));
    return true;
  } catch {
    return false;
  }
}

/** `Intl` will not do: it ignores case, and knows names such as PST that Go does not. */
export const timeZone: NameRule = (name) => {
  const { zones } = createRequire(import.meta.url)("tzdata") as { zones: object };
  return Object.hasOwn(zones, name) ? undefined : "unknown time zone: use an IANA name such as Europe/Berlin";
};
