// The accessors of timestamps and durations, such as `getHours()`.

import { DAY } from "../../base/clock.ts";
import type { Budget } from "../budget.ts";
import { fail } from "../errors.ts";
import { dateOf } from "../time-text.ts";
import { types } from "../types.ts";
import { NANOS_PER_SECOND } from "../values.ts";
import { type Overload, overload, withFixedCost } from "./overload.ts";

const { duration, int, string, timestamp } = types;
const [ZONE_LOOK_UP_COST, ZONE_USE_COST] = [1000, 40];
const zonesByBudget = new WeakMap<Budget, Map<string, Intl.DateTimeFormat>>();

const DATE_PARTS: Record<string, (date: Date) => number> = {
  getFullYear: (date) => date.getUTCFullYear(),
  getMonth: (date) => date.getUTCMonth(),
  getDate: (date) => date.getUTCDate(),
  getDayOfMonth: (date) => date.getUTCDate() - 1,
  getDayOfWeek: (date) => date.getUTCDay(),
  getDayOfYear: (date) => (date.getTime() - new Date(date).setUTCMonth(0, 1)) / DAY,
  getHours: (date) => date.getUTCHours(),
  getMinutes: (date) => date.getUTCMinutes(),
  getSeconds: (date) => date.getUTCSeconds(),
  getMilliseconds: (date) => date.getUTCMilliseconds(),
};
const DURATION_UNITS = {
  getHours: 3600n * NANOS_PER_SECOND,
  getMinutes: 60n * NANOS_PER_SECOND,
  getSeconds: NANOS_PER_SECOND,
  getMilliseconds: NANOS_PER_SECOND / 1000n,
};

function lookUpZone(timeZone: string, budget: Budget): Intl.DateTimeFormat {
  const zones = zonesByBudget.get(budget) ?? new Map<string, Intl.DateTimeFormat>();
  budget.spend(zones.has(timeZone) ? ZONE_USE_COST : ZONE_LOOK_UP_COST);
  try {
    const zone = zones.get(timeZone) ?? new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
    zonesByBudget.set(budget, zones.set(timeZone, zone));
    return zone;
  } catch {
    return fail("a time zone is written like Europe/Paris or +01:00");
  }
}

/** Returns a date whose UTC fields show the wall clock in the zone. */
function shiftToZone(date: Date, zone: string, budget: Budget): Date {
  const offset = /^[+-]?\d\d?:\d\d$/.test(zone) ? zone : lookUpZone(zone || "UTC", budget).format(date);
  const [, sign, hours = 0, minutes = 0, seconds = 0] = /([+-]?)(\d+):(\d+)(?::(\d+))?$/.exec(offset) ?? [];
  const milliseconds = ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000;
  return new Date(date.getTime() + (sign === "-" ? -milliseconds : milliseconds));
}

export const TIME: Overload[] = [
  ...Object.entries(DATE_PARTS).flatMap(([name, part]) => [
    overload(`.${name}`, [timestamp], int, ([time]) => BigInt(part(dateOf(time)))),
    overload(`.${name}`, [timestamp, string], int, ([time, zone], budget) =>
      BigInt(part(shiftToZone(dateOf(time), zone, budget))),
    ),
  ]),
  ...Object.entries(DURATION_UNITS).map(([name, unit]) =>
    overload(`.${name}`, [duration], int, ([{ identity }]) => identity / unit),
  ),
].map((each) => withFixedCost(3, each));
