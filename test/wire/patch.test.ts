import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { cloneJson } from "../../src/base/json.ts";
import { schemaOf } from "../../src/model/schema.ts";
import { applyEdit, parsePatch } from "../../src/wire/patch/patch.ts";

const POD = schemaOf({ group: "", version: "v1", kind: "Pod" });
const edit = (object, type, patch) =>
  applyEdit(object, parsePatch(type, Buffer.from(typeof patch === "string" ? patch : JSON.stringify(patch))), POD);
const failing = (code, text) => expect.objectContaining({ code, message: expect.stringContaining(text) });
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

describe("every type", () => {
  it.each([
    ["json", '[{"op":"add","path":"/a/__proto__","value":{}},{"op":"add","path":"/a/__proto__/x","value":1}]'],
    ["merge", '{"a":{"__proto__":{"x":1}}}'],
    ["strategic", '{"a":{"__proto__":{"x":1}}}'],
  ])("%s treats __proto__ as a key", (type, patch) => {
    expect(JSON.stringify(edit({ a: {} }, type, patch))).toBe('{"a":{"__proto__":{"x":1}}}');
    expect({}.x).toBeUndefined();
  });

  it("changes neither the object nor the patch, so that a retry gives the same", () => {
    const objects = fc.dictionary(fc.constantFrom("a", "b", "spec"), fc.jsonValue({ maxDepth: 3 }));
    const property = fc.property(objects, objects, fc.constantFrom("merge", "strategic"), (object, value, type) => {
      const before = cloneJson([object, value]);
      expect(applyEdit(object, { type, value }, POD)).toEqual(applyEdit(object, { type, value }, POD));
      expect(cloneJson([object, value])).toEqual(before);
    });
    fc.assert(property, { seed: 1 });
  });

  it("lets an object grow to 3 MiB, and a larger one shrink", () => {
    const text = "x".repeat(2 ** 21);
    expect(() => edit({ a: text }, "merge", { b: text })).toThrow(failing(413, "larger"));
    expect(edit({ a: text, b: text, c: 1 }, "merge", { c: null })).not.toHaveProperty("c");
  });
});

describe("JSON patch", () => {
  it("does not walk into inherited properties", () => {
    const patch = [{ op: "add", path: "/constructor/prototype/x", value: 1 }];
    expect(() => edit({}, "json", patch)).toThrow(failing(422, "does not exist"));
  });

  it("names the operation that fails, and not the value that it met", () => {
    const patch = [1, 2].map((value) => ({ op: "test", path: "/a", value }));
    expect(() => edit({ a: 1 }, "json", patch)).toThrow(/^operation 1 .* at "\/a": the test does not hold$/);
  });

  it("stops copies that double the object", () => {
    const patch = times(60, () => ({ op: "copy", from: "/a", path: "/a/-" }));
    expect(() => edit({ a: [1] }, "json", patch)).toThrow(failing(422, "copies exceed"));
  });

  it.each([
    ["escapes", (count) => "\0".repeat(count / 6)],
    ["escapes in a key", (count) => ({ ["\0".repeat(count / 6)]: 1 })],
    ["long numbers", (count) => new Array(count / 25).fill(-1.2345678901234568e-300)],
  ])("counts %s as they are written", (_, ofBytes) => {
    expect(() => edit({}, "merge", { a: ofBytes(3_145_650) })).not.toThrow();
    expect(() => edit({}, "merge", { a: ofBytes(3_145_800) })).toThrow(failing(413, "larger than"));
  });

  it("stops moves that nest without end", () => {
    const wrap = [
      { op: "add", path: "/b", value: {} },
      { op: "move", from: "/a", path: "/b/a" },
      { op: "move", from: "/b", path: "/a" },
    ];
    expect(() => edit({ a: 1 }, "json", times(3000, () => wrap).flat())).toThrow(failing(413, "nested"));
  });

  it("stops shifting a long list", () => {
    const patch = times(10_000, () => ({ op: "add", path: "/a/0", value: 0 }));
    expect(() => edit({ a: times(100_000, () => 0) }, "json", patch)).toThrow(failing(413, "long lists"));
  });
});

describe("strategic merge patch", () => {
  const withEnv = (env) => ({ name: "web", env });
  const pod = (...containers) => ({ spec: { containers } });

  it("merges long lists by key", () => {
    const env = times(30_000, (n) => ({ name: `v${n}` }));
    const patch = env.map((each) => ({ ...each, value: "1" })).reverse();
    expect(edit(pod(withEnv(env)), "strategic", pod(withEnv(patch))).spec.containers[0].env).toEqual(patch);
  });

  it("stops a patch that returns to one long list again and again", () => {
    const stored = pod(withEnv(times(5000, (n) => ({ name: `v${n}` }))));
    const patch = pod(...times(5000, () => withEnv([])));
    expect(() => edit(stored, "strategic", patch)).toThrow(failing(413, "long lists"));
  });

  it("keeps only the retained keys of an item", () => {
    const stored = { spec: { volumes: [{ name: "v", emptyDir: {} }] } };
    const patch = { spec: { volumes: [{ $retainKeys: ["name", "secret"], name: "v", secret: { secretName: "s" } }] } };
    expect(edit(stored, "strategic", patch).spec.volumes).toEqual([{ name: "v", secret: { secretName: "s" } }]);
  });

  it.each([
    [pod({ image: "a" }), "at spec.containers: each item needs its merge key, name"],
    [{ spec: { $patch: "swap" } }, "at spec: $patch must be"],
    [{ spec: { $retainKeys: ["a"], b: 1 } }, "$retainKeys must list"],
    [{ spec: { "$setElementOrder/containers": [{ name: "a" }], containers: [{ name: "b" }] } }, "same order"],
  ])("says what is wrong with %j", (patch, text) => {
    expect(() => edit(pod({ name: "web" }), "strategic", patch)).toThrow(failing(400, text));
  });
});
