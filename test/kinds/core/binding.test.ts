import { expect, test } from "vitest";
import { object, pod } from "../../parity/lib/objects.mjs";
import { pathOf, testEngine } from "../../support/engine.ts";

const web = pod("default", "web", { volumes: [{ name: "v", secret: { secretName: "s" } }] });
const SECRET = "/api/v1/namespaces/default/secrets/s";

async function withPod(metadata = {}) {
  const engine = await testEngine();
  await engine.idle();
  await engine.create({ ...web, metadata: { ...web.metadata, ...metadata } });
  const bind = (name, annotations = undefined) =>
    engine.admin.post(
      `${pathOf(web)}/binding`,
      object("v1", "Binding", "web", "default", { target: { name }, metadata: { annotations } }),
    );
  return { ...engine, bind };
}

test("of two racing bindings one wins, and only its node reaches the pod's Secret", async () => {
  const { bind, as } = await withPod();
  const nodes = ["node-a", "node-b"];
  const codes = (await Promise.all(nodes.map((node) => bind(node)))).map(({ code }) => code);
  expect(codes.toSorted()).toEqual([201, 409]);
  for (const [index, node] of nodes.entries())
    expect((await as(node).get(SECRET)).code).toBe(codes[index] === 201 ? 404 : 403);
});

test("a binding cannot make a mirror pod, add a malformed annotation or name a malformed node", async () => {
  const { bind } = await withPod();
  expect((await bind("node-a", { "kubernetes.io/config.mirror": "" })).code).toBe(422);
  expect((await bind("node-a", { "a b": "" })).code).toBe(422);
  expect((await bind("Node A")).code).toBe(422);
  expect((await bind("node-a", { a: "b" })).code).toBe(201);
});

test("a pod that is being deleted is not bound", async () => {
  const { bind, admin } = await withPod({ finalizers: ["example.com/keep"] });
  await admin.delete(pathOf(web));
  expect((await bind("node-a")).code).toBe(409);
});
