import { expect, test } from "vitest";
import { range } from "../../bench/lists.mjs";
import { levelling } from "../../bench/soak/levelling.mjs";

test.each([
  ["growth that ends in the first third", (i) => 50 + Math.min(i, 55), true],
  ["the saw teeth of garbage collection", (i) => 100 + (i % 17) * 3, true],
  ["one late spike", (i) => (i === 179 ? 900 : 100), true],
  ["a slow leak", (i) => 100 + i / 8, false],
  ["a slow leak under saw teeth", (i) => 100 + i / 5 + (i % 17) * 3, false],
  ["a leak that begins late", (i) => 100 + Math.max(0, i - 120), false],
])("the soak judges %s", (_, reading, level) => {
  expect(levelling(range(180, reading), 2).level).toBe(level);
});
