import { createRemoteJWKSet, customFetch, decodeProtectedHeader, jwtVerify } from "jose";
import { expect, test, vi } from "vitest";
import { DAY, HOUR, MINUTE, SECOND } from "../../../src/base/clock.ts";
import { generateKey } from "../../../src/pki/issue.ts";
import { Client } from "../../parity/lib/client.mjs";
import { folderWith } from "../../support/folder.ts";
import { runningServer } from "../../support/running.ts";

const DOCUMENT = "/.well-known/openid-configuration";
const SECRETS = "/api/v1/namespaces/default/secrets";
const kidOf = (token) => decodeProtectedHeader(token).kid;

async function legacyToken(server) {
  const metadata = { name: "old", annotations: { "kubernetes.io/service-account.name": "default" } };
  await server.admin.post(SECRETS, { metadata, type: "kubernetes.io/service-account-token" });
  await server.idle();
  return atob((await server.admin.get(`${SECRETS}/old`)).body.data.token);
}

test("jose verifies a token from the discovery document alone, before and after a rotation", async () => {
  const server = await runningServer();
  const headers = { authorization: `Bearer ${await server.issue()}` };
  const read = async (url) => {
    const { origin, pathname } = new URL(url);
    expect(origin).toBe(server.url);
    return (await new Client(origin, { ca: server.file("ca.crt") }).with(headers).get(pathname)).body;
  };
  const { issuer, jwks_uri, id_token_signing_alg_values_supported: algorithms } = await read(server.url + DOCUMENT);
  const fetching = { cooldownDuration: 0, [customFetch]: async (url) => Response.json(await read(url)) };
  const keys = createRemoteJWKSet(new URL(jwks_uri), fetching);
  const checks = { issuer, algorithms, audience: "vault", currentDate: new Date(server.clock.now()) };
  const subjectOf = async (token) => (await jwtVerify(token, keys, checks)).payload.sub;

  const before = await server.issue({ audiences: ["vault"] });
  expect(await subjectOf(before)).toBe("system:serviceaccount:default:default");
  await server.rotate();
  const after = await server.issue({ audiences: ["vault"] });
  expect(kidOf(after)).not.toBe(kidOf(before));
  for (const token of [after, before]) expect(await subjectOf(token)).toBe("system:serviceaccount:default:default");
});

test("the JWKS answers a request for plain JSON, and holds no private part", async () => {
  const { admin } = await runningServer();
  const { body } = await admin.send("GET", "/openid/v1/jwks", undefined, { accept: "application/json" });
  expect(Object.keys(body.keys[0]).sort()).toEqual(["alg", "crv", "kid", "kty", "use", "x", "y"]);
});

test.each(["plain", "http://issuer.test", "https://issuer.test?a=b"])("the issuer %s has no discovery", async (url) => {
  const { admin } = await runningServer({ options: { serviceAccountIssuer: [url] } });
  expect((await admin.get(DOCUMENT)).code).toBe(404);
});

test("over days of rotations and restarts, each key verifies for as long as its tokens and no longer", async () => {
  let server = await runningServer();
  const tokens = [];
  for (let day = 0; day < 6; day++) {
    tokens.push(await server.issue({ expirationSeconds: (2.5 * DAY) / SECOND }));
    if (day % 2 === 1) server = await server.stop().then(() => runningServer(server));
    await server.rotate();
    await server.pass(DAY);
    const living = tokens.slice(-2).reverse();
    for (const token of living) expect(await server.accepts(token)).toBe(true);
    expect((await server.keyIds()).slice(1)).toEqual(living.map(kidOf));
  }
});

test("a key outlasts an extended token's real expiry by the leeway, and keeps no private half", async () => {
  const server = await runningServer();
  const spec = { containers: [{ name: "app", image: "app" }] };
  await server.admin.post("/api/v1/namespaces/default/pods", { metadata: { name: "app" }, spec });
  const token = await server.issue({ expirationSeconds: 3607, boundObjectRef: { kind: "Pod", name: "app" } });
  const { key } = JSON.parse(server.file("service-account-keys.json")).signing;
  await server.rotate();
  expect(server.file("service-account-keys.json")).not.toContain(key.split("\n")[1]);
  await server.pass(365 * DAY + MINUTE);
  expect(await server.accepts(token)).toBe(true);
  await server.pass(MINUTE);
  // The year has also made certificates due, which are renewed first.
  await vi.waitFor(async () => expect(await server.keyIds()).not.toContain(kidOf(token)), 10_000);
});

test.each([
  [true, 1],
  [false, 2],
])(
  "a legacy token keeps its key; with look-up %s, deleting its Secret leaves %i",
  async (serviceAccountLookup, left) => {
    const options = { serviceAccountLookup };
    let server = await runningServer({ options });
    const token = await legacyToken(server);
    await server.rotate();
    await server.pass(30 * DAY);
    server = await server.stop().then(() => runningServer({ ...server, options }));
    expect(await server.accepts(token)).toBe(true);
    await server.admin.post(SECRETS, { metadata: { name: "copy" }, data: { token: btoa(token) } });
    await server.admin.delete(`${SECRETS}/old`);
    await server.pass(MINUTE);
    expect(await server.keyIds()).toHaveLength(left);
  },
);

test("no request is refused while keys rotate", async () => {
  const server = await runningServer();
  const tokens = [];
  const work = async (worker) => {
    for (let round = 0; round < 20; round++) {
      if (round % 8 === worker) expect((await server.rotate()).code).toBe(201);
      const token = await server.issue({ expirationSeconds: 600 + round * 1000 });
      expect(await server.accepts(token)).toBe(true);
      tokens.push(token);
    }
  };
  await Promise.all([0, 1, 2, 3, 4, 5].map(work));
  await server.pass(10 * MINUTE);
  expect(new Set(tokens.map(kidOf)).size).toBeGreaterThan(5);
  expect(await Promise.all(tokens.map(server.accepts))).not.toContain(false);
});

test("dropping the old keys ends remembered signatures and open watches, for good", async () => {
  const server = await runningServer();
  await server.admin.post("/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", {
    metadata: { name: "accounts" },
    roleRef: { kind: "ClusterRole", name: "view" },
    subjects: [{ kind: "Group", name: "system:serviceaccounts" }],
  });
  const first = await server.issue();
  await server.rotate();
  const second = await server.issue();
  expect(await server.accepts(first)).toBe(true);
  const { body: watch } = await server.as(second).open("GET", "/api/v1/pods?watch=1");
  await server.rotate({ dropOld: true });
  expect([await server.accepts(first), await server.accepts(second)]).toEqual([false, false]);
  await server.pass(SECOND);
  await watch.ended;
  await server.stop();
  expect(await (await runningServer(server)).keyIds()).toHaveLength(1);
});

test("a dry run, a review and a caller without the right change nothing", async () => {
  const server = await runningServer();
  const before = await server.keyIds();
  expect((await server.rotate({ dropOld: true }, "?dryRun=All")).code).toBe(201);
  expect((await server.as("alice").post("/apis/kubevouch.io/v1/keyrotations", {})).code).toBe(403);
  const { body } = await server.admin.post("/apis/kubevouch.io/v1/keyreviews", {});
  await server.pass(HOUR);
  expect(body.status.keys).toMatchObject([{ id: before[0], use: "sign", source: "generated" }]);
  expect(await server.keyIds()).toEqual(before);
});

test("a signing key from a file is not rotated, and the refusal says what to do", async () => {
  const serviceAccountSigningKeyFile = `${folderWith({ key: generateKey() })}/key`;
  const { code, body } = await (await runningServer({ options: { serviceAccountSigningKeyFile } })).rotate();
  expect([code, body.message]).toEqual([400, expect.stringContaining("add the new key to")]);
});
