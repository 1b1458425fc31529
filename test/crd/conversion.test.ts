// What the conversion scenarios cannot show: waits, failures over time, worker threads, controllers and restarts.
import { afterAll, expect, test, vi } from "vitest";
import { applyManifests } from "../../src/server/setup/apply-manifests.ts";
import { binding, namespace, object, role } from "../parity/lib/objects.mjs";
import { Workspace } from "../parity/lib/workspace.mjs";
import { webhooks } from "../parity/scenarios/support/access.mjs";
import { CRDS, convertedReview, gadget, gadgetDefinition, gadgets } from "../parity/scenarios/support/conversion.mjs";
import { pathOf, testEngine } from "../support/engine.ts";
import { brief, watching } from "../support/watch.ts";
import { ADMIN, call, started } from "../testing/support.ts";

const [V1, V2] = [gadgets("v1"), gadgets("v2")];
const DEFINITION = `${CRDS}/gadgets.example.com`;
const space = new Workspace();
afterAll(() => space.remove());

const failing = ({ apiVersion, kind, request: { uid } }) => ({
  apiVersion,
  kind,
  response: { uid, result: { status: "Failure", message: "cannot convert" } },
});

/** `hook.answer` can be replaced. */
async function serving(settings = {}) {
  const hook = { answer: convertedReview as (review) => unknown };
  const { url, calls } = await space.mock((review) => hook.answer(review));
  const engine = await testEngine(settings);
  await engine.create(gadgetDefinition({ url, caBundle: space.caBundle }));
  return { ...engine, hook, calls };
}

test.for([
  ["get", (client) => client.get(`${V2}/a`)],
  ["list", (client) => client.get(V2)],
  ["patch", (client) => client.patch(`${V2}/a`, { spec: { replicas: 2 } })],
  ["delete", (client) => client.delete(`${V2}/a`)],
] as const)("a %s is refused if its access ends while the webhook is asked", async ([, request]) => {
  const { admin, as, create, hook } = await serving();
  const user = role("default", "user", [{ apiGroups: ["example.com"], resources: ["gadgets"], verbs: ["*"] }]);
  const grant = binding("default", "user", user, [{ kind: "User", name: "alice" }]);
  await create(user, grant, gadget("v1", "a", { size: 1 }));
  hook.answer = (review) => admin.delete(pathOf(grant)).then(() => convertedReview(review));
  expect((await request(as("alice"))).code).toBe(403);
  expect((await admin.get(`${V1}/a`)).body.spec.size).toBe(1);
});

test("a list and a watch say that the webhook failed, and leave nothing out", async () => {
  const { admin, create, hook } = await serving();
  await create(gadget("v1", "a", {}), gadget("v1", "b", {}));
  hook.answer = (review) => (review.request.objects[0].metadata.name === "b" ? failing : convertedReview)(review);
  const { code, body } = await admin.get(V2);
  expect([code, body.message]).toEqual([500, expect.stringContaining("cannot convert")]);
  expect(brief(await (await watching(admin, `${V2}?watch=true`)).done).at(-1)).toBe("ERROR 500");
  expect((await admin.get(V1)).body.items).toHaveLength(2);
});

test("a webhook that does not answer fails the write after 30 seconds", async () => {
  const { admin, clock, hook } = await serving();
  hook.answer = () => new Promise(() => clock.advance(30_000));
  expect((await admin.post(V2, gadget("v2", "a", {}))).body.message).toContain("no full answer came in 30000 ms");
  expect((await admin.get(`${V1}/a`)).code).toBe(404);
});

test("watchers share one call for a change, and a create makes two", async () => {
  const { admin, create, calls } = await serving();
  const watches = await Promise.all([1, 2, 3].map(() => watching(admin, `${V2}?watch=true`)));
  await create(gadget("v1", "a", { size: 1 }));
  for (const watch of watches) expect((await watch.close())[0].object.spec.replicas).toBe(1);
  expect(calls.splice(0)).toHaveLength(1);
  await create(gadget("v2", "b", {}));
  expect(calls.map(({ request }) => request.desiredAPIVersion)).toEqual(["example.com/v1", "example.com/v2"]);
});

test("selectors and metadata see the labels that the webhook gives", async () => {
  const { admin, as, create, hook } = await serving();
  await create(gadget("v1", "a", {}, { labels: { in: "v1" } }));
  hook.answer = (review) => {
    review.request.objects[0].metadata.labels = { in: "v2" };
    return convertedReview(review);
  };
  const count = async (label) => (await admin.get(`${V2}?labelSelector=in%3D${label}`)).body.items.length;
  expect([await count("v1"), await count("v2")]).toEqual([0, 1]);
  const metadata = as("admin", { accept: "application/json;as=PartialObjectMetadata;v=v1;g=meta.k8s.io" });
  expect((await metadata.get(`${V2}/a`)).body.metadata.labels).toEqual({ in: "v2" });
});

test("a heavy object is converted for the worker threads too", async () => {
  const { admin } = await serving();
  const marks = Array.from({ length: 12_000 }, (_, index) => `a-rather-long-mark-${index}`);
  expect((await admin.patch(`${V2}/a?fieldManager=ann`, gadget("v2", "a", { marks, replicas: 1 }), "apply")).code).toBe(
    201,
  );
  expect((await admin.patch(`${V1}/a?fieldManager=ben`, gadget("v1", "a", { size: 2 }), "apply")).code).toBe(409);
  expect((await admin.patch(`${V2}/a/scale`, { spec: { replicas: 3 } })).code).toBe(200);
  expect((await admin.get(`${V1}/a`)).body.spec).toEqual({ tags: marks, size: 3, mode: "plain" });
  expect((await admin.get(V2)).body.items[0].spec).toEqual({ marks, replicas: 3, mode: "plain" });
});

test("without the webhook, the stored version is written, and its other managers are kept", async () => {
  const { admin, hook } = await serving();
  await admin.post(`${V2}?fieldManager=ann`, gadget("v2", "a", { replicas: 1 }));
  hook.answer = failing;
  const { code, body } = await admin.patch(`${V1}/a?fieldManager=ben`, { spec: { host: "h" } });
  expect([code, body.metadata.managedFields.map(({ manager }) => manager)]).toEqual([200, ["ann", "ben"]]);
  // An apply could not tell whose fields it takes.
  expect((await admin.patch(`${V1}/a?fieldManager=cat`, gadget("v1", "a", { size: 2 }), "apply")).code).toBe(500);
});

test("controllers collect, orphan and delete without the webhook", async () => {
  const { admin, create, idle, calls, store } = await serving();
  const owned = (name, { metadata: { name: owner, uid } }) =>
    gadget("v2", name, {}, { ownerReferences: [{ apiVersion: "example.com/v2", kind: "Gadget", name: owner, uid }] });
  await create(
    owned("collected", await create(gadget("v2", "a", {}))),
    owned("orphan", await create(gadget("v2", "b", {}))),
  );
  await create(namespace("shop"), gadget("v2", "c", {}, { namespace: "shop" }));
  calls.length = 0;
  await admin.delete(`${V1}/a`);
  await admin.delete(`${V1}/b`, { propagationPolicy: "Orphan" });
  await admin.delete("/api/v1/namespaces/shop");
  await idle();
  expect([...store.keysOf("gadgets.example.com")]).toHaveLength(1);
  expect((await admin.get(`${V1}/orphan`)).body.metadata.ownerReferences).toBeUndefined();
  await admin.delete(DEFINITION);
  await idle();
  expect([(await admin.get(DEFINITION)).code, calls]).toEqual([404, []]);
});

test("controllers delete what an earlier storage version holds, though the webhook is gone", async () => {
  const { admin, create, idle, hook } = await serving();
  await create(gadget("v1", "a", {}));
  await admin.patch(DEFINITION, { spec: { versions: gadgetDefinition({}, { storage: "v2" }).spec.versions } });
  hook.answer = failing;
  await admin.delete(DEFINITION);
  await idle();
  expect((await admin.get(DEFINITION)).code).toBe(404);
});

test("admission's refusal comes before the failure to convert what it refuses", async () => {
  const { admin, create, hook } = await serving();
  const { url } = await space.mock(({ apiVersion, kind, request: { uid } }) => ({
    apiVersion,
    kind,
    response: { uid, allowed: false },
  }));
  const rules = [{ apiGroups: ["example.com"], apiVersions: ["v2"], resources: ["gadgets"], operations: ["*"] }];
  await create(webhooks("Validating", "v", { url, caBundle: space.caBundle }, { name: "check", rules }));
  hook.answer = failing;
  expect((await admin.post(V2, gadget("v2", "a", {}))).code).toBe(400);
});

test("a policy sees the object and its parameter in the versions that it names", async () => {
  const { admin, create } = await serving();
  const admission = (kind, spec) => object("admissionregistration.k8s.io/v1", kind, "limit", undefined, { spec });
  const resourceRules = [
    { apiGroups: ["example.com"], apiVersions: ["v2"], resources: ["gadgets"], operations: ["CREATE"] },
  ];
  await create(
    gadget("v1", "limit", { size: 3 }),
    admission("ValidatingAdmissionPolicy", {
      paramKind: { apiVersion: "example.com/v2", kind: "Gadget" },
      matchConstraints: { resourceRules },
      validations: [{ expression: "object.spec.replicas <= params.spec.replicas" }],
    }),
    admission("ValidatingAdmissionPolicyBinding", {
      policyName: "limit",
      paramRef: { name: "limit", parameterNotFoundAction: "Deny" },
      validationActions: ["Deny"],
    }),
  );
  const code = async (size) => (await admin.post(`${V1}?dryRun=All`, gadget("v1", "a", { size }))).code;
  expect([await code(3), await code(4)]).toEqual([201, 422]);
});

test("a manifest that needs the webhook does not stop the start", async () => {
  const { create, hook, ...engine } = await serving();
  await create(gadget("v1", "a", {}));
  hook.answer = failing;
  const log = { error: vi.fn() };
  await applyManifests(engine, [{ object: gadget("v2", "a", { replicas: 2 }), file: "a.yaml", line: 1 }], log);
  expect(log.error.mock.calls).toMatchObject([[expect.any(String), { file: "a.yaml" }]]);
});

test("a test server stores its manifests as they are, and calls a webhook only where it is placed", async () => {
  const manifests = [
    gadgetDefinition({ service: { namespace: "shop", name: "hook" } }),
    gadget("v2", "a", { replicas: 2 }),
  ];
  const read = async (webhooks, path) => {
    const server = await started({ manifests, webhooks });
    return (await call(server, await server.credentials(ADMIN), "GET", `${path}/a`)).body;
  };
  const { url } = await space.mock(convertedReview);
  const placed = { "shop/hook": { port: Number(new URL(url).port), ca: String(space.ca) } };
  expect((await read(placed, V1)).spec.size).toBe(2);
  expect((await read(undefined, V2)).spec.replicas).toBe(2);
  expect((await read(undefined, V1)).message).toContain('webhooks: { "shop/hook": PORT }');
});
