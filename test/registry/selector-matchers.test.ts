import fc from "fast-check";
import { expect, test } from "vitest";
import { matchesLabels } from "../../src/model/selectors.ts";
import { compileLabelMatcher } from "../../src/registry/selector-matchers.ts";

const key = fc.constantFrom("a", "b", "__proto__", "constructor");
const value = fc.constantFrom("", "x", "1", "2", "02", "3", "-4", "9223372036854775807", "9223372036854775808");
const labels = fc.option(fc.array(fc.tuple(key, value)).map(Object.fromEntries), { nil: undefined });
const requirement = fc.record({
  key,
  operator: fc.constantFrom("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt", "Other"),
  values: fc.option(fc.array(value, { maxLength: 12 }), { nil: undefined }),
});

test("a prepared selector says what its requirements say one by one", () => {
  const seen = { true: 0, false: 0 };
  const candidates = fc.array(requirement, { maxLength: 120, size: "max" });
  const property = fc.property(labels, candidates, fc.array(requirement, { maxLength: 1 }), (given, all, more) => {
    // Many random requirements never hold together, so all but one are chosen to hold.
    const holding = all.filter((each) => matchesLabels([each], given));
    for (const requirements of [holding.concat(more), more.concat(holding)]) {
      const expected = matchesLabels(requirements, given);
      seen[expected]++;
      expect(compileLabelMatcher(requirements)(given)).toBe(expected);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 1500 });
  expect(Math.min(seen.true, seen.false)).toBeGreaterThan(500);
});

test.each([
  ["Gt", ["9", "10"], [false, true]],
  ["Lt", ["0", "-1"], [false, true]],
])("of many %s bounds the strictest counts", (operator, tried, expected) => {
  const passes = compileLabelMatcher([..."5172093846"].map((bound) => ({ key: "a", operator, values: [bound] })));
  expect(tried.map((a) => passes({ a }))).toEqual(expected);
});

test("a large selector looks only at the labels that are there", () => {
  let looks = 0;
  const watched = new Proxy(
    { k5: "x" },
    { getOwnPropertyDescriptor: (...at) => ++looks && Reflect.getOwnPropertyDescriptor(...at) },
  );
  const passes = compileLabelMatcher(
    Array.from({ length: 1000 }, (_, at) => ({ key: `k${at}`, operator: "NotIn", values: ["y"] })),
  );
  expect([passes(watched), passes({ k999: "y" })]).toEqual([true, false]);
  expect(looks).toBeLessThan(5);
});
