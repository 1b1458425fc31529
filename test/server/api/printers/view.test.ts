import { expect, test } from "vitest";
import { parse } from "yaml";
import { BUILT_IN_TYPES } from "../../../../src/model/kinds.ts";
import { columnsOf } from "../../../../src/server/api/printers/columns.ts";
import { configMap } from "../../../parity/lib/objects.mjs";
import { testEngine } from "../../../support/engine.ts";

const MAPS = "/api/v1/namespaces/default/configmaps";
const view = (name, type = "json") => `application/${type};as=${name};g=meta.k8s.io;v=v1`;

test.for([
  [view("PartialObjectMetadataList"), "", 406],
  [view("Poster"), "", 406],
  [view("Table"), "?includeObject=All", 400],
])("a write that asks for %s%s is refused before it is carried out", async ([accept, query, code]) => {
  const { as, admin } = await testEngine();
  expect((await as("admin", { accept }).post(MAPS + query, configMap("default", "a"))).code).toBe(code);
  expect((await admin.get(`${MAPS}/a`)).code).toBe(404);
});

test("ages follow the server's clock, in YAML too", async () => {
  const { as, create, clock } = await testEngine();
  await create(configMap("default", "a"));
  await clock.advance(200_000);
  const { body } = await as("admin", { accept: view("Table", "yaml") }).get(`${MAPS}?fieldSelector=metadata.name=a`);
  expect(parse(body).rows.map((row) => row.cells)).toEqual([["a", 0, "3m20s"]]);
});

test.for(["Table", "PartialObjectMetadataList"])("a large %s comes in pieces", async (name) => {
  const { as, create } = await testEngine();
  const metadata = { annotations: { filler: "x".repeat(70_000) } };
  await create(["a", "b", "c"].map((each) => configMap("default", each, { metadata })));
  const chunks = [];
  for await (const chunk of (await as("admin", { accept: view(name) }).open("GET", MAPS)).body) chunks.push(chunk);
  expect(chunks.length).toBeGreaterThan(3);
  expect(JSON.parse(chunks.join("")).kind).toBe(name);
});

test("every column has a cell for an object without fields, as a bookmark is", () => {
  for (const type of BUILT_IN_TYPES) {
    for (const { name, cell } of columnsOf({ type }, "")) {
      expect(String(cell({ metadata: {} }, 0)), `${type.id} ${name}`).not.toMatch(/undefined|NaN|null/);
    }
  }
});

test.for([
  ["string", { a: [1] }, '{"a":[1]}'],
  ["string", 5, "5"],
  ["string", undefined, null],
  ["integer", 2.9, 2],
  ["integer", "2", null],
  ["number", 2.5, 2.5],
  ["boolean", false, false],
  ["boolean", "true", null],
  ["date", "1970-01-01T00:00:00Z", "60s"],
  ["date", "soon", "<invalid>"],
])("a custom %s column shows %j as %j", ([type, value, shown]) => {
  const [, column] = columnsOf({ custom: { printerColumns: [{ name: "X", type, jsonPath: ".spec.x" }] } }, "");
  expect(column.cell({ metadata: {}, spec: { x: value } }, 60_000)).toBe(shown);
});
