import { expect, test } from "vitest";
import { DAY, HOUR, MINUTE, SECOND } from "../../../../src/base/clock.ts";
import { duration } from "../../../../src/server/api/printers/duration.ts";

test.for([
  [-2 * SECOND, "<invalid>"],
  [Number.NaN, "<invalid>"],
  [-SECOND, "0s"],
  [119 * SECOND, "119s"],
  [2 * MINUTE, "2m"],
  [10 * MINUTE - 1, "9m59s"],
  [179 * MINUTE, "179m"],
  [3 * HOUR + MINUTE, "3h1m"],
  [47 * HOUR, "47h"],
  [49 * HOUR, "2d1h"],
  [729 * DAY, "729d"],
  [731 * DAY, "2y1d"],
  [3000 * DAY, "8y"],
])("%d ms are %s", ([milliseconds, text]) => {
  expect(duration(milliseconds)).toBe(text);
});
