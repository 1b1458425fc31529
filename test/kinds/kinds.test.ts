// What the recorded scenarios `api-kinds`, `api-defaults` and `api-immutability` cannot show.
import { expect, test } from "vitest";
import { secret, serviceAccount } from "../parity/lib/objects.mjs";
import { collectionOf, KINDS, pathOf, smallest } from "../parity/scenarios/support/kinds.mjs";
import { testEngine } from "../support/engine.ts";

async function adminOfShop() {
  const { admin, create, idle } = await testEngine();
  await create({ apiVersion: "v1", kind: "Namespace", metadata: { name: "shop" } });
  await idle();
  return admin;
}

test("writing back what was read changes nothing, and an empty object is no server error", async () => {
  const admin = await adminOfShop();
  for (const kind of KINDS) {
    const item = smallest(kind, "x");
    const { code, body } = await admin.post(collectionOf(item), item);
    expect(code, kind).toBe(201);
    expect((await admin.put(pathOf(item), body)).body.metadata.resourceVersion, kind).toBe(
      body.metadata.resourceVersion,
    );
    expect([201, 422], kind).toContain((await admin.post(collectionOf(item), { metadata: { name: "y" } })).code);
  }
});

test("an account warns when it starts to enforce mountable secrets", async () => {
  const admin = await adminOfShop();
  const account = serviceAccount("shop", "a");
  const metadata = { annotations: { "kubernetes.io/enforce-mountable-secrets": "true" } };
  expect((await admin.post(collectionOf(account), account)).headers.warning).toBeUndefined();
  expect(String((await admin.patch(pathOf(account), { metadata })).headers.warning)).toContain("deprecated");
  expect((await admin.patch(pathOf(account), { metadata })).headers.warning).toBeUndefined();
});

test("a refused Secret's data is not quoted", async () => {
  const admin = await adminOfShop();
  const login = secret("shop", "s", { type: "kubernetes.io/dockercfg", stringData: { ".dockercfg": "hunter2" } });
  const { code, body } = await admin.post(collectionOf(login), login);
  expect(code).toBe(422);
  expect(JSON.stringify(body)).not.toMatch(/hunter2|aHVudGVyMg/);
});

test.for(["{", "[null]", '[{"type":1}]'])("a v1 autoscaler with the metrics %s is refused", async (text) => {
  const admin = await adminOfShop();
  const metadata = { annotations: { "autoscaling.alpha.kubernetes.io/metrics": text } };
  const scaler = smallest("HorizontalPodAutoscaler", "h", { apiVersion: "autoscaling/v1", metadata });
  expect((await admin.post(collectionOf(scaler), scaler)).code).toBe(422);
});

test("a v1 write to an autoscaler's status leaves its metrics alone", async () => {
  const admin = await adminOfShop();
  const scaler = smallest("HorizontalPodAutoscaler", "h");
  const { body: before } = await admin.post(collectionOf(scaler), scaler);
  const metadata = { annotations: { "autoscaling.alpha.kubernetes.io/metrics": '[{"type":"Pods"}]' } };
  await admin.patch(`${pathOf(scaler).replace("/v2/", "/v1/")}/status`, { metadata, status: { desiredReplicas: 2 } });
  const { body: after } = await admin.get(pathOf(scaler));
  expect([after.spec, after.status.desiredReplicas]).toEqual([before.spec, 2]);
});
