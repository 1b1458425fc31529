import { describe, expect, test } from "vitest";
import { SECOND } from "../../../src/base/clock.ts";
import { binding, configMap, namespace, pod, role, secret } from "../../parity/lib/objects.mjs";
import { pathOf } from "../../support/engine.ts";
import { cluster, KEEP, WIDGETS, widget } from "../support.ts";

const shop = namespace("shop");
const reader = role(null, "reader", [{ apiGroups: [""], resources: ["secrets"], verbs: ["list"] }]);
const grant = binding("shop", "grant", reader, [{ kind: "User", name: "alice" }]);
const held = configMap("shop", "held", { metadata: { finalizers: [KEEP] } });
const NO_LIFECYCLE = { disableAdmissionPlugins: ["NamespaceLifecycle"] };
const problems = ({ status }) =>
  Object.fromEntries(status.conditions.filter((each) => each.status === "True").map((c) => [c.reason, c.message]));

test("pods go first, then the rest, then the namespace, and its neighbour is left alone", async () => {
  const { create, remove, exist, logged } = await cluster();
  const running = pod("shop", "running", { nodeName: "node-a" });
  const rest = [secret("shop", "s"), widget("shop", "w"), grant];
  await create(WIDGETS, shop, namespace("shop-2"), secret("shop-2", "s"), running, rest);
  await remove(shop);
  expect(await exist(shop, running, ...rest)).toEqual([true, true, true, true, true]);
  await remove(running, { gracePeriodSeconds: 0 });
  expect(await exist(shop, ...rest, secret("shop-2", "s"))).toEqual([false, false, false, false, true]);
  expect(logged.filter(({ level }) => level !== "info")).toEqual([]);
});

test("the conditions name what is left, and a restart takes up the work", async () => {
  const first = await cluster();
  await first.create(shop, held);
  await first.controllers.stop();
  await first.remove(shop);
  const { read, change, exist } = await first.restart();
  expect(problems(await read(shop))).toEqual({
    SomeResourcesRemain: "Objects are left: configmaps (1)",
    SomeFinalizersRemain: `Finalizers are left: ${KEEP} (1)`,
  });
  await change(held, { finalizers: null });
  expect(await exist(shop)).toEqual([false]);
});

test("a refused delete is reported, shelters nothing else, and is tried again", async () => {
  const { create, remove, read, exist, registry, clock } = await cluster();
  await create(shop, secret("shop", "s"), grant);
  const { validate } = registry.admission;
  registry.admission.validate = (request) => {
    if (request.resource === "secrets") throw new Error("not now");
    return validate(request);
  };
  await remove(shop);
  expect(problems(await read(shop)).ContentDeletionFailed).toContain("not now");
  expect(await exist(grant)).toEqual([false]);
  registry.admission.validate = validate;
  clock.advance(SECOND);
  expect(await exist(shop)).toEqual([false]);
});

test("only its own finalizer is removed", async () => {
  const { create, remove, read } = await cluster();
  await create({ ...shop, spec: { finalizers: [KEEP] } });
  await remove(shop);
  expect((await read(shop)).spec.finalizers).toEqual([KEEP]);
});

test("kube-node-lease is made again after its delete", async () => {
  const { remove, read } = await cluster();
  const old = await remove(namespace("kube-node-lease"));
  const { metadata, status } = await read(old);
  expect([status.phase, metadata.uid === old.metadata.uid]).toEqual(["Active", false]);
});

describe("a later namespace of the same name", () => {
  const aliceLists = async ({ as }) => (await as("alice").get("/api/v1/namespaces/shop/secrets")).code;

  test("does not inherit a binding that was admitted just before the end", async () => {
    const engine = await cluster();
    const { create, remove, exist, registry } = engine;
    await create(reader, shop);
    const { validate } = registry.admission;
    registry.admission.validate = async (request) => {
      await validate(request);
      if (request.name === "grant" && request.operation === "CREATE") await remove(shop);
    };
    await create({ ...grant, metadata: { ...grant.metadata, finalizers: [KEEP] } });
    expect(await exist(shop, grant)).toEqual([false, false]);
    await create(shop);
    expect(await aliceLists(engine)).toBe(403);
  });

  test("does not inherit what a forced finalize left, and keeps its own objects", async () => {
    const { create, remove, exist, admin } = await cluster();
    await create(shop, held);
    await remove(shop);
    await admin.put(`${pathOf(shop)}/finalize`, { ...shop, spec: { finalizers: [] } });
    await create(shop, held);
    expect(await exist(shop, held)).toEqual([true, true]);
  });

  test("starts empty, though neither a start nor a dry run removes what lacks a namespace", async () => {
    const first = await cluster({ options: NO_LIFECYCLE });
    await first.create(reader, grant);
    const engine = await first.restart();
    await engine.admin.post("/api/v1/namespaces?dryRun=All", shop);
    expect(await engine.exist(grant)).toEqual([true]);
    expect(engine.logged).toContainEqual(expect.objectContaining({ level: "warn", namespace: "shop" }));
    await engine.create(shop);
    expect(await aliceLists(engine)).toBe(403);
  });

  test("takes in earlier objects where NamespaceLifecycle is disabled, and still ends", async () => {
    const { create, remove, exist } = await cluster({ options: NO_LIFECYCLE });
    await create(grant, shop);
    expect(await exist(grant)).toEqual([true]);
    await remove(shop);
    expect(await exist(shop, grant)).toEqual([false, false]);
  });
});
