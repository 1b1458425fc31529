import { expect, test } from "vitest";
import { pod } from "../../parity/lib/objects.mjs";
import { claim, container, limitRange } from "../../parity/scenarios/support/resources.mjs";
import { collectionOf, pathOf, testEngine } from "../../support/engine.ts";

const defaulting = (name, amounts) => limitRange("default", name, { type: "Container", default: amounts });

test("of several ranges the first by name gives the default, until it is deleted", async () => {
  const { admin, create } = await testEngine();
  const limitsOf = async (name) => (await create(pod("default", name))).spec.containers[0].resources.limits;
  const first = await create(defaulting("b", { cpu: "2", memory: "1Gi" }), defaulting("a", { cpu: "1" }));
  expect(await limitsOf("both")).toEqual({ cpu: "1", memory: "1Gi" });
  await admin.delete(pathOf(first));
  expect(await limitsOf("one")).toEqual({ cpu: "2", memory: "1Gi" });
});

test("a claim that is out of bounds cannot be updated, but can be deleted", async () => {
  const { admin, create, idle } = await testEngine();
  const path = pathOf(await create(claim("default", "big", "5Gi")));
  await create(limitRange("default", "r", { type: "PersistentVolumeClaim", max: { storage: "1Gi" } }));
  expect((await admin.patch(path, { metadata: { labels: { a: "b" } } })).code).toBe(403);
  await admin.delete(path);
  await idle();
  expect((await admin.get(path)).code).toBe(404);
});

test("many defaults for many containers are refused before any is added", async () => {
  const { admin, create } = await testEngine();
  await create(defaulting("r", Object.fromEntries(Array.from({ length: 200 }, (_, i) => [`example.test/r${i}`, "1"]))));
  const containers = Array.from({ length: 200 }, (_, index) => container(`c${index}`));
  const { code, body } = await admin.post(collectionOf(pod("default", "p")), pod("default", "p", { containers }));
  expect([code, body.message]).toEqual([403, expect.stringContaining("50000 checks")]);
  await create(pod("default", "p"));
});
