import { describe, expect, test } from "vitest";
import { readManifests } from "../../src/sources/manifests/manifests.ts";
import { DEFINITIONS, definition, WIDGET_DEFINITION, WIDGETS, widget } from "../support/definitions.ts";
import { testEngine } from "../support/engine.ts";
import { hasSamples, SAMPLES } from "../support/samples.ts";

const ID = "widgets.example.com";
const RBAC = "rbac.authorization.k8s.io";
const kept = { finalizers: ["example.com/keep"] };
const names = async (client, path) => (await client.get(path)).body.items.map(({ metadata }) => metadata.name);

async function withWidgets(...objects) {
  const engine = await testEngine();
  await engine.create(definition(), objects);
  await engine.idle();
  return engine;
}

describe("the catalog", () => {
  test("serves a kind once its definition's create is answered, with no controller running", async () => {
    const { admin, create, controllers } = await testEngine();
    await controllers.stop();
    await create(definition());
    expect((await admin.post(WIDGETS, widget("a"))).code).toBe(201);
    expect((await admin.get("/apis/example.com/v1")).body.resources[0].name).toBe("widgets");
    expect((await admin.patch(WIDGET_DEFINITION, { spec: { scope: "Cluster" } })).code).toBe(422);
  });

  test("keeps a kind through changes of metadata and status, and replaces it when the spec changes", async () => {
    const { admin, registry } = await withWidgets(widget("a", {}, kept));
    const { catalog } = registry;
    const [kind, types] = [catalog.preferred(ID), catalog.types];
    await admin.patch(WIDGET_DEFINITION, { metadata: { labels: { a: "b" } } });
    await admin.delete(WIDGET_DEFINITION);
    expect(catalog.findKind("example.com", "Widget")).toBe(kind);
    expect(catalog.types).toBe(types);
    await admin.patch(WIDGET_DEFINITION, { spec: definition({ version: { served: false } }).spec });
    expect(() => catalog.preferred(ID)).toThrow(expect.objectContaining({ code: 404 }));
    expect(catalog.stored(ID)?.type.kind).toBe("Widget");
    expect(catalog.types).not.toContain(kind.type);
  });

  test("does not serve a resource under another split of its id", async () => {
    const { admin, create } = await testEngine();
    await create(definition({ group: "a.example.com" }));
    expect((await admin.get("/apis/a.example.com/v1/widgets")).code).toBe(200);
    expect((await admin.get("/apis/example.com/v1/widgets.a")).code).toBe(404);
  });

  test("leaves a contested name with its holder across a restart", async () => {
    const first = await withWidgets(widget("a"));
    await first.create(definition({ names: { plural: "aardvarks", singular: "aardvark" } }));
    await first.idle();
    await first.admin.patch(WIDGET_DEFINITION, { metadata: { labels: { written: "last" } } });
    await first.stop();
    const { admin } = await testEngine({ journal: first.journal, generated: first.generated, clock: first.clock });
    expect(await names(admin, WIDGETS)).toEqual(["a"]);
    expect((await admin.get("/apis/example.com/v1/aardvarks")).code).toBe(404);
  });
});

describe("built-in resources", () => {
  test.for(["v1", "v2"])(
    "are not served, written or deleted through a definition of their name in %s",
    async (name) => {
      const { admin, create, idle } = await testEngine();
      const roles = `/apis/${RBAC}/v1/roles`;
      const before = await names(admin, roles);
      await create(definition({ group: RBAC, names: { plural: "roles", kind: "Fake" }, version: { name } }));
      const fake = { apiVersion: `${RBAC}/${name}`, kind: "Fake", metadata: { name: "fake" } };
      const { code } = await admin.post(`/apis/${RBAC}/${name}/namespaces/default/roles`, fake);
      expect(code).toBe(name === "v1" ? 400 : 404);
      await admin.delete(`${DEFINITIONS}/roles.${RBAC}`);
      await idle();
      expect(await names(admin, DEFINITIONS)).toEqual([]);
      expect(await names(admin, roles)).toEqual(before);
      expect(before).not.toEqual([]);
    },
  );

  test.for(["serviceaccounts", "serviceaccounts/default"])("survive a refused definition named %s", async (name) => {
    const { admin, store } = await testEngine();
    const { revision } = store;
    expect((await admin.post(DEFINITIONS, { ...definition(), metadata: { name } })).code).toBe(422);
    expect(store.revision).toBe(revision);
  });

  test("share their group with a custom kind, but not their version", async () => {
    const { admin, create } = await testEngine();
    await create(definition({ group: RBAC }));
    await create(definition({ group: RBAC, names: { plural: "toys", kind: "Toy" }, version: { name: "v2" } }));
    expect((await admin.get(`/apis/${RBAC}/v1/widgets`)).code).toBe(404);
    expect((await admin.get(`/apis/${RBAC}/v2/toys`)).code).toBe(200);
    expect((await admin.get(`/apis/${RBAC}`)).body.preferredVersion.version).toBe("v1");
  });
});

describe("deleting a definition", () => {
  test("waits for the finalizers of its objects, and refuses new ones meanwhile", async () => {
    const { admin, idle, logged } = await withWidgets(widget("a"), widget("b", {}, kept));
    await admin.delete(WIDGET_DEFINITION);
    expect((await admin.post(WIDGETS, widget("late"))).code).toBe(403);
    await idle();
    expect(await names(admin, WIDGETS)).toEqual(["b"]);
    await admin.patch(`${WIDGETS}/b`, { metadata: { finalizers: null } });
    await idle();
    expect((await admin.get(WIDGET_DEFINITION)).code).toBe(404);
    expect(logged.filter(({ level }) => level !== "info")).toEqual([]);
  });

  test("removes objects of which no version is served", async () => {
    const { admin, idle, store } = await withWidgets(widget("a"));
    await admin.patch(WIDGET_DEFINITION, { spec: definition({ version: { served: false } }).spec });
    await admin.delete(WIDGET_DEFINITION);
    await idle();
    expect([...store.list(ID)]).toEqual([]);
    expect((await admin.get(WIDGET_DEFINITION)).code).toBe(404);
  });

  test.for([true, false])("by force leaves nothing to its successor (controllers running: %s)", async (running) => {
    const { admin, create, idle, controllers, store } = await withWidgets(widget("a", {}, kept));
    if (!running) await controllers.stop();
    await admin.delete(WIDGET_DEFINITION);
    await admin.patch(WIDGET_DEFINITION, { metadata: { finalizers: null } });
    await idle();
    expect(store.has(ID, "default", "a")).toBe(!running);
    await create(definition());
    expect(await names(admin, WIDGETS)).toEqual([]);
  });

  test("refuses an object whose body arrives after the kind was defined anew", async () => {
    const { admin, create, idle } = await withWidgets();
    let deliver = (_) => {};
    const slow = admin.post(WIDGETS, new Promise((resolve) => (deliver = resolve)));
    await admin.delete(WIDGET_DEFINITION);
    await idle();
    await create(definition());
    deliver(widget("late"));
    expect((await slow).code).toBe(404);
    expect(await names(admin, WIDGETS)).toEqual([]);
  });
});

test.runIf(hasSamples)("real definitions are accepted and served", { timeout: 120_000 }, async () => {
  const { admin, idle, logged, registry } = await testEngine();
  const manifests = await readManifests(["argo-cd", "calico", "cert-manager"].map((name) => `${SAMPLES}/${name}`));
  const definitions = manifests.map(({ object }) => object).filter(({ kind }) => kind === "CustomResourceDefinition");
  expect(definitions).not.toEqual([]);
  for (const each of definitions) {
    expect((await admin.post(`${DEFINITIONS}?fieldValidation=Strict`, each)).body.message).toBeUndefined();
    expect(registry.catalog.preferred(each.metadata.name).schema.type).toBe("struct");
  }
  await idle();
  expect(logged.filter(({ level }) => level !== "info")).toEqual([]);
});

test.each([
  [100, 201],
  [101, 422],
])("a definition with %d printer columns gets %d", async (length, code) => {
  const { admin } = await testEngine();
  const additionalPrinterColumns = Array.from({ length }, (_, i) => ({
    name: `c${i}`,
    type: "string",
    jsonPath: ".spec",
  }));
  expect((await admin.post(DEFINITIONS, definition({ version: { additionalPrinterColumns } }))).code).toBe(code);
});
