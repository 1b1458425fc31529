// What the parity scenario api-custom-schemas cannot ask of upstream: the bounds, and keys that JavaScript treats specially.
import { expect, test } from "vitest";
import { DEFINITIONS, definition, WIDGET_DEFINITION, WIDGETS, widget } from "../support/definitions.ts";
import { testEngine } from "../support/engine.ts";

const listOf = (items) => ({ type: "array", items });
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

async function withSchema(spec, version = {}) {
  const engine = await testEngine();
  await engine.create(definition({ spec, version }));
  return { ...engine, post: (value) => engine.admin.post(WIDGETS, widget("a", value)) };
}

test("a pattern that would make a backtracking engine hang gets an answer", async () => {
  const { post } = await withSchema({ type: "string", pattern: "^(a+)+$" });
  expect((await post(`${"a".repeat(10_000)}!`)).body.message).toContain("should match");
  expect((await post("a".repeat(10_000))).code).toBe(201);
});

test("patterns that compile to huge programs are refused", async () => {
  const { admin } = await testEngine();
  const allOf = times(100, (index) => ({ pattern: `${index}${"a{1000}".repeat(20)}` }));
  const { body } = await admin.post(DEFINITIONS, definition({ spec: { type: "string", allOf } }));
  expect(body.message).toContain("too much work");
});

test("a check whose cost is the product of two large sizes is refused", async () => {
  const { post } = await withSchema(listOf({ type: "integer", allOf: times(5000, () => ({ minimum: 0 })) }));
  expect((await post(times(5000, () => 1))).body.message).toContain("too much work");
  expect((await post(times(50, () => 1))).code).toBe(201);
});

test("defaults cannot inflate an object, and one that a later default would inflate can still be deleted", async () => {
  const withDefault = (text) => listOf({ type: "object", properties: { a: { type: "string", default: text } } });
  const { admin, post } = await withSchema(withDefault(undefined));
  const items = times(1000, () => ({}));
  expect((await post(items)).code).toBe(201);
  await admin.patch(WIDGET_DEFINITION, { spec: definition({ spec: withDefault("x".repeat(100_000)) }).spec });
  expect((await admin.delete(`${WIDGETS}/a`)).code).toBe(200);
  expect((await post(items)).code).toBe(413);
  expect((await post([{}])).code).toBe(201);
});

test("__proto__ and constructor are ordinary fields", async () => {
  const properties = JSON.parse(
    '{"__proto__": {"type": "object", "default": {}, "properties": {"a": {"type": "integer", "default": 1}}}}',
  );
  const { post } = await withSchema({ type: "object", properties });
  expect((await post(JSON.parse('{"__proto__": {"a": "x"}}'))).body.details.causes[0].field).toBe("spec.__proto__.a");
  expect(JSON.stringify((await post({ constructor: 1 })).body.spec)).toBe('{"__proto__":{"a":1}}');
  expect({}).not.toHaveProperty("a");
});

test("a map of anything may nest 990 levels", async () => {
  const { post } = await withSchema({ type: "object", additionalProperties: true });
  expect((await post({ a: JSON.parse("[".repeat(990) + "]".repeat(990)) })).code).toBe(201);
});

test("a hundred unchanged invalid values do not hide a new one", async () => {
  const numbers = (rest) => ({ type: "object", additionalProperties: { type: "integer", ...rest } });
  const { admin, post } = await withSchema(numbers({}));
  await post(Object.fromEntries(times(200, (index) => [`k${index}`, 9])));
  await admin.patch(WIDGET_DEFINITION, { spec: definition({ spec: numbers({ maximum: 1 }) }).spec });
  expect((await admin.patch(`${WIDGETS}/a`, { spec: { z: 1 } })).code).toBe(200);
  expect((await admin.patch(`${WIDGETS}/a`, { spec: { z: 2 } })).body.details.causes).toMatchObject([
    { field: "spec.z" },
  ]);
});

test("the replicas of a scalable kind are a count", async () => {
  const scale = { specReplicasPath: ".spec.replicas", statusReplicasPath: ".status.replicas" };
  const { post } = await withSchema(undefined, { subresources: { scale } });
  for (const replicas of [-1, "1", 2 ** 31]) expect((await post({ replicas })).code).toBe(422);
  expect((await post({ replicas: 0 })).code).toBe(201);
});
