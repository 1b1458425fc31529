import fc from "fast-check";
import { expect, test } from "vitest";
import { canonicalQuantity } from "../../src/model/quantity.ts";

test.each([
  ["2000m", "2"],
  ["1.5", "1500m"],
  ["1.500", "1.500"],
  ["1000", "1k"],
  ["-0.5k", "-500"],
  ["0Gi", "0"],
  ["1024Mi", "1Gi"],
  ["1.5Gi", "1536Mi"],
  ["0.5Ki", "512"],
  ["100Ei", "9223372036854775807"],
  ["1E", "1E"],
  ["1E-2", "10e-3"],
  ["1000E", "1e21"],
  ["0.0000000001", "1n"],
  ["1e-999999999", "1e-9"],
  ["10e999999998", "1e999999999"],
])("%s is stored as %s", (text, stored) => expect(canonicalQuantity(text)).toBe(stored));

test.each(["", "1K", "1mi", "1 Gi", "1e", "1.2.3", "0x10", "9".repeat(201)])("%j is no quantity", (text) => {
  expect(canonicalQuantity(text)).toBeUndefined();
});

test("a stored spelling stays as it is", () => {
  const quantities = fc.stringMatching(/^[+-]?\d{1,22}(\.\d{0,12})?([numkMGTPE]|[KMGTPE]i|e-?\d)?$/);
  const stays = (text) => {
    expect(canonicalQuantity(canonicalQuantity(text))).toBe(canonicalQuantity(text));
  };
  fc.assert(fc.property(quantities, stays), { seed: 1, numRuns: 2000 });
});
