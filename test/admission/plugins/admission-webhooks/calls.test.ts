import { expect, test } from "vitest";
import { SECOND } from "../../../../src/base/clock.ts";
import { mockServer } from "../../../outbound/support.ts";
import { pathOf, testEngine } from "../../../support/engine.ts";
import { configuration, heldWebhook, MAPS, map, on, webhookServer } from "./support.ts";

test("a configuration counts with its write and ends with its deletion", async () => {
  const { admin, create } = await testEngine();
  const stored = await create(configuration("Validating", await webhookServer(() => ({ allowed: false }))));
  const first = await Promise.all(["a", "b", "c"].map((name) => admin.post(MAPS, map(name))));
  expect(first.map(({ code }) => code)).toEqual([400, 400, 400]);
  await admin.delete(pathOf(stored));
  expect((await admin.post(MAPS, map())).code).toBe(201);
});

test.each([
  ["Fail", 500],
  ["Ignore", 201],
])("a webhook that hangs under %s holds up only its own write, until its timeout", async (failurePolicy, code) => {
  const { admin, create, clock } = await testEngine();
  const mock = await heldWebhook();
  await create(configuration("Validating", mock, { failurePolicy, timeoutSeconds: 3 }));
  const pending = admin.post(MAPS, map());
  await mock.arrived;
  expect((await admin.post("/api/v1/namespaces/default/secrets", { metadata: { name: "a" } })).code).toBe(201);
  await clock.advance(3 * SECOND);
  expect((await pending).code).toBe(code);
});

test.each([
  ["allowed as text", { allowed: "true" }],
  ["another uid", { uid: "other" }],
  ["warnings that are no list", { warnings: "a" }],
  ["a patch that is not base64", { patchType: "JSONPatch", patch: "[]" }],
  ["more than any reply needs", { padding: "x".repeat(13 * 2 ** 20) }],
])("a reply with %s is a failed call", async (_, fields) => {
  const { admin, create } = await testEngine();
  await create(configuration("Mutating", await webhookServer(() => fields)));
  const { code, body } = await admin.post(MAPS, map());
  expect([code, body.message]).toEqual([500, expect.stringContaining('failed calling webhook "hook-0.example.com"')]);
});

test.each([207, 302, 403])("the body of an answer with code %i is neither believed nor passed on", async (status) => {
  const { admin, create } = await testEngine();
  const mock = await mockServer(() => [status, { kind: "Status", message: "private", response: { allowed: true } }]);
  await create(configuration("Validating", mock, { admissionReviewVersions: ["v1beta1"] }));
  const { code, body } = await admin.post(MAPS, map());
  expect([code, body.message]).toEqual([500, expect.stringMatching(new RegExp(`code ${status}$`))]);
});

test("a refusal keeps its causes, and gets a code that HTTP has", async () => {
  const { admin, create } = await testEngine();
  const status = { code: 1000, message: "no", details: { causes: [{ field: "data", message: "why" }] } };
  await create(configuration("Validating", await webhookServer(() => ({ allowed: false, status }))));
  expect((await admin.post(MAPS, map())).body).toMatchObject({
    code: 500,
    message: 'admission webhook "hook-0.example.com" denied the request: no',
    details: status.details,
  });
});

test.each([
  [
    "/apis/authorization.k8s.io/v1/subjectaccessreviews",
    { user: "bob", nonResourceAttributes: { verb: "get", path: "/" } },
  ],
  ["/apis/authentication.k8s.io/v1/tokenreviews", { token: "bob" }],
  ["/api/v1/namespaces/default/serviceaccounts/default/token", {}],
])("%s is not answered to a caller who lost access during the call", async (url, spec) => {
  const { admin, as, create } = await testEngine();
  const mock = await heldWebhook();
  const binding = await create({
    apiVersion: "rbac.authorization.k8s.io/v1",
    kind: "ClusterRoleBinding",
    metadata: { name: "alice" },
    roleRef: { kind: "ClusterRole", name: "cluster-admin" },
    subjects: [{ kind: "User", name: "alice" }],
  });
  await create(configuration("Validating", mock, on("*/*", { operations: ["CREATE"] })));
  const pending = as("alice").post(url, { spec });
  await mock.arrived;
  await admin.delete(pathOf(binding));
  mock.release();
  expect((await pending).code).toBe(403);
  expect((await admin.post(url, { spec })).code).toBe(201);
});

test("a disabled plug-in calls nothing", async () => {
  const { admin, create } = await testEngine({ options: { disableAdmissionPlugins: ["MutatingAdmissionWebhook"] } });
  const mock = await webhookServer();
  await create(configuration("Mutating", mock));
  expect([(await admin.post(MAPS, map())).code, mock.calls]).toEqual([201, []]);
});
