import { describe, expect, test } from "vitest";
import { builtInTypeOfKind } from "../../src/model/kinds.ts";
import { pod } from "../parity/lib/objects.mjs";
import { cronJob, inDefault, job, template, workload } from "../parity/scenarios/support/controllers.mjs";
import { pathOf, testEngine } from "../support/engine.ts";

const FINALIZERS = ["example.com/keep"];
const BAD_PORT = { name: "prometheus-metrics", containerPort: 80, protocol: "TCP" };
const GOOD_PORT = { name: "http", containerPort: 81 };
const ports = (...list) => ({ template: { spec: { containers: [{ name: "app", image: "app", ports: list }] } } });

/** Creates a valid object, and then puts a fault into it in the store, as a laxer server would have. */
async function stored(valid, spoil) {
  const engine = await testEngine();
  const created = await engine.create({ ...valid, metadata: { ...valid.metadata, finalizers: FINALIZERS } });
  const { resourceVersion, ...metadata } = created.metadata;
  spoil(created.spec);
  const key = {
    resource: builtInTypeOfKind(valid.apiVersion, valid.kind).id,
    namespace: "default",
    name: metadata.name,
  };
  expect(
    await engine.store.commit(key, Number(resourceVersion), JSON.stringify({ ...created, metadata }), ""),
  ).toBeDefined();
  return { ...engine, path: pathOf(valid), spoilt: { ...valid, spec: created.spec } };
}

const withBadPort = () =>
  stored(workload("Deployment"), (spec) => Object.assign(spec.template.spec.containers[0], { ports: [BAD_PORT] }));

describe("an object that was stored with a fault", () => {
  test.each([
    ["Pod", pod("default", "sample"), (spec) => Object.assign(spec.containers[0], { ports: [BAD_PORT] })],
    ["Deployment", workload("Deployment"), (spec) => Object.assign(spec.strategy, { type: "Recreate" })],
    ["StatefulSet", workload("StatefulSet"), (spec) => Object.assign(spec, { serviceName: "A.b" })],
    [
      "Job",
      job({ manualSelector: true, selector: { matchLabels: { app: "web" } } }),
      (spec) => Object.assign(spec, { backoffLimit: -1 }),
    ],
    ["CronJob", cronJob(), (spec) => Object.assign(spec, { schedule: "0 0 * * * *" })],
    [
      "Ingress",
      inDefault("networking.k8s.io/v1", "Ingress", { rules: [{}] }),
      (spec) => Object.assign(spec, { rules: [{ host: "*" }] }),
    ],
    [
      "PodDisruptionBudget",
      inDefault("policy/v1", "PodDisruptionBudget", {}),
      (spec) => Object.assign(spec, { minAvailable: "x" }),
    ],
  ])("is labelled, finalized and deleted: a %s", async (_, valid, spoil) => {
    const { admin, path, spoilt } = await stored(valid, spoil);
    expect((await admin.patch(path, { metadata: { labels: { a: "b" } } })).code).toBe(200);
    expect((await admin.patch(`${path}/status`, { status: {} })).code).toBe(200);
    expect((await admin.delete(`${path}?propagationPolicy=Background`)).code).toBeLessThan(300);
    expect((await admin.patch(path, { metadata: { finalizers: null } })).code).toBe(200);
    expect((await admin.get(path)).code).toBe(404);
    expect((await admin.post(path.replace(/\/sample$/, ""), spoilt)).code).toBe(422);
  });

  test.each([
    ["a mended fault", ports(GOOD_PORT), 200],
    ["the fault at another index", ports(GOOD_PORT, BAD_PORT), 200],
    ["another wrong value in its place", ports({ ...BAD_PORT, name: "prometheus-metrics-2" }), 422],
    ["a fault elsewhere", { minReadySeconds: -1 }, 422],
    [
      "a forbidden change",
      { selector: { matchLabels: { b: "c" } }, template: { metadata: { labels: { b: "c" } } } },
      422,
    ],
  ])("an update with %s", async (_, spec, code) => {
    const { admin, path } = await withBadPort();
    expect((await admin.patch(path, { spec })).code).toBe(code);
  });

  test("cannot gain the same fault again, and only the new one is reported", async () => {
    const { admin, path } = await withBadPort();
    const containers = ["app", "other"].map((name) => ({ name, image: "app", ports: [BAD_PORT] }));
    const { body } = await admin.patch(path, { spec: { template: template({ containers }) } });
    expect(body.details.causes).toMatchObject([{ field: "spec.template.spec.containers[1].ports[0].name" }]);
  });

  test("is scaled, though not below zero", async () => {
    const { admin, path } = await withBadPort();
    expect((await admin.patch(`${path}/scale`, { spec: { replicas: 3 } })).code).toBe(200);
    expect((await admin.patch(`${path}/scale`, { spec: { replicas: -1 } })).code).toBe(422);
  });
});

test("a subresource that an object does not have stays refused", async () => {
  const { admin, create } = await testEngine();
  const mirror = pod("default", "mirror", { nodeName: "a" }, { annotations: { "kubernetes.io/config.mirror": "" } });
  await create(mirror);
  const spec = { ephemeralContainers: [{ name: "debug", image: "app" }] };
  expect((await admin.patch(`${pathOf(mirror)}/ephemeralcontainers`, { spec })).code).toBe(422);
});

test("a quota's status may have a faulty name of its stored spec, and no other", async () => {
  const quota = inDefault("v1", "ResourceQuota", { hard: { secrets: "1" } });
  const { admin, path } = await stored(quota, (spec) => Object.assign(spec.hard, { junk: "5" }));
  const code = async (name) => (await admin.patch(`${path}/status`, { status: { hard: { [name]: "5" } } })).code;
  expect([await code("junk"), await code("other")]).toEqual([200, 422]);
});
