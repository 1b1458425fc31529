import { expect, test } from "vitest";
import { namespace, pod } from "../parity/lib/objects.mjs";
import { claim } from "../parity/scenarios/support/resources.mjs";
import { pathOf, testEngine } from "../support/engine.ts";

const using = (ns, name, volume, metadata = {}) =>
  pod(ns, name, { nodeName: "node-a", volumes: [{ name: "data", ...volume }] }, metadata);
const DATA = { persistentVolumeClaim: { claimName: "data" } };

async function protectingEngine() {
  const engine = await testEngine();
  const remove = (stored) => engine.admin.delete(`${pathOf(stored)}?gracePeriodSeconds=0`);
  const exists = (stored) => engine.idle().then(async () => (await engine.admin.get(pathOf(stored))).code === 200);
  return { ...engine, remove, exists };
}

test("a claim stays until the last pod of its own namespace that uses it is gone", async () => {
  const { create, remove, exists } = await protectingEngine();
  const [first, second] = [using("default", "a", DATA), using("default", "b", DATA)];
  const data = await create(first, second, using("kube-public", "elsewhere", DATA), claim("default", "data"));
  await remove(data);
  await remove(first);
  expect(await exists(data)).toBe(true);
  await remove(second);
  expect(await exists(data)).toBe(false);
});

test("a pod that has shut down lets go of its ephemeral claim, even while a finalizer keeps the pod", async () => {
  const { create, remove, exists } = await protectingEngine();
  const ephemeral = { volumeClaimTemplate: { spec: claim("default", "").spec } };
  const user = await create(using("default", "a", { ephemeral }, { finalizers: ["example.test/hold"] }));
  const owner = { apiVersion: "v1", kind: "Pod", name: "a", uid: user.metadata.uid, controller: true };
  const data = await create(claim("default", "a-data", "1Gi", {}, { ownerReferences: [owner] }));
  await remove(data);
  expect(await exists(data)).toBe(true);
  await remove(user);
  expect([await exists(data), await exists(user)]).toEqual([false, true]);
});

test("a namespace with a claim finishes deleting", async () => {
  const { admin, create, exists } = await protectingEngine();
  await create(namespace("shop"), claim("shop", "data"));
  await admin.delete(pathOf(namespace("shop")));
  expect(await exists(namespace("shop"))).toBe(false);
});
