import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { equalJson } from "../../src/base/json.ts";
import { changedFields, namedFields } from "../../src/wire/fields/compare.ts";
import { difference, intersection, parseFieldSet, pathsOf, union } from "../../src/wire/fields/field-set.ts";
import { layoutOf } from "../../src/wire/fields/layout.ts";
import { mergeApplied, pruneUnowned } from "../../src/wire/fields/merge.ts";

const CUSTOM = layoutOf({ type: "json" }, true);
const paths = (set) => new Set(set ? pathsOf(set) : []);
const { object } = fc.letrec((tie) => ({
  object: fc.dictionary(fc.constantFrom("a", "b", "constructor", "__proto__"), tie("value")),
  value: fc.oneof({ maxDepth: 3 }, fc.nat(2), fc.array(fc.nat(2), { maxLength: 2 }), tie("object")),
}));
const forPairs = (check) => fc.assert(fc.property(object, object, check), { seed: 1, numRuns: 300 });

describe("field sets", () => {
  it("combine as the sets of their paths do", () => {
    forPairs((one, two) => {
      const [a, b] = [one, two].map((value) => namedFields(value, CUSTOM));
      expect(paths(union([a, b]))).toEqual(new Set([...paths(a), ...paths(b)]));
      expect(paths(difference(a, b))).toEqual(new Set([...paths(a)].filter((path) => !paths(b).has(path))));
      expect(paths(intersection(a, b))).toEqual(new Set([...paths(a)].filter((path) => paths(b).has(path))));
    });
  });

  it("read a key in any spelling", () => {
    expect(parseFieldSet({ 'k:{"b": 1, "a":"\\u003c"}': { ".": {} } })).toEqual({ 'k:{"a":"<","b":1}': {} });
  });

  it.each(['{"a":{}}', '{"__proto__":{}}', '{"k:1":{}}', '{"v:{":{}}', '{"f:a":1}', "[]"])("refuse %s", (text) => {
    expect(parseFieldSet(JSON.parse(text))).toBeNull();
  });
});

describe("free-form JSON", () => {
  it("is owned by key in a custom object, with whole lists, and as a whole elsewhere", () => {
    const value = { spec: { size: 1, tags: ["a"] } };
    expect(namedFields(value, CUSTOM)).toEqual({ "f:spec": { ".": {}, "f:size": {}, "f:tags": {} } });
    expect(namedFields(value, layoutOf({ type: "json" }, false))).toEqual({});
  });

  it("has changed fields exactly when it differs", () => {
    forPairs((a, b) => {
      expect(!changedFields(a, b, CUSTOM) && !changedFields(b, a, CUSTOM)).toBe(equalJson(a, b));
    });
  });

  it("is, under a single manager, what that manager last applied", () => {
    forPairs((first, second) => {
      const [before, owned] = [first, second].map((value) => namedFields(value, CUSTOM));
      expect(equalJson(pruneUnowned(mergeApplied(first, second, CUSTOM), before, owned, CUSTOM), second)).toBe(true);
    });
  });
});
