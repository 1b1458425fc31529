import { describe, expect, test } from "vitest";
import { cluster, KEEP, WIDGETS, widget } from "../controllers/support.ts";
import { binding, configMap, namespace, object, pod, role } from "../parity/lib/objects.mjs";
import { rule, user } from "../parity/scenarios/support/access.mjs";
import { collectionOf, pathOf } from "../support/engine.ts";

const list = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const long = (bytes) => "n".repeat(bytes);
const VIEW = role(null, "view");
const owner = (i, more = {}) => ({ apiVersion: "example.com/v1", kind: "Unknown", name: "o", uid: `u${i}`, ...more });
const withMetadata = (metadata) => configMap("t", "it", { metadata });
const naming = (count, name = "it") =>
  pod("t", name, { nodeName: "node-a", imagePullSecrets: list(count, (i) => ({ name: `s${i}` })) });

/** Each row makes an object of a given size. */
const BOUNDS = [
  ["metadata.labels", 2000, (n) => withMetadata({ labels: Object.fromEntries(list(n, (i) => [`k${i}`, ""])) })],
  ["metadata.finalizers", 1000, (n) => withMetadata({ finalizers: list(n, (i) => `example.com/f${i}`) })],
  ["metadata.ownerReferences", 1000, (n) => withMetadata({ ownerReferences: list(n, owner) })],
  ["metadata.ownerReferences", 1000, (n) => widget("t", "it", { ownerReferences: list(n, owner) })],
  ["metadata.ownerReferences", 2048, (n) => withMetadata({ ownerReferences: [owner(0, { uid: long(n) })] })],
  ["rules", 10_000, (n) => role("t", "it", Array(n).fill(rule("get pods")))],
  ["rules", 100_000, (n) => role("t", "it", [{ ...rule("get pods"), resourceNames: Array(n - 3).fill("a") }])],
  ["rules", 2048, (n) => role("t", "it", [rule(`get pods named ${long(n)}`)])],
  [
    "subjects",
    10_000,
    (n) =>
      binding(
        "t",
        "it",
        VIEW,
        list(n, (i) => user(`u${i}`)),
      ),
  ],
  ["subjects", 2048, (n) => binding("t", "it", VIEW, [user(long(n))])],
  ["secrets", 10_000, (n) => object("v1", "ServiceAccount", "it", "t", { secrets: Array(n).fill({ name: "s" }) })],
  ["secrets", 2048, (n) => object("v1", "ServiceAccount", "it", "t", { secrets: [{ name: long(n) }] })],
];

async function tenant() {
  const engine = await cluster();
  await engine.create(namespace("t"), WIDGETS);
  const { store, registry } = engine;
  /** Stores an object as a release without the bounds did. */
  const plant = async (item) => {
    const { type } = registry.catalog.findVersion(item.apiVersion, item.kind);
    const { namespace, name } = item.metadata;
    const metadata = { uid: crypto.randomUUID(), creationTimestamp: "2026-01-01T00:00:00Z", ...item.metadata };
    await store.commit({ resource: type.id, namespace, name }, 0, { ...item, metadata });
  };
  return { ...engine, plant, post: (item) => engine.admin.post(`${collectionOf(item)}?dryRun=All`, item) };
}

const causesOf = ({ body }) => body.details?.causes?.map(({ field, message }) => [field, message]);
const refusal = (field, limit) => [[field, expect.stringContaining(`the limit is ${limit}`)]];

test.for(BOUNDS)(
  "%s is bounded at %i, and what is stored past that may change but not grow",
  async ([field, limit, make]) => {
    const { admin, post, plant } = await tenant();
    expect((await post(make(limit))).code).toBe(201);
    expect(causesOf(await post(make(limit + 1)))).toEqual(refusal(field, limit));
    await plant(make(limit + 2));
    const path = pathOf(make(limit));
    expect((await admin.patch(path, { metadata: { annotations: { a: "b" } } })).code).toBe(200);
    expect(causesOf(await admin.patch(path, make(limit + 3)))).toEqual(refusal(field, limit));
    expect((await admin.patch(path, make(limit + 1))).code).toBe(200);
  },
);

test("a name is bounded in bytes, and the refusal does not repeat it", async () => {
  const { post } = await tenant();
  expect((await post(binding("t", long(2048), VIEW, []))).code).toBe(201);
  expect(causesOf(await post(binding("t", "é".repeat(1025), VIEW, [])))).toEqual(refusal("metadata.name", 2048));
  expect(JSON.stringify((await post(binding("t", long(2e6), VIEW, []))).body).length).toBeLessThan(2000);
  expect(causesOf(await post(binding("t", "it", role("t", long(2049)), [])))).toEqual(refusal("roleRef.name", 2048));
});

test("a pod is bounded by the objects that it names, however often it names each", async () => {
  const { post } = await tenant();
  // Admission adds the ServiceAccount and the ConfigMap of its token.
  expect((await post(naming(4998))).code).toBe(201);
  expect(causesOf(await post(naming(50_000)))).toEqual(refusal("spec", 5000));
  expect(causesOf(await post(naming(4999)))).toEqual(refusal("spec", 5000));
  expect((await post(pod("t", "it", { imagePullSecrets: Array(6000).fill({ name: "s" }) }))).code).toBe(201);
});

describe("whatever is stored, the server starts and an administrator can delete it", () => {
  test("a pod that names too many Secrets opens them to its node until it is gone", async () => {
    const first = await tenant();
    await first.plant(naming(6000));
    const { as, admin } = await first.restart({ authorizationMode: ["Node", "RBAC"] });
    const read = async (name) => (await as("node-a").get(`/api/v1/namespaces/t/secrets/${name}`)).code;
    expect([await read("s5999"), await read("s6000")]).toEqual([404, 403]);
    await admin.delete(pathOf(naming(1)), { gracePeriodSeconds: 0 });
    expect(await read("s5999")).toBe(403);
  });

  test("2,000 stale owners are collected without a parse of their namesake", async () => {
    const first = await tenant();
    const namesake = await first.create(configMap("t", "o"));
    await first.controllers.stop();
    const stale = list(2000, (i) => owner(i, { apiVersion: "v1", kind: "ConfigMap" }));
    await first.plant(withMetadata({ ownerReferences: stale }));
    const { store, idle, exist } = await first.restart();
    const [get, parsed] = [store.get.bind(store), []];
    store.get = (...key) => parsed.push(key[2]) && get(...key);
    await idle();
    expect(parsed).not.toContain("o");
    expect(await exist(withMetadata({}), namesake)).toEqual([false, true]);
  });

  test.for(["collection", "namespace"])("a finalizer does not keep a name that fits in no URL: %s", async (way) => {
    const { plant, admin, idle, store } = await tenant();
    for (const name of [long(2e6), long(3000)]) {
      const item = binding("t", name, VIEW, [user("alice")]);
      await plant({ ...item, metadata: { ...item.metadata, finalizers: [KEEP] } });
    }
    const reachable = binding("t", long(3000), VIEW, []);
    const left = () =>
      Array.from(store.list("rolebindings.rbac.authorization.k8s.io", "t"), (b) => b.metadata.name.length);
    await idle();
    expect(left()).toEqual([3000, 2e6]);
    await admin.delete(way === "collection" ? collectionOf(reachable) : pathOf(namespace("t")));
    await idle();
    expect(left()).toEqual([3000]);
    expect((await admin.patch(pathOf(reachable), { metadata: { finalizers: null } })).code).toBe(200);
    await idle();
    expect(left()).toEqual([]);
    expect(store.has("namespaces", "", "t")).toBe(way === "collection");
  });
});
