import { expect, test } from "vitest";
import { MINUTE } from "../../../../src/base/clock.ts";
import { pathOf, testEngine } from "../../../support/engine.ts";
import { folderWith } from "../../../support/folder.ts";
import { startServer } from "../../../support/server.ts";
import { configuration, heldWebhook, MAPS, map, on, webhookServer } from "./support.ts";

const VIEW = "/apis/rbac.authorization.k8s.io/v1/clusterroles/view";

async function restarted({ stop, journal, generated, clock }) {
  await stop();
  return testEngine({ journal, generated, clock });
}

test("a server starts and can be repaired while a webhook for everything fails", async () => {
  const before = await testEngine();
  const mock = await webhookServer(() => ({ uid: "wrong" }));
  await before.admin.delete(VIEW);
  const stored = await before.create(configuration("Mutating", mock, on("*/*")));
  const { admin } = await restarted(before);
  expect([(await admin.get(VIEW)).code, mock.calls]).toEqual([200, []]);
  expect((await admin.post(MAPS, map())).code).toBe(500);
  expect((await admin.delete(pathOf(stored))).code).toBe(200);
  expect((await admin.post(MAPS, map())).code).toBe(201);
});

test("a restart does not take a controller past a webhook", async () => {
  const before = await testEngine();
  const verdict = { allowed: false };
  const mock = await webhookServer(() => verdict);
  const guard = configuration("Validating", mock, on("configmaps", { operations: ["DELETE"] }));
  const ownerReferences = [{ apiVersion: "v1", kind: "ConfigMap", name: "gone", uid: "gone" }];
  await before.create(guard, map("a", { ownerReferences }));
  await before.idle();
  expect(mock.heard()[0].userInfo.username).toContain("garbage-collector");
  const { admin, clock, idle } = await restarted(before);
  expect((await admin.get(pathOf(map()))).code).toBe(200);
  verdict.allowed = true;
  await clock.advance(MINUTE);
  await idle();
  expect((await admin.get(pathOf(map()))).code).toBe(404);
});

test("a stop ends a call, and its write is not let through", async () => {
  const { admin, create, stop } = await testEngine();
  const mock = await heldWebhook();
  await create(configuration("Validating", mock, { failurePolicy: "Ignore" }));
  const pending = admin.post(MAPS, map());
  await mock.arrived;
  await stop();
  expect((await pending).code).toBe(503);
});

test("serve -f dials none of the webhooks that it installs", async () => {
  const mock = await webhookServer(() => ({ allowed: false }));
  const [mutating, validating] = ["Mutating", "Validating"].map((type) => configuration(type, mock, on("*/*")));
  const pod = { ...map("a", { namespace: "new" }), kind: "Pod", spec: { containers: [{ name: "a", image: "a" }] } };
  const folder = folderWith({
    "all.json": JSON.stringify({ apiVersion: "v1", kind: "List", items: [mutating, pod, validating] }),
  });
  await startServer(["-f", folder]);
  expect(mock.calls).toEqual([]);
});
