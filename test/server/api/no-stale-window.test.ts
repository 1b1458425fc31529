// Access that is taken away during a request must not be acted on.
import { expect, test } from "vitest";
import { binding, configMap, node, pod, role, secret, tokenRequest } from "../../parity/lib/objects.mjs";
import { collectionOf, pathOf, testEngine } from "../../support/engine.ts";

const writer = role("default", "writer", [
  { apiGroups: [""], resources: ["configmaps", "serviceaccounts/token"], verbs: ["create"] },
]);
const grant = binding("default", "writer", writer, [
  { kind: "User", name: "alice" },
  { kind: "ServiceAccount", name: "default" },
]);
const TOKEN = "/api/v1/namespaces/default/serviceaccounts/default/token";
const map = configMap("default", "late");

/** Sends the headers, runs `meanwhile` once the server waits for the body, and only then sends that. */
async function slowly(client, path, body, meanwhile) {
  const slow = new Promise(setImmediate).then(meanwhile).then(() => body);
  return (await client.post(path, slow)).code;
}

test.each([
  ["a create", collectionOf(map), map],
  ["a token request", TOKEN, tokenRequest()],
])("%s whose body arrives after its grant is gone is refused", async (_, path, body) => {
  const { create, as, admin } = await testEngine();
  await create(writer, grant);
  expect(await slowly(as("alice"), `${path}?dryRun=All`, body, () => {})).toBe(201);
  expect(await slowly(as("alice"), path, body, () => admin.delete(pathOf(grant)))).toBe(403);
  expect((await admin.get(pathOf(map))).code).toBe(404);
});

test("a body that arrives after its token's pod is gone is refused", async () => {
  const { create, as, admin } = await testEngine();
  const web = await create(writer, grant, pod("default", "web"));
  const issued = await admin.post(TOKEN, tokenRequest({ boundObjectRef: { kind: "Pod", name: "web" } }));
  expect(await slowly(as(issued.body.status.token), collectionOf(map), map, () => admin.delete(pathOf(web)))).toBe(401);
});

test("a write that is overtaken is admitted again, against what overtook it", async () => {
  const { create, as, admin, registry } = await testEngine();
  const mine = await create(node("node-a"), pod("default", "web", { nodeName: "node-a" }));
  const { validate } = registry.admission;
  registry.admission.validate = async (request) => {
    registry.admission.validate = validate;
    await admin.delete(pathOf(mine), { gracePeriodSeconds: 0 });
    await create(pod("default", "web", { nodeName: "node-b" }));
    return validate(request);
  };
  expect((await as("node-a").delete(pathOf(mine), { gracePeriodSeconds: 0 })).code).toBe(403);
  expect((await admin.get(pathOf(mine))).body.spec.nodeName).toBe("node-b");
});

test("a list that is allowed for one name holds no other, whatever its continue token says", async () => {
  const { create, as } = await testEngine();
  const one = role("default", "one", [
    { apiGroups: [""], resources: ["secrets"], resourceNames: ["b"], verbs: ["list"] },
  ]);
  await create(
    one,
    binding("default", "one", one, [{ kind: "User", name: "alice" }]),
    ["a", "b", "c"].map((name) => secret("default", name)),
  );
  const list = (rest) => as("alice").get(`/api/v1/namespaces/default/secrets?fieldSelector=metadata.name=b${rest}`);
  const { metadata } = (await list("")).body;
  const forged = Buffer.from(`${metadata.resourceVersion}/a/a`).toString("base64url");
  for (const rest of ["", `&continue=${forged}`, "&fieldSelector=metadata.name=c"]) {
    expect((await list(rest)).body.items.map((item) => item.metadata.name)).toEqual(["b"]);
  }
});
