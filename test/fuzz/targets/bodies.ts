// JSON, YAML, protobuf, the patches and managedFields.
import assert from "node:assert/strict";
import { BinaryWriter } from "@bufbuild/protobuf/wire";
import fc from "fast-check";
import { stringify } from "yaml";
import { cloneJson } from "../../../src/base/json.ts";
import { coerceToSchema } from "../../../src/wire/coerce.ts";
import { pathsOf } from "../../../src/wire/fields/field-set.ts";
import { readManagers, writeManagers } from "../../../src/wire/fields/managers.ts";
import { parseJson } from "../../../src/wire/json.ts";
import { applyEdit, parsePatch } from "../../../src/wire/patch/patch.ts";
import { parseProtobuf } from "../../../src/wire/protobuf.ts";
import { parseYaml, toYaml } from "../../../src/wire/yaml.ts";
import captured from "../../wire/fixtures/protobuf.json" with { type: "json" };
import { byteEdit, jsonEdit, KEYS, mutants, oneOf, textEdit } from "../mutate.ts";
import { assertOrdinary, assertSameJson, attempt } from "../oracles.ts";
import { OBJECTS, POD } from "../seeds.ts";
import { collectionOf, fuzzedEngine, objectEdit, schemaOfObject, verdictOf } from "../server.ts";

export const JSON_MARKS = [...'{}[]":,\\', "\\ud800", "\\u0000", "null", '"__proto__":{},', "1e999", "-0"];
export const YAML_MARKS = [
  ...["\n", "\n  ", "\t", "- ", ": ", "? ", "&a ", "*a", "<<: ", "|\n", ">-\n", "#", "---\n", "%YAML 1.1\n", "~"],
  ...[..."{}[],'\"", "!!binary ", "!!int ", "!!set ", "!a ", ".inf", "0x1F", "__proto__: ", '"\\ud800"'],
];
const BUILT_IN = OBJECTS.filter(schemaOfObject);
const ALIASES = "a: &a {b: [1, 2.5, yes], __proto__: {c: d}}\nb:\n  <<: [*a, {e: ~}]\n  f: |\n    g\nc: [*a, *a]\n";
const POINTERS = ["", "/spec", "/spec/volumes/0", "/spec/volumes/-", "/spec/containers/-1/env", "/metadata/labels/a"];
const FIELDS = {
  "f:metadata": { "f:labels": { ".": {}, "f:a": {} }, "f:finalizers": { 'v:"a"': {}, "i:0": {} } },
  "f:spec": { "f:containers": { 'k:{"name":"a"}': { ".": {}, "f:image": {} } } },
};
const MANAGERS = ["Apply", "Update"].map((operation) => ({
  manager: "b",
  operation,
  apiVersion: "v1",
  fieldsType: "FieldsV1",
  fieldsV1: FIELDS,
}));
const STRATEGIC = [
  { spec: { "$setElementOrder/volumes": [{ name: "b" }, { name: "a" }], volumes: [{ name: "c", $patch: "delete" }] } },
  { spec: { volumes: [{ name: "a", $retainKeys: ["name", "emptyDir"], emptyDir: {} }] } },
  { metadata: { "$deleteFromPrimitiveList/finalizers": ["a"], labels: { $patch: "replace", b: "b" } } },
  {
    spec: { containers: [{ name: "a", env: [{ $patch: "replace" }, { name: "b" }], ports: [{ containerPort: 80 }] }] },
  },
];

const objects = mutants(OBJECTS, objectEdit);
const pointers = fc.tuple(oneOf(POINTERS), fc.array(oneOf(KEYS), { maxLength: 2 })).map((all) => all.flat().join("/"));
const operation = fc.record({
  op: oneOf(["add", "add", "remove", "replace", "move", "copy", "test"]),
  path: pointers,
  from: pointers,
  value: mutants([{ a: [1] }], jsonEdit),
});
const managers = mutants([JSON.stringify(MANAGERS)], textEdit(["f:", "k:", "v:", "i:", ".", "null", "[]"]), 2);

function readsBack(read, write) {
  return (text) => {
    const parsed = attempt(() => read(text).value);
    if (!parsed) return false;
    assertOrdinary(parsed.value);
    assertSameJson(read(write(parsed.value)).value, parsed.value);
    return true;
  };
}

function patchTarget(type, patches) {
  const schema = schemaOfObject(POD);
  return {
    runs: 500,
    inputs: mutants(patches.map(JSON.stringify), textEdit(JSON_MARKS), 1),
    check(text) {
      const target = cloneJson(POD);
      const patched = attempt(() => applyEdit(target, parsePatch(type, Buffer.from(text)), schema));
      assert.deepEqual(target, cloneJson(POD));
      assertOrdinary(patched?.value);
      assertOrdinary(patched && attempt(() => coerceToSchema(patched.value, schema))?.value);
      return patched;
    },
  };
}

/** A field that the kind knows, or does not, with content that fits any type or none. */
const protobufField = fc.letrec((tie) => ({
  field: fc
    .tuple(
      fc.integer({ min: 1, max: 12 }),
      fc.oneof({ maxDepth: 4 }, oneOf(KEYS), fc.bigInt(-1n, 2n ** 63n - 1n), tie("field"), tie("field")),
    )
    .map(([number, value]) =>
      typeof value === "bigint"
        ? new BinaryWriter().tag(number, 0).int64(value).finish()
        : delimited(number, Buffer.from(value)),
    ),
})).field;

function delimited(number, ...parts) {
  return new BinaryWriter()
    .tag(number, 2)
    .bytes(Buffer.concat(parts.map((part) => Buffer.from(part))))
    .finish();
}

const envelopes = fc
  .tuple(oneOf(BUILT_IN), fc.array(protobufField, { maxLength: 3 }))
  .map(([{ apiVersion, kind }, fields]) => [
    Buffer.from("k8s\0"),
    delimited(1, delimited(1, apiVersion), delimited(2, kind)),
    delimited(2, ...fields),
  ])
  .map((parts) => Buffer.concat(parts));

export const BODY_TARGETS = {
  json: {
    runs: 500,
    inputs: mutants(objects.map(JSON.stringify), textEdit(JSON_MARKS), 2),
    check: readsBack(parseJson, JSON.stringify),
  },
  yaml: {
    runs: 250,
    inputs: mutants(fc.oneof(fc.constant(ALIASES), objects.map(toYaml), objects.map(stringify)), textEdit(YAML_MARKS)),
    check: readsBack(parseYaml, toYaml),
  },
  protobuf: {
    runs: 800,
    inputs: mutants(
      fc.oneof(envelopes, oneOf(captured.map(({ protobuf }) => Buffer.from(protobuf, "base64")))),
      byteEdit,
      2,
    ),
    check(bytes) {
      const parsed = attempt(() => parseProtobuf(bytes));
      assertOrdinary(parsed?.value);
      if (parsed) assertSameJson(coerceToSchema(parsed.value, schemaOfObject(parsed.value)).value, parsed.value);
      return parsed;
    },
  },
  "json-patch": patchTarget("json", fc.array(operation, { minLength: 1, maxLength: 3 })),
  "merge-patch": patchTarget("merge", mutants([POD], jsonEdit)),
  "strategic-patch": patchTarget("strategic", mutants(STRATEGIC, jsonEdit)),
  "managed-fields": {
    runs: 500,
    inputs: managers,
    check(text) {
      const { metadata } = attempt(() => conformedPod(text))?.value ?? {};
      const read = readManagers(metadata?.managedFields);
      const paths = (all = []) => all.flatMap(({ fields }) => (fields ? [...pathsOf(fields)] : [])).sort();
      assert.deepEqual(paths(readManagers(writeManagers(read ?? []))), paths(read));
      return read !== undefined;
    },
  },
  apply: {
    runs: 60,
    start: (onFinished) => fuzzedEngine(onFinished),
    inputs: fc.tuple(mutants([MANAGERS], jsonEdit), mutants([POD], objectEdit), fc.boolean()),
    async check([managedFields, applied, force], engine) {
      const { admin } = engine;
      const path = `${collectionOf(POD)}/a`;
      await engine.idle();
      await admin.post(collectionOf(POD), POD);
      verdictOf(engine, await admin.patch(path, { metadata: { managedFields } }));
      const reply = await admin.patch(`${path}?fieldManager=a&force=${force}&dryRun=All`, toYaml(applied), "apply");
      await admin.delete(`${path}?gracePeriodSeconds=0`);
      return verdictOf(engine, reply);
    },
  },
};

function conformedPod(managedFields) {
  return coerceToSchema({ metadata: { managedFields: parseJson(managedFields).value } }, schemaOfObject(POD)).value;
}
