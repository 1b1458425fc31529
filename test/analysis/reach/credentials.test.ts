import { expect, test } from "vitest";
import { object, pod, secret, tokenRequest } from "../../parity/lib/objects.mjs";
import { INVALID_SINCE, mounting, tokenIn, tokenSecret } from "../../support/legacy.ts";
import { ALICE, grant, HELPER, PRIZE, rule, SHOP, scene } from "../../support/reach.ts";

const KEEPER = "ServiceAccount shop/keeper";
const NODES = { kind: "Group", name: "system:nodes" };
const web = (spec = {}) => pod("shop", "web", { nodeName: "node-a", serviceAccountName: "keeper", ...spec });
const keeperSecret = (name, rest = {}) => tokenSecret(name, "keeper", { namespace: "shop", ...rest });
const tokenFor = (audience) => ({
  automountServiceAccountToken: false,
  volumes: [{ name: "t", projected: { sources: [{ serviceAccountToken: { audience, path: "t" } }] } }],
});

test.each([
  ["get", (as) => as.get(`${SHOP}/secrets/db`)],
  ["list", (as) => as.get(`${SHOP}/secrets?fieldSelector=metadata.name%3Ddb`)],
  ["patch", (as) => as.patch(`${SHOP}/secrets/db`, {})],
])("read-secret: %s gives the named Secret and no other", async (verb, read) => {
  const hit = await scene([grant(ALICE, "shop", rule(verb, "secrets", "db"))]);
  expect(hit.claims).toEqual(["read-secret: Secret shop/db"]);
  expect(JSON.stringify((await read(hit.alice)).body)).toContain(btoa("hunter2"));
  const miss = await scene([grant(ALICE, "shop", rule(verb, "secrets", "*"))]);
  expect(miss.claims).toEqual(["read-secret: Secret shop/*"]);
  expect((await read(miss.alice)).code).toBe(403);
});

test("read-secret: deletecollection answers with the Secrets, unless it is limited to names", async () => {
  const read = (as) => as.delete(`${SHOP}/secrets?dryRun=All&fieldSelector=metadata.name%3Ddb`);
  const hit = await scene([grant(ALICE, "shop", rule("deletecollection", "secrets"))]);
  expect(hit.claims).toEqual(["read-secret: every Secret in namespace shop"]);
  expect((await read(hit.alice)).body.items[0].data.password).toBe(btoa("hunter2"));
  const miss = await scene([grant(ALICE, "shop", rule("deletecollection", "secrets", "db"))]);
  expect([miss.claims, (await read(miss.alice)).code]).toEqual([[], 403]);
});

test("read-secret: a node gets those of its own pods and of their volumes", async () => {
  const volume = object("v1", "PersistentVolume", "disk", undefined, {
    spec: {
      capacity: { storage: "1Gi" },
      accessModes: ["ReadWriteOnce"],
      claimRef: { namespace: "shop", name: "data" },
      csi: { driver: "d.example", volumeHandle: "h", nodeStageSecretRef: { namespace: "vault", name: "prize" } },
    },
  });
  const volumes = [...mounting("db").volumes, { name: "data", persistentVolumeClaim: { claimName: "data" } }];
  const objects = [volume, web({ volumes, automountServiceAccountToken: false })];
  const hit = await scene(objects, "node/node-a");
  expect(hit.claims).toEqual(["read-secret: Secret shop/db", "read-secret: Secret vault/prize"]);
  expect([(await hit.kubelet.get(`${SHOP}/secrets/db`)).code, (await hit.kubelet.get(PRIZE)).code]).toEqual([200, 200]);
  const miss = await scene(objects, "node/node-b");
  expect([miss.claims, (await miss.as("node-b").get(PRIZE)).code]).toEqual([[], 403]);
});

test("node-token: only for a pod that asks for one, whatever RBAC grants the node", async () => {
  const hit = await scene([web()], "node/node-a");
  expect(hit.claims).toEqual([`node-token: ${KEEPER}`, "read-secret: Secret vault/prize"]);
  expect(await hit.prizeWith(await hit.podToken("web"))).toBe(200);
  const free = grant(NODES, null, rule("create", "serviceaccounts/token"), rule("create patch", "pods"));
  const miss = await scene([web({ automountServiceAccountToken: false }), free], "node/node-a");
  expect([miss.claims, (await miss.podToken("web")).code]).toEqual([[], 403]);
  expect((await miss.kubelet.post(`${SHOP}/pods`, { ...web(), metadata: { name: "new" } })).code).toBe(403);
});

test("node-token: only for an audience that the API server accepts", async () => {
  const own = "https://kubernetes.default.svc.cluster.local";
  const hit = await scene([web(tokenFor(own))], "node/node-a", [own]);
  expect(hit.claims).toContain(`node-token: ${KEEPER}`);
  expect(await hit.prizeWith(await hit.podToken("web", [own]))).toBe(200);
  const miss = await scene([web(tokenFor("vault"))], "node/node-a", [own]);
  expect([miss.claims, await miss.prizeWith(await miss.podToken("web", ["vault"]))]).toEqual([[], 401]);
});

test("node-token: an audience can be granted", async () => {
  const granted = grant(NODES, null, rule("request-serviceaccounts-token-audience", "*"));
  const hit = await scene([web(tokenFor("vault")), granted], "node/node-a");
  expect(hit.claims).toContain(`node-token: ${KEEPER}`);
  expect(await hit.prizeWith(await hit.podToken("web"))).toBe(200);
});

test("token-request: for the named account alone", async () => {
  const ask = (as) => as.post(`${SHOP}/serviceaccounts/keeper/token`, tokenRequest());
  const hit = await scene([grant(ALICE, "shop", rule("create", "serviceaccounts/token", "keeper"))]);
  expect(hit.claims).toEqual([`token-request: ${KEEPER}`, "read-secret: Secret vault/prize"]);
  expect(await hit.prizeWith(await ask(hit.alice))).toBe(200);
  const miss = await scene([grant(ALICE, "shop", rule("create", "serviceaccounts/token", "helper"))]);
  expect([miss.claims, (await ask(miss.alice)).code]).toEqual([["token-request: ServiceAccount shop/helper"], 403]);
});

test("use-token-secret: unless the token was invalidated", async () => {
  const use = async ({ as, alice }) => (await as(tokenIn((await alice.get(`${SHOP}/secrets/t`)).body)).get(PRIZE)).code;
  const reads = grant(ALICE, "shop", rule("get", "secrets", "t"));
  const hit = await scene([reads, keeperSecret("t")]);
  expect([hit.claims[1], await use(hit)]).toEqual([`use-token-secret: ${KEEPER}`, 200]);
  const miss = await scene([reads, keeperSecret("t", { labels: { [INVALID_SINCE]: "2020-01-01" } })]);
  expect([miss.claims, await use(miss)]).toEqual([["read-secret: Secret shop/t"], 401]);
});

test("write-token-secret: the name that may be read must be free", async () => {
  const rights = grant(ALICE, "shop", rule("create", "secrets"), rule("get", "secrets", "t"));
  const hit = await scene([rights]);
  expect(hit.claims).toContain(`write-token-secret: ${KEEPER}`);
  await hit.alice.post(`${SHOP}/secrets`, keeperSecret("t"));
  await hit.idle();
  expect((await hit.as(tokenIn((await hit.alice.get(`${SHOP}/secrets/t`)).body)).get(PRIZE)).code).toBe(200);
  const miss = await scene([rights, secret("shop", "t")]);
  expect(miss.claims).toEqual(["read-secret: Secret shop/t"]);
  expect((await miss.alice.post(`${SHOP}/secrets`, keeperSecret("t"))).code).toBe(409);
});

test("write-token-secret: an existing one can be turned to another account", async () => {
  const hit = await scene([
    grant(ALICE, "shop", rule("patch", "secrets", "t")),
    tokenSecret("t", "helper", { namespace: "shop" }),
  ]);
  expect(hit.claims).toContain(`write-token-secret: ${KEEPER}`);
  const annotations = { "kubernetes.io/service-account.name": "keeper", "kubernetes.io/service-account.uid": null };
  await hit.alice.patch(`${SHOP}/secrets/t`, { metadata: { annotations }, data: { token: null } });
  await hit.idle();
  expect((await hit.as(tokenIn((await hit.alice.patch(`${SHOP}/secrets/t`, {})).body)).get(PRIZE)).code).toBe(200);
});

test("two identities can share a step: one creates the Secret, and the other reads it", async () => {
  const hit = await scene([
    grant(ALICE, "shop", rule("get", "secrets"), rule("create", "serviceaccounts/token", "helper")),
    grant(HELPER, "shop", rule("create", "secrets")),
  ]);
  expect(hit.steps[hit.claims.indexOf(`write-token-secret: ${KEEPER}`)].after).toEqual([1, 2]);
  const { token } = (await hit.alice.post(`${SHOP}/serviceaccounts/helper/token`, tokenRequest())).body.status;
  await hit.as(token).post(`${SHOP}/secrets`, keeperSecret("t"));
  await hit.idle();
  expect((await hit.as(tokenIn((await hit.alice.get(`${SHOP}/secrets/t`)).body)).get(PRIZE)).code).toBe(200);
});
