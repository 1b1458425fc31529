import fc from "fast-check";
import { expect, test } from "vitest";
import { DAY } from "../../src/base/clock.ts";
import { scheduleCleanUp } from "../../src/tokens/legacy-schedule.ts";
import { dayOf } from "../../src/tokens/legacy-secret.ts";
import { INVALID_SINCE, LAST_USED } from "../support/legacy.ts";

const at = Date.parse;
const ACCOUNT = { metadata: { name: "bot", uid: "1" }, secrets: [{ name: "old" }] };

function schedule({ metadata = {}, token = {}, ...cleanUp }) {
  const annotations = { "kubernetes.io/service-account.name": "bot", "kubernetes.io/service-account.uid": "1" };
  const secret = { metadata: { name: "old", creationTimestamp: "2020-01-01T06:00:00Z", annotations, ...metadata } };
  return scheduleCleanUp(
    { secret, account: ACCOUNT, isMounted: () => false, ...token },
    { trackedSince: "2019-01-01", period: 10 * DAY, now: at("2020-01-02"), ...cleanUp },
  );
}

test.each([
  ["being-deleted", { metadata: { deletionTimestamp: "2020-01-02T00:00:00Z" } }],
  ["no-account", { token: { account: undefined } }],
  ["no-account", { token: { account: { ...ACCOUNT, metadata: { name: "bot", uid: "2" } } } }],
  ["hand-made", { token: { account: { ...ACCOUNT, secrets: [{ name: "older" }] } } }],
  ["untracked", { trackedSince: undefined }],
  ["untracked", { trackedSince: "2019-02-30" }],
  ["unreadable-date", { metadata: { labels: { [LAST_USED]: "" } } }],
  ["mounted", { token: { isMounted: () => true } }],
])("a token is kept: %s", (because, changes) => {
  expect(schedule(changes)).toEqual({ next: "keep", because });
});

test.each([
  ["its creation", {}, "2020-01-11T06:00:00Z", "2020-01-22"],
  [
    "the end of the day of its last use",
    { metadata: { labels: { [LAST_USED]: "2020-02-01" } } },
    "2020-02-12",
    "2020-02-23",
  ],
  ["the end of the first tracked day", { trackedSince: "2020-03-01" }, "2020-03-12", "2020-03-23"],
  [
    "its creation, with the deletion from today",
    { now: at("2021-01-01T05:00:00Z") },
    "2020-01-11T06:00:00Z",
    "2021-01-12",
  ],
  [
    "its creation, if invalid-since is no date",
    { metadata: { labels: { [INVALID_SINCE]: "yes" } } },
    "2020-01-11T06:00:00Z",
    "2020-01-22",
  ],
])("the period counts from %s", (_, changes, invalidated, deleted) => {
  expect(schedule(changes)).toEqual({ next: "invalidate", invalidateAt: at(invalidated), deleteAt: at(deleted) });
});

test("no token is deleted within a period of a use or of its invalidation", () => {
  const moment = fc.integer({ min: 0, max: 2000 * DAY }).map((offset) => at("2020-01-01") + offset);
  const property = fc.property(moment, moment, fc.integer({ min: 1, max: 400 * DAY }), (used, invalidated, period) => {
    const labels = { [LAST_USED]: dayOf(used), [INVALID_SINCE]: dayOf(invalidated) };
    const result = schedule({ metadata: { labels }, period });
    const margin = result.next === "delete" ? result.deleteAt - Math.max(used, invalidated) - period : Number.NaN;
    return margin > 0 && margin <= DAY;
  });
  fc.assert(property, { seed: 5 });
});
