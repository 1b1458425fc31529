import { expect, test, vi } from "vitest";
import { binding, configMap, role } from "../../../parity/lib/objects.mjs";
import { definition, WIDGETS, widget } from "../../../support/definitions.ts";
import { pathOf, testEngine } from "../../../support/engine.ts";

const MAPS = "/api/v1/namespaces/default/configmaps";
const ROLES = "/apis/rbac.authorization.k8s.io/v1/namespaces/default/roles";
const REVIEWS = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews";
const ALICE = [{ kind: "User", name: "alice" }];

const list = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const keys = (count) => Object.fromEntries(list(count, (index) => [`k${index}`, ""]));
const dense = configMap("default", "dense", { data: keys(6000) });

/** `stages` names what went to a worker. `after` runs when a stage of that name comes back. */
async function watchedEngine(testHooks = undefined) {
  const engine = await testEngine({ testHooks });
  const { workers } = engine.registry;
  const run = workers.run.bind(workers);
  const stages = [];
  const after = new Map();
  vi.spyOn(workers, "run").mockImplementation(async (ctx, stage, input) => {
    stages.push(stage.name);
    const output = await run(ctx, stage, input);
    await after.get(stage.name)?.();
    return output;
  });
  return { ...engine, stages, after };
}

test("a small write stays on the main thread, even with a long value", async () => {
  const { admin, stages } = await watchedEngine();
  expect((await admin.post(MAPS, configMap("default", "a", { data: { a: "x".repeat(500_000) } }))).code).toBe(201);
  expect((await admin.patch(`${MAPS}/a`, { data: keys(100) })).code).toBe(200);
  expect(stages).toEqual([]);
});

test("a heavy object that is past a bound is refused before admission sees it", async () => {
  const { admin, stages } = await watchedEngine();
  const { code } = await admin.post(MAPS, configMap("default", "a", { metadata: { labels: keys(6000) } }));
  expect([code, stages]).toEqual([422, ["decode an object", "start a create"]]);
});

test("a small patch and a delete of a dense object are heavy work", async () => {
  const { admin, create, stages } = await watchedEngine();
  await create(dense);
  expect((await admin.patch(pathOf(dense), { data: { a: "b" } })).body.data).toEqual({ ...dense.data, a: "b" });
  expect((await admin.delete(pathOf(dense))).code).toBe(200);
  expect(stages).toEqual(expect.arrayContaining(["apply a patch", "finish an update", "mark an object as deleted"]));
});

test("so is a small body that stands for much: by aliases, by copies or by a rule's cost", async () => {
  const { admin, create, stages } = await watchedEngine();
  const items = { type: "array", maxItems: 300, items: { type: "integer" } };
  const rules = [{ rule: "self.items.all(a, self.items.exists_one(b, a == b))" }];
  await create(definition({ spec: { type: "object", properties: { items }, "x-kubernetes-validations": rules } }));
  const codeAndStages = async (answer) => [(await answer).code, stages.splice(0)];
  const yaml = admin.send("POST", MAPS, "metadata: {name: &n a}\ndata: {a: *n}", {
    "content-type": "application/yaml",
  });
  expect(await codeAndStages(yaml)).toEqual([201, ["decode an object"]]);
  const copies = list(2, (index) => ({ op: "copy", from: "/data/a", path: `/data/c${index}` }));
  expect(await codeAndStages(admin.patch(`${MAPS}/a`, copies, "json"))).toEqual([200, ["apply a patch"]]);
  const post = (name, numbers) => codeAndStages(admin.post(WIDGETS, widget(name, { items: numbers })));
  expect(await post("few", [1, 2])).toEqual([201, []]);
  expect(await post("many", list(299, Number))).toEqual([201, ["finish a create"]]);
  expect(await post("twice", [...list(299, Number), 298])).toEqual([422, ["finish a create"]]);
});

test.each([
  ["a dense object", dense, 6, 1],
  ["a small object", configMap("default", "small"), 40, 2],
])("patches of %s that come at once are all kept, and none is made again and again", async (_, map, count, tries) => {
  let attempts = 0;
  const wrapAdmission = (chain) => ({
    ...chain,
    validate(request) {
      if (request.name === map.metadata.name && request.operation === "UPDATE") attempts++;
      return chain.validate(request);
    },
  });
  const { admin, create } = await watchedEngine({ wrapAdmission });
  await create(map);
  await Promise.all(list(count, (index) => admin.patch(pathOf(map), { data: { [`new${index}`]: "1" } })));
  const { data } = (await admin.get(pathOf(map))).body;
  expect(Object.keys(data).filter((key) => key.startsWith("new"))).toHaveLength(count);
  expect(attempts).toBeLessThanOrEqual(count * tries);
});

test.each(["decode an object", "start a create", "finish a create"])(
  "a write is refused if access ends while a worker runs the stage: %s",
  async (stage) => {
    const { admin, as, create, after } = await watchedEngine();
    const grant = await create(binding("default", "edit", role(null, "edit"), ALICE));
    after.set(stage, () => admin.delete(pathOf(grant)));
    expect((await as("alice").post(MAPS, dense)).code).toBe(403);
    expect((await admin.get(pathOf(dense))).code).toBe(404);
  },
);

test("a heavy role is refused if its author loses what it grants while a worker validates it", async () => {
  const { admin, as, create, after } = await watchedEngine();
  const writer = role("default", "writer", [
    { apiGroups: ["rbac.authorization.k8s.io"], resources: ["roles"], verbs: ["create"] },
  ]);
  await create(writer, binding("default", "writer", writer, ALICE));
  const grant = await create(binding("default", "view", role(null, "view"), ALICE));
  const rules = [{ apiGroups: [""], resources: ["pods"], verbs: ["get"], resourceNames: list(6000, String) }];
  expect((await as("alice").post(ROLES, role("default", "first", rules))).code).toBe(201);
  after.set("finish a create", () => admin.delete(pathOf(grant)));
  expect((await as("alice").post(ROLES, role("default", "second", rules))).code).toBe(403);
});

test("what admission changes in a heavy object, or puts in its place, is stored", async () => {
  const wrapAdmission = (chain) => ({
    ...chain,
    mutate(request) {
      if (request.name === "changed") request.object.data.added = "1";
      if (request.name === "replaced") request.object = { metadata: { name: "replaced" }, data: { added: "1" } };
      return chain.mutate(request);
    },
  });
  const { create } = await watchedEngine({ wrapAdmission });
  expect((await create(configMap("default", "changed", { data: dense.data }))).data).toEqual({
    ...dense.data,
    added: "1",
  });
  expect((await create(configMap("default", "replaced", { data: dense.data }))).data).toEqual({ added: "1" });
});

test("a review can have 512 KiB, also once its aliases are resolved", async () => {
  const { as } = await watchedEngine();
  const review = (name) => JSON.stringify({ spec: { resourceAttributes: { verb: "get", resource: "pods", name } } });
  const room = 512 * 1024 - review("").length;
  expect((await as("bob").post(REVIEWS, review("x".repeat(room)))).code).toBe(201);
  expect((await as("bob").post(REVIEWS, review("x".repeat(room + 1)))).code).toBe(413);
  const yaml = `spec: {resourceAttributes: {verb: &a ${"x".repeat(200_000)}, resource: *a, name: *a}}`;
  expect((await as("bob").send("POST", REVIEWS, yaml, { "content-type": "application/yaml" })).code).toBe(413);
});

test("a review's raw selector is left out past 65,536 characters, and the answer says so", async () => {
  const { as } = await watchedEngine();
  const errorFor = async (length) => {
    const fieldSelector = { rawSelector: "a=".padEnd(length, "b") };
    const { body } = await as("bob").post(REVIEWS, { spec: { resourceAttributes: { verb: "list", fieldSelector } } });
    return body.status.evaluationError;
  };
  expect(await errorFor(65_536)).toBeUndefined();
  expect(await errorFor(65_537)).toContain("was ignored");
});

test("the main thread parses no dense ConfigMap to create, patch or delete it", async () => {
  const { admin, idle } = await watchedEngine();
  const parse = vi.spyOn(JSON, "parse");
  const codes = [
    (await admin.open("POST", MAPS, dense)).code,
    (await admin.open("PATCH", pathOf(dense), { data: { a: "b" } }, { "content-type": "application/merge-patch+json" }))
      .code,
    (await admin.open("DELETE", pathOf(dense))).code,
  ];
  await idle();
  const longTexts = parse.mock.calls.filter(([text]) => text.length > 50_000).length;
  parse.mockRestore();
  expect({ codes, longTexts }).toEqual({ codes: [201, 200, 200], longTexts: 0 });
});
