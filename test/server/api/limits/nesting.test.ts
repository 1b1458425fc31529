import { expect, test } from "vitest";
import { definition, WIDGETS } from "../../../support/definitions.ts";
import { testEngine } from "../../../support/engine.ts";
import { MAPS } from "../../../support/limits.ts";

const maps = (levels) => `${'{"a":'.repeat(levels)}1${"}".repeat(levels)}`;
const lists = (levels) => "[".repeat(levels) + "]".repeat(levels);

test.each([maps, lists])("a field that is dropped can bring a body to 10,000 levels", async (nested) => {
  const { admin } = await testEngine();
  const body = (levels) => `{"metadata":{"name":"a"},"extra":${nested(levels - 1)},"data":{"k":"1","k":"2"}}`;
  expect((await admin.post(MAPS, body(10_001))).body).toMatchObject({
    code: 400,
    message: expect.stringContaining("nested more than 10000 deep"),
  });
  expect((await admin.post(`${MAPS}?fieldValidation=Strict`, body(10_000))).code).toBe(400);
  const created = await admin.post(MAPS, body(10_000));
  expect([created.code, created.body.data, created.body.extra]).toEqual([201, { k: "2" }, undefined]);
  expect(String(created.headers.warning)).toMatch(/^(?=.*unknown field \W+extra)(?=.*duplicate field \W+data\.k)/);
});

test.each([maps, lists])("what would be kept is refused past 1,000 levels, and never cut short", async (nested) => {
  const { admin, create } = await testEngine();
  await create(definition({ spec: { type: "object", "x-kubernetes-preserve-unknown-fields": true } }));
  const widget = (levels) =>
    `{"apiVersion":"example.com/v1","kind":"Widget","metadata":{"name":"a"},"spec":{"a":${nested(levels - 2)}}}`;
  const review = `{"metadata":{"managedFields":[{"fieldsV1":${nested(5000)}}]},"spec":{"token":"a"}}`;
  for (const [path, body] of [
    [WIDGETS, widget(1001)],
    [WIDGETS, widget(10_000)],
    ["/apis/authentication.k8s.io/v1/tokenreviews", review],
  ]) {
    expect((await admin.post(path, body)).body).toMatchObject({
      code: 413,
      message: expect.stringContaining("nested more than 1000 deep"),
    });
  }
  const { spec } = (await admin.post(WIDGETS, widget(990))).body;
  expect(JSON.stringify(spec.a)).toBe(nested(988));
});

test("a deep value in a known field is a mistake like any other", async () => {
  const { admin } = await testEngine();
  for (const field of ["kind", "apiVersion", "metadata", "data"])
    expect((await admin.post(MAPS, `{"${field}":${lists(9000)}}`)).code).toBe(400);
  expect((await admin.post(MAPS, `{"extra":${lists(9000).replace("[]", "[,]")}}`)).body.message).toContain(
    "not valid JSON",
  );
});
