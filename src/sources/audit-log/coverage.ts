// What was read from audit logs, and what was not. "Never used" is true only within that.
import { counted } from "../../base/phrases.ts";

/** Each completes "N records skipped, ". */
const SKIP_REASONS = {
  "cut-off": "cut off or not valid JSON",
  "invalid-event": "with a field of an audit event missing or malformed",
  "too-large": "too large to read",
  "unknown-format": "in a format that is not read",
  "other-log": "from another log",
} as const;

export type SkipReason = keyof typeof SKIP_REASONS;

export interface SkippedRecords {
  readonly reason: SkipReason;
  /** What stays unread of a damaged file counts as one record. */
  readonly count: number;
  readonly first: { readonly file: string; readonly line: number };
}

export interface LogCoverage {
  readonly files: number;
  /** The events in the time window, of every user and stage. */
  readonly used: number;
  readonly outsideWindow: number;
  readonly skipped: readonly SkippedRecords[];
  /** When the first and the last of the used events were received, in RFC 3339. Absent if none has a time. */
  readonly period?: { readonly from: string; readonly to: string };
  /** The audit levels of the used events. */
  readonly levels: readonly string[];
  /** Sentences on what this kind of export leaves out. */
  readonly caveats: readonly string[];
}

/** Such as "1200 records used and 2 skipped, from 2026-01-01T00:00:00Z to 2026-01-08T00:00:00Z". */
export function describeCoverage({ used, outsideWindow, skipped, period }: LogCoverage): string {
  const total = skipped.reduce((sum, { count }) => sum + count, 0);
  const outside = outsideWindow > 0 ? `, ${outsideWindow} outside the time window` : "";
  const time = period ? `, from ${period.from} to ${period.to}` : "";
  return `${counted(used, "record")} used${outside} and ${total} skipped${time}`;
}

/** A sentence for each way in which a request may be missing from what was read. Another log's records hide none. */
export function coverageGaps({ skipped, caveats }: LogCoverage): string[] {
  return [...skipped.filter(({ reason }) => reason !== "other-log").map(describeSkipped), ...caveats];
}

export function describeSkipped({ reason, count, first }: SkippedRecords): string {
  const place = `${count > 1 ? "the first " : ""}at ${first.file}:${first.line}`;
  return `${counted(count, "record")} skipped, ${SKIP_REASONS[reason]} (${place})`;
}

const LEVELS = ["Metadata", "Request", "RequestResponse"];

/** Keeps the count while logs are read. */
export class CoverageCounter {
  files = 0;
  readonly #since: number;
  readonly #until: number;
  readonly #skipped = new Map<SkipReason, SkippedRecords>();
  readonly #levels = new Set<string | undefined>();
  #used = 0;
  #outsideWindow = 0;
  #undated = 0;
  #from = Infinity;
  #to = -Infinity;

  constructor(since = -Infinity, until = Infinity) {
    this.#since = since;
    this.#until = until;
  }

  /** Counts an event, and returns whether it is in the time window. One with no time is. */
  addEvent(received: string | undefined, level: string | undefined): boolean {
    const time = parseTime(received ?? "");
    if (time < this.#since || time > this.#until) {
      this.#outsideWindow++;
      return false;
    }
    this.#used++;
    if (Number.isNaN(time)) this.#undated++;
    if (time < this.#from) this.#from = time;
    if (time > this.#to) this.#to = time;
    this.#levels.add(LEVELS.find((known) => known === level));
    return true;
  }

  addSkipped(reason: SkipReason, file: string, line: number): void {
    const { count = 0, first = { file, line } } = this.#skipped.get(reason) ?? {};
    this.#skipped.set(reason, { reason, count: count + 1, first });
  }

  coverage(caveats: readonly string[]): LogCoverage {
    const hasPeriod = this.#from <= this.#to;
    const hasWindow = Number.isFinite(this.#since) || Number.isFinite(this.#until);
    const undated = `the time window could not be applied to ${counted(this.#undated, "record")} with no time in RFC 3339`;
    return {
      files: this.files,
      used: this.#used,
      outsideWindow: this.#outsideWindow,
      skipped: [...this.#skipped.values()],
      ...(hasPeriod && { period: { from: formatTime(this.#from), to: formatTime(this.#to) } }),
      levels: LEVELS.filter((level) => this.#levels.has(level)),
      caveats: hasWindow && this.#undated > 0 ? [...caveats, undated] : caveats,
    };
  }
}

/** NaN unless the text starts with the year and ends with a zone. `Date.parse` alone would guess the zone, and the order of day and month. */
function parseTime(text: string): number {
  const hasZone = text.endsWith("Z") || /[+-]\d\d:?\d\d$/.test(text);
  return text[4] === "-" && hasZone ? Date.parse(text) : Number.NaN;
}

function formatTime(time: number): string {
  return new Date(time).toISOString().replace(/\.\d+Z$/, "Z");
}
