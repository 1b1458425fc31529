import fc from "fast-check";
import { expect, test } from "vitest";
import { decodeBody } from "../../src/wire/body.ts";
import captured from "./fixtures/protobuf.json" with { type: "json" };
import { refusal } from "./refusal.ts";

const decode = (bytes) => decodeBody(bytes, "application/vnd.kubernetes.protobuf").value;
const varint = (n) => (n < 128 ? [n] : [(n & 127) + 128, ...varint(n >> 7)]);
const joined = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));
const field = (number, ...parts) => joined(varint(number * 8 + 2), varint(joined(...parts).length), ...parts);
const envelope = (apiVersion, kind, ...parts) =>
  joined("k8s\0", field(1, field(1, apiVersion), field(2, kind)), field(2, ...parts));

test.each(captured)("from $from", ({ protobuf, json }) => {
  expect(decode(Buffer.from(protobuf, "base64"))).toEqual(json);
});

test("a map of lists, with a key named __proto__", () => {
  const extra = field(5, field(1, "__proto__"), field(2, field(1, "a"), field(1, "")));
  const { spec } = decode(envelope("authorization.k8s.io/v1", "SubjectAccessReview", field(2, extra)));
  expect(JSON.stringify(spec)).toBe('{"extra":{"__proto__":["a",""]}}');
});

test("unknown numbers are skipped, and a message that comes twice is merged", () => {
  const parts = [field(1, field(1, "a")), field(99, "x"), [15 * 8, 1], field(1, field(3, "shop"))];
  expect(decode(envelope("v1", "ConfigMap", ...parts)).metadata).toEqual({ name: "a", namespace: "shop" });
});

test("packed numbers are read", () => {
  const { spec } = decode(envelope("v1", "Pod", field(2, field(14, field(4, [0, 5])))));
  expect(spec.securityContext).toEqual({ supplementalGroups: [0, 5] });
});

test("delete options keep a grace of zero", () => {
  const options = decode(envelope("apps/v1", "DeleteOptions", [8, 0]));
  expect(options).toEqual({ apiVersion: "apps/v1", kind: "DeleteOptions", gracePeriodSeconds: 0 });
});

function nestedDefinition(depth) {
  let schema = joined();
  for (let level = 0; level < depth; level++) schema = field(28, schema);
  const spec = field(2, field(7, field(4, field(1, schema))));
  return envelope("apiextensions.k8s.io/v1", "CustomResourceDefinition", spec);
}

test("nesting within the bound is read", () => {
  expect(JSON.stringify(decode(nestedDefinition(240))).match(/"not"/g)).toHaveLength(240);
});

test.each([
  ["no prefix", envelope("v1", "Pod").subarray(4), "must start with"],
  ["cut short", envelope("v1", "Pod", field(1, field(1, "name"))).subarray(0, -2), "in the body"],
  ["an unknown kind", envelope("v1", "Thing"), '"Thing" of "v1"'],
  ["a number for a string", envelope("v1", "Pod", field(1, [8, 1])), "in metadata.name"],
  ["deep nesting", nestedDefinition(2000), "nested more"],
])("%s: refused", (_, bytes, why) => expect(() => decode(bytes)).toThrow(refusal(why)));

test("a damaged body is read or is a 400", () => {
  const outcome = ({ protobuf }, at, byte) => {
    const bytes = Buffer.from(protobuf, "base64");
    bytes[at % bytes.length] = byte;
    try {
      return typeof decode(bytes).kind === "string";
    } catch (error) {
      return error.code === 400;
    }
  };
  fc.assert(fc.property(fc.constantFrom(...captured), fc.nat(), fc.nat(255), outcome), { seed: 1, numRuns: 1000 });
});
