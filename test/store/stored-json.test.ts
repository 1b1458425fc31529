import fc from "fast-check";
import { expect, test } from "vitest";
import { parseStored, toListItemJson, toObjectJson, toStoredJson } from "../../src/store/stored-json.ts";

const text = fc.constantFrom("Pod", "apps/v1", "", 'a","metadata":{"', "\\", "é");
const metadata = fc.record({ name: text, resourceVersion: fc.constant("3") }, { requiredKeys: [] });
const objects = fc
  .tuple(text, text, metadata, fc.jsonValue({ maxDepth: 2 }), fc.boolean())
  .map(([kind, apiVersion, metadata, spec, usual]) =>
    usual ? { kind, apiVersion, metadata, spec } : { spec: { kind, metadata: { spec } }, metadata, apiVersion, kind },
  );

test("answers cut from the stored JSON say what the parsed object says", () => {
  const property = fc.property(objects, (object) => {
    const stored = toStoredJson(object);
    const { kind, apiVersion, ...item } = parseStored(stored, 7);
    expect(item.metadata.resourceVersion).toBe("7");
    expect(JSON.parse(toObjectJson(stored, 7))).toEqual({ kind, apiVersion, ...item });
    expect(JSON.parse(toListItemJson(stored, 7))).toEqual(item);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
