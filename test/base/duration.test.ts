import { expect, test } from "vitest";
import { parseDurationMillis, parseDurationNanos } from "../../src/base/duration.ts";

test.each([
  ["0", 0],
  ["1h30m", 5_400_000],
  ["8760h", 31_536_000_000],
  ["1.1s", 1100],
  [".5m", 30_000],
  ["+5s", 5000],
  ["1500\u00b5s", 1.5],
  ["1500\u03bcs", 1.5],
])("%s is %d ms", (text, milliseconds) => {
  expect(parseDurationMillis(text)).toBe(milliseconds);
});

test.each(["", "5", "s", ".s", "1d", "1h 30m", "1h30", "1h-1m", "-1s"])("%j is no length of time", (text) => {
  expect(parseDurationMillis(text)).toBeUndefined();
});

test("nanoseconds are exact, and may be negative", () => {
  expect(parseDurationNanos("-2562047h47m16.854775808s")).toBe(-(2n ** 63n));
});
