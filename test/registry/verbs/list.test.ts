import { expect, onTestFinished, test, vi } from "vitest";
import { parse } from "yaml";
import { DEFAULT_HISTORY } from "../../../src/store/history.ts";
import { binding, configMap, role } from "../../parity/lib/objects.mjs";
import { DEFINITIONS, definition, WIDGETS, widget } from "../../support/definitions.ts";
import { pathOf, testEngine } from "../../support/engine.ts";
import { timePerReading } from "../../support/slices.ts";

const MAPS = "/api/v1/namespaces/default/configmaps";
const MINE = `${MAPS}?labelSelector=mine`;
const view = (name) => ({ accept: `application/json;as=${name};g=meta.k8s.io;v=v1` });
const map = (name, data = {}, labels = { mine: "" }) => configMap("default", name, { metadata: { labels }, data });
const namesOf = ({ body }) => body.items.map(({ metadata }) => metadata.name);
const LARGE = { content: "x".repeat(300_000) };

/** Counts the parses of a text that has the `content` of LARGE. */
function countParses() {
  const spy = vi.spyOn(JSON, "parse");
  onTestFinished(() => spy.mockRestore());
  return () => spy.mock.calls.filter(([text]) => text.includes('"content":"xxx')).length;
}

async function drain({ body }) {
  if (body instanceof Uint8Array) return String(body);
  let text = "";
  for await (const chunk of body) text += chunk;
  return text;
}

test("gets, selectors of labels and names, and lists of metadata parse no content", async () => {
  const { admin, as, create } = await testEngine();
  await create(map("a", LARGE), map("b", LARGE, {}));
  const parses = countParses();
  expect(await drain(await admin.open("GET", `${MAPS}/a`))).toContain('"content"');
  for (const client of [admin, as("admin", view("PartialObjectMetadataList"))]) {
    const text = await drain(await client.open("GET", `${MINE}&fieldSelector=metadata.name!=c&limit=5`));
    expect([text.includes('"name":"a"'), text.includes('"name":"b"')]).toEqual([true, false]);
  }
  expect(parses()).toBe(0);
});

test("Tables that are asked for at once share one parse of a large object", async () => {
  const { as, create } = await testEngine();
  await create(map("a", LARGE));
  const parses = countParses();
  const tables = await Promise.all([1, 2, 3].map(() => as("admin", view("Table")).get(MINE)));
  expect(tables.map(({ body }) => body.rows[0].cells.slice(0, 2))).toEqual(Array(3).fill(["a", 1]));
  expect(parses()).toBe(1);
});

test("pages are the same when every step ends its slice, and others are served between the steps", async () => {
  const { admin, create } = await testEngine();
  await create([..."abcdefg"].map((name, at) => map(name, at === 2 ? LARGE : {}, at % 2 ? {} : { mine: "" })));
  timePerReading(5);
  let isDone = false;
  const paging = admin.get(`${MINE}&limit=3`).finally(() => (isDone = true));
  for (let turn = 0; turn < 5; turn++) await new Promise(setImmediate);
  expect(isDone).toBe(false);
  await admin.delete(`${MAPS}/e`);
  const first = await paging;
  const rest = await admin.get(`${MINE}&limit=3&continue=${first.body.metadata.continue}`);
  expect([namesOf(first), namesOf(rest), rest.body.metadata.continue]).toEqual([["a", "c", "e"], ["g"], undefined]);
});

test("a page that is chosen while its caller loses access is refused", async () => {
  const { admin, as, create } = await testEngine();
  const reader = role("default", "reader", [{ apiGroups: [""], resources: ["configmaps"], verbs: ["list"] }]);
  const grant = binding("default", "reader", reader, [{ kind: "User", name: "alice" }]);
  await create(
    reader,
    grant,
    Array.from({ length: 60 }, (_, at) => map(`m${at}`)),
  );
  timePerReading(5);
  const page = as("alice").get(`${MINE}&limit=500`);
  await new Promise(setImmediate);
  await admin.delete(pathOf(grant));
  expect((await page).code).toBe(403);
});

test("a list outlasts its history as long as its objects stay as they were", async () => {
  const { admin, create } = await testEngine({ history: { ...DEFAULT_HISTORY, steps: 1 } });
  await create(map("a"), map("b"));
  const [kept, lost] = [await admin.open("GET", MINE), await admin.open("GET", MINE)];
  await create(map("c"), map("d"));
  expect(namesOf({ body: JSON.parse(await drain(kept)) })).toEqual(["a", "b"]);
  await admin.delete(`${MAPS}/b`);
  await create(map("e"));
  await expect(drain(lost)).rejects.toMatchObject({ code: 410 });
});

test("a collection delete reports what has left the history by its name", async () => {
  const { admin, create } = await testEngine({ history: { ...DEFAULT_HISTORY, steps: 1 } });
  await create(map("a", LARGE), map("b", LARGE), map("other", {}, {}));
  const { body } = await admin.delete(MINE);
  expect(body.items[0]).toEqual({ metadata: { name: "a", namespace: "default", resourceVersion: expect.any(String) } });
  expect(namesOf({ body })).toEqual(["a", "b"]);
  expect(namesOf(await admin.get(MINE))).toEqual([]);
  expect((await admin.get(`${MAPS}/other`)).code).toBe(200);
});

test("a large custom object is selected by a field's default, and shown anew when that changes", async () => {
  const { admin } = await testEngine();
  const withDefault = (color) =>
    definition({
      version: { selectableFields: [{ jsonPath: ".spec.color" }] },
      spec: { type: "object", properties: { content: { type: "string" }, color: { type: "string", default: color } } },
    });
  const { metadata } = (await admin.post(DEFINITIONS, withDefault(undefined))).body;
  expect((await admin.post(WIDGETS, widget("w", LARGE))).code).toBe(201);
  for (const color of ["red", "blue"]) {
    await admin.patch(`${DEFINITIONS}/${metadata.name}`, { spec: withDefault(color).spec });
    const { body } = await admin.get(`${WIDGETS}?fieldSelector=spec.color=${color}`);
    expect(body.items.map(({ spec }) => spec.color)).toEqual([color]);
  }
});

test("a dense object's YAML is one line that says the same", async () => {
  const { admin, as } = await testEngine();
  await admin.post(DEFINITIONS, definition());
  const dense = widget("w", { text: "\u2028", numbers: Array(31_000).fill(1) });
  expect((await admin.post(WIDGETS, dense)).code).toBe(201);
  const yaml = as("admin", { accept: "application/yaml" });
  const [one, all] = [(await yaml.get(`${WIDGETS}/w`)).body, (await yaml.get(WIDGETS)).body];
  expect(one).toMatch(/^[^\n\u2028]+\n$/);
  expect(JSON.parse(one).spec).toEqual(dense.spec);
  expect(parse(all).items).toEqual([JSON.parse(one)]);
});
