// Parses and formats durations and timestamps, exact to the nanosecond.

import { parseDurationNanos } from "../base/duration.ts";
import { fail } from "./errors.ts";
import { Duration, NANOS_PER_SECOND, Timestamp } from "./values.ts";

const NANOS_PER_MILLISECOND = 1_000_000n;
const TIMESTAMP = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:[.,](\d+))?(Z|[+-]\d\d:\d\d)$/;

export function parseDuration(text: string): Duration {
  return new Duration(parseDurationNanos(text) ?? fail("a duration is written like 1h30m, in h, m, s, ms, us and ns"));
}

export function tryParseTimestamp(text: string): Timestamp | undefined {
  const [, local = "", fraction = "", zone = ""] = TIMESTAMP.exec(text) ?? [];
  const time = Date.parse(local + zone);
  // Date turns 30 February into a day in March.
  if (Number.isNaN(time) || !new Date(`${local}Z`).toISOString().startsWith(local)) return undefined;
  return new Timestamp(BigInt(time) * NANOS_PER_MILLISECOND + BigInt(fraction.slice(0, 9).padEnd(9, "0")));
}

export function parseTimestamp(text: string): Timestamp {
  return tryParseTimestamp(text) ?? fail("a timestamp is written like 2024-01-31T12:00:00Z");
}

function nanosecondsOfSecond({ identity }: Timestamp): bigint {
  return ((identity % NANOS_PER_SECOND) + NANOS_PER_SECOND) % NANOS_PER_SECOND;
}

export function unixSeconds(time: Timestamp): bigint {
  return (time.identity - nanosecondsOfSecond(time)) / NANOS_PER_SECOND;
}

export function dateOf(time: Timestamp): Date {
  return new Date(Number(unixSeconds(time) * 1000n + nanosecondsOfSecond(time) / NANOS_PER_MILLISECOND));
}

function formatFraction(nanoseconds: bigint): string {
  return nanoseconds === 0n ? "" : `.${`${nanoseconds}`.padStart(9, "0").replace(/0+$/, "")}`;
}

export function formatTimestamp(time: Timestamp): string {
  return `${dateOf(time).toISOString().slice(0, 19)}${formatFraction(nanosecondsOfSecond(time))}Z`;
}

export function formatDuration({ identity }: Duration): string {
  const size = identity < 0n ? -identity : identity;
  return `${identity < 0n ? "-" : ""}${size / NANOS_PER_SECOND}${formatFraction(size % NANOS_PER_SECOND)}s`;
}
