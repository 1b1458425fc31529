import { expect, test } from "vitest";
import { BUILT_IN_TYPES, builtInType } from "../../src/model/kinds.ts";
import { schemaOf } from "../../src/model/schema.ts";
import { coerceToSchema } from "../../src/wire/coerce.ts";
import { refusal } from "./refusal.ts";

const as = (id, value) => coerceToSchema(value, schemaOf(builtInType(id)));
const [ROLES, LEASES] = ["roles.rbac.authorization.k8s.io", "leases.coordination.k8s.io"];
const DEFINITIONS = "customresourcedefinitions.apiextensions.k8s.io";
const definition = (openAPIV3Schema) => ({ spec: { versions: [{ schema: { openAPIV3Schema } }] } });

test("unknown fields are dropped and listed, in any case but the exact one", () => {
  const body = JSON.parse('{"rules":[{"verbs":["get"],"ResourceNames":["a"]}],"__proto__":null}');
  expect(as(ROLES, body)).toStrictEqual({
    value: { metadata: {}, rules: [{ verbs: ["get"] }] },
    unknownFields: ["rules[0].ResourceNames", "__proto__"],
  });
});

test("the list of unknown fields has a bound", () => {
  const body = Object.fromEntries(Array.from({ length: 500 }, (_, i) => [`x${i}`, 1]));
  expect(as("pods", body).unknownFields).toHaveLength(100);
});

test("empty values go, but for pointers, structs and required fields", () => {
  const spec = { hostPID: false, nodeName: "", volumes: [], nodeSelector: {}, priority: 0, affinity: {}, os: null };
  expect(as("pods", { metadata: { creationTimestamp: null }, spec: { ...spec, containers: [null] } }).value).toEqual({
    metadata: {},
    spec: { containers: [{ name: "", resources: {} }], priority: 0, affinity: {} },
    status: {},
  });
  expect(as(ROLES, { rules: [] }).value.rules).toBeNull();
  expect(as("subjectaccessreviews.authorization.k8s.io", {}).value.status).toEqual({ allowed: false });
});

test("map keys are data, and null is an empty value", () => {
  const { data } = as("configmaps", JSON.parse('{"data":{"__proto__":"a","b":null}}')).value;
  expect(JSON.stringify(data)).toBe('{"__proto__":"a","b":""}');
});

test("quantities, times and bytes get their stored spelling", () => {
  const node = as("nodes", {
    metadata: { creationTimestamp: "2030-01-01T00:00:00.9+05:30", deletionTimestamp: "0001-01-01T00:00:00Z" },
    status: { capacity: { cpu: 0.5, memory: "1024Mi" } },
  }).value;
  expect(node.metadata).toEqual({ creationTimestamp: "2029-12-31T18:30:00Z" });
  expect(node.status.capacity).toEqual({ cpu: "500m", memory: "1Gi" });
  expect(as("secrets", { data: { a: "aG\nk=", b: "QR==" } }).value.data).toEqual({ a: "aGk=", b: "QQ==" });
});

test.each([
  ["pods", [], "the body must be an object"],
  ["pods", { spec: { hostPID: "true" } }, "spec.hostPID must"],
  ["pods", { spec: { activeDeadlineSeconds: 2 ** 63 } }, "spec.activeDeadlineSeconds must"],
  ["pods", { spec: { overhead: { cpu: "1K" } } }, "spec.overhead.cpu must"],
  ["pods", { metadata: { labels: [] } }, "metadata.labels must"],
  ["pods", { metadata: { creationTimestamp: "2030-02-30T00:00:00Z" } }, "creationTimestamp must"],
  ["services", { spec: { ports: [{ targetPort: 1.5 }] } }, "spec.ports[0].targetPort must"],
  ["secrets", { data: { a: "aGk" } }, "data.a must be base64 with its padding, not this string"],
  ["secrets", { stringData: { pin: 1234 } }, "stringData.pin must be a string, not this number"],
  ["secrets", { data: { a: "a-k=" } }, "data.a must"],
  [ROLES, { rules: [{ resourceNames: "" }] }, "rules[0].resourceNames must be a list"],
  [ROLES, { rules: [{ resourceNames: [0] }] }, "rules[0].resourceNames[0] must be a string"],
  [LEASES, { spec: { leaseDurationSeconds: 2 ** 31 } }, "32 bits"],
  [LEASES, { spec: { renewTime: "2030-01-01T00:00:00Z" } }, "six decimals"],
  [DEFINITIONS, definition({ additionalProperties: "no" }), "must be a boolean or an object"],
])("%s: %j is refused", (id, body, why) => expect(() => as(id, body)).toThrow(refusal(why)));

test("free-form JSON is copied whole", () => {
  const data = { a: [null, {}], b: "" };
  const { value } = as("controllerrevisions.apps", { data });
  expect(value.data).toEqual(data);
  expect(value.data).not.toBe(data);
});

test("a recursive type is followed, up to a bound", () => {
  const nested = (depth) => definition(JSON.parse(`${'{"items":'.repeat(depth)}{"x":1}${"}".repeat(depth)}`));
  expect(as(DEFINITIONS, nested(240)).unknownFields).toEqual([expect.stringMatching(/^spec.*items.*…$/)]);
  expect(() => as(DEFINITIONS, nested(990))).toThrow(refusal("nested more than 250"));
});

/** A value in which every field is given, and is empty at the given depth. */
function filled(schema, depth) {
  if (depth === 0) return null;
  if (schema.type === "list") return [filled(schema.items, depth - 1)];
  if (schema.type === "map") return { k: filled(schema.values, depth - 1) };
  if (schema.type !== "struct") return { string: "", int32: 0, boolean: false, bytes: "", quantity: 0 }[schema.type];
  return Object.fromEntries([...schema.fields].map(([name, field]) => [name, filled(field.schema, depth - 1)]));
}

test.each([1, 3, 5, 7])("conforming twice changes nothing, for every kind filled %i deep", (depth) => {
  for (const schema of BUILT_IN_TYPES.map(schemaOf)) {
    const once = coerceToSchema(filled(schema, depth), schema);
    expect(coerceToSchema(once.value, schema)).toEqual({ value: once.value, unknownFields: [] });
  }
});
