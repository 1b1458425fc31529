import { afterEach, expect, test, vi } from "vitest";
import { parseYaml } from "../../../../src/wire/yaml.ts";
import { configMap, pod } from "../../../parity/lib/objects.mjs";
import { definition, WIDGETS, widget } from "../../../support/definitions.ts";
import { testEngine } from "../../../support/engine.ts";
import { ManualClock } from "../../../support/manual-clock.ts";

const threshold = vi.hoisted(() => ({ heavy: 5000 }));
vi.mock("../../../../src/wire/weight.ts", async (original) => ({
  ...(await original()),
  get HEAVY() {
    return threshold.heavy;
  },
}));
afterEach(() => {
  threshold.heavy = 5000;
});

const CORE = "/api/v1/namespaces/default";
const MAP = `${CORE}/configmaps/a`;
const DEPLOYMENTS = "/apis/apps/v1/namespaces/default/deployments";
const EVENTS = "/apis/events.k8s.io/v1/namespaces/default/events";
const ROLES = "/apis/rbac.authorization.k8s.io/v1/namespaces/default/roles";
const CLAIMS = "/apis/resource.k8s.io/v1/namespaces/default/resourceclaims";

const template = { metadata: { labels: { a: "b" } }, spec: { containers: [{ name: "c", image: "i" }] } };
const deployment = { metadata: { name: "d" }, spec: { selector: { matchLabels: { a: "b" } }, template } };
const applied = (data) => ({ apiVersion: "v1", kind: "ConfigMap", data });
const claim = {
  metadata: { name: "c" },
  spec: { devices: { requests: [{ name: "r", exactly: { deviceClassName: "x", adminAccess: true } }] } },
};
const event = {
  metadata: { name: "e" },
  eventTime: "2026-01-01T00:00:00.000000Z",
  regarding: { namespace: "default" },
  ...{ reportingController: "a.b/c", reportingInstance: "i", action: "a", reason: "r", type: "Normal", note: "n" },
};
const revocation = { metadata: { name: "r" }, spec: { credentialIDs: ["JTI=1"] } };
const scale = { specReplicasPath: ".spec.size", statusReplicasPath: ".status.size" };
const widgets = definition({
  version: { subresources: { status: {}, scale } },
  spec: {
    type: "object",
    properties: { size: { type: "integer", default: 1 }, name: { type: "string", pattern: "^a" } },
    "x-kubernetes-validations": [{ rule: "self.size < 10" }],
  },
});

/** Each request with the code that it must get. */
const STEPS = [
  [201, (c) => c.post(`${CORE}/configmaps`, { ...configMap("default", "a"), unknown: 1 })],
  [409, (c) => c.post(`${CORE}/configmaps`, configMap("default", "a"))],
  [422, (c) => c.post(`${CORE}/configmaps`, { metadata: { name: "B", labels: { "-": "-" } } })],
  [400, (c) => c.post(`${CORE}/configmaps`, "{")],
  [201, (c) => c.post(`${CORE}/configmaps?dryRun=All`, configMap("default", "dry"))],
  [200, (c) => c.patch(MAP, '{"data":{"__proto__":"x","é":null}}')],
  [200, (c) => c.patch(MAP, {})],
  [200, (c) => c.patch(MAP, [{ op: "copy", from: "/data/__proto__", path: "/data/b" }], "json")],
  [422, (c) => c.patch(MAP, [{ op: "copy", from: "/data", path: "/immutable" }], "json")],
  [409, (c) => c.patch(`${MAP}?fieldManager=m`, applied({ b: "y" }), "apply")],
  [200, (c) => c.patch(`${MAP}?fieldManager=m&force=true`, applied({ b: "y" }), "apply")],
  [201, (c) => c.patch(`${MAP}2?fieldManager=m`, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a2}", "apply")],
  [409, (c) => c.put(MAP, { metadata: { name: "a", resourceVersion: "1" } })],
  [200, (c) => c.send("PUT", MAP, { metadata: { name: "a", finalizers: ["a.b/c"] } }, { accept: "application/yaml" })],
  [200, (c) => c.delete(MAP)],
  [200, (c) => c.patch(MAP, { metadata: { finalizers: null } })],
  [404, (c) => c.patch(MAP, {})],
  [201, (c) => c.put(`${ROLES}/r`, { metadata: { name: "r" } })],
  [201, (c) => c.post(`${CORE}/pods`, pod("default", "p", { automountServiceAccountToken: false }))],
  [200, (c) => c.patch(`${CORE}/pods/p/status`, { status: { phase: "Running" } }, "strategic")],
  [201, (c) => c.post(`${CORE}/pods/p/binding`, { metadata: { name: "p" }, target: { name: "n" } })],
  [201, (c) => c.post(`${CORE}/pods/p/eviction`, { metadata: { name: "p" } })],
  [200, (c) => c.delete(`${CORE}/pods/p?gracePeriodSeconds=0`)],
  [201, (c) => c.post(DEPLOYMENTS, deployment)],
  [200, (c) => c.patch(`${DEPLOYMENTS}/d/scale`, { spec: { replicas: 3 } })],
  [200, (c) => c.get(`${DEPLOYMENTS}/d`)],
  [201, (c) => c.post(EVENTS, event)],
  [422, (c) => c.post(CLAIMS, claim)],
  [
    200,
    (c) =>
      c.patch("/api/v1/namespaces/default", {
        metadata: { labels: { "resource.kubernetes.io/admin-access": "true" } },
      }),
  ],
  [201, (c) => c.post(CLAIMS, claim)],
  [201, (c) => c.post("/apis/kubevouch.io/v1/revocations", revocation)],
  [201, (c) => c.post(WIDGETS, widget("w", { pruned: true }))],
  [422, (c) => c.post(WIDGETS, widget("x", { size: 10, name: "b" }))],
  [200, (c) => c.patch(`${WIDGETS}/w/status`, { status: { size: 1 } })],
  [200, (c) => c.patch(`${WIDGETS}/w/scale`, { spec: { replicas: 9 } })],
  [422, (c) => c.patch(`${WIDGETS}/w/scale`, { spec: { replicas: 10 } })],
  [200, (c) => c.delete(`${WIDGETS}/w`)],
];

async function transcript(heavy) {
  const { admin, create, idle, registry } = await testEngine({ clock: new ManualClock(1.8e12) });
  await create(widgets);
  await idle();
  const run = vi.spyOn(registry.workers, "run");
  threshold.heavy = heavy;
  const answers = [];
  for (const [, step] of STEPS) {
    const { code, headers, body } = await step(admin);
    const text = JSON.stringify(typeof body === "string" ? parseYaml(body).value : body).replace(
      /[\da-f-]{36}/g,
      "UID",
    );
    answers.push({ code, warnings: headers.warning, body: JSON.parse(text) });
    await idle();
  }
  return { answers, jobs: run.mock.calls.length };
}

test("every kind of write gets the same answer from a worker thread as from the main one", async () => {
  const here = await transcript(5000);
  const there = await transcript(0);
  expect(here.answers.map(({ code }) => code)).toEqual(STEPS.map(([code]) => code));
  expect(there.answers).toEqual(here.answers);
  expect(here.jobs).toBe(0);
  expect(there.jobs).toBeGreaterThan(2 * STEPS.length);
}, 120_000);
