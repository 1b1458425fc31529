import { X509Certificate } from "node:crypto";
import { expect, test } from "vitest";
import { DAY, HOUR, MINUTE, timestamp } from "../../src/base/clock.ts";
import { createAuthority, issueClientCertificate } from "../../src/pki/issue.ts";
import { parseJwt } from "../../src/tokens/jwt.ts";
import { idOf, twinOf } from "../authn/certificate-forms.ts";
import { clientOf, testEngine } from "../support/engine.ts";
import { folderWith } from "../support/folder.ts";
import { ManualClock } from "../support/manual-clock.ts";
import { brief, watching } from "../support/watch.ts";

const ALL = "/apis/kubevouch.io/v1/revocations";
const WEBHOOK = "/webhooks/revocation";
const ID = "authentication.kubernetes.io/credential-id";
const revocation = (spec, name = "r") => ({
  apiVersion: "kubevouch.io/v1",
  kind: "Revocation",
  metadata: { name },
  spec,
});
const codeOf = async (client) => (await client.get("/api")).code;

async function setUp() {
  const clock = new ManualClock();
  const ca = await createAuthority(clock.now());
  const options = { clientCaFile: `${folderWith({ ca: ca.cert })}/ca` };
  const engine = await testEngine({ clock, options });
  const { cert } = await issueClientCertificate(ca, { username: "ann", groups: ["system:masters"] }, HOUR, clock.now());
  return {
    ...engine,
    cert,
    showing: (pem, headers = {}) => clientOf(engine.app, headers, [new X509Certificate(pem)]),
    revoke: async (...args) => (await engine.admin.post(ALL, revocation(...args))).body,
    async token() {
      const path = "/api/v1/namespaces/default/serviceaccounts/default/token";
      const { token } = (await engine.admin.post(path, { spec: { expirationSeconds: 3600 } })).body.status;
      return { token, id: `JTI=${parseJwt(token).payload.jti}`, client: engine.as(token) };
    },
    async remainsAfter(milliseconds) {
      await engine.idle();
      clock.advance(milliseconds);
      await engine.idle();
      return (await engine.admin.get(`${ALL}/r`)).code === 200;
    },
    restart: () => engine.stop().then(() => testEngine({ ...engine, options })),
  };
}

test("one token fails from the next request, in a review and after a restart, until no object lists it", async () => {
  const { token, revoke, admin, restart } = await setUp();
  const [leaked, sibling] = [await token(), await token()];
  expect(await codeOf(leaked.client)).toBe(200);
  for (const name of ["r", "again"]) await revoke({ credentialIDs: [leaked.id] }, name);
  expect([await codeOf(leaked.client), await codeOf(sibling.client)]).toEqual([401, 200]);
  const review = await admin.post("/apis/authentication.k8s.io/v1/tokenreviews", { spec: { token: leaked.token } });
  expect(review.body.status.authenticated).toBeFalsy();
  expect(review.body.status.error).toMatch(/revoked/);
  const next = await restart();
  await next.admin.delete(`${ALL}/r`);
  expect(await codeOf(next.as(leaked.token))).toBe(401);
  await next.admin.delete(`${ALL}/again`);
  expect(await codeOf(next.as(leaked.token))).toBe(200);
});

test.each(["its own", "its twin's"])(
  "%s id stops both forms of a master's certificate, and its watch",
  async (whose) => {
    const { cert, showing, revoke } = await setUp();
    const connections = [showing(cert), showing(twinOf(cert))];
    expect(await Promise.all(connections.map(codeOf))).toEqual([200, 200]);
    const watch = await watching(connections[0], ALL.concat("?watch=1"));
    await revoke({ credentialIDs: [idOf(whose === "its own" ? cert : twinOf(cert))] });
    expect(await Promise.all(connections.map(codeOf))).toEqual([401, 401]);
    expect(brief(await watch.done)).toEqual(["ERROR 401"]);
  },
);

test("beside a revoked certificate, a good token names the caller", async () => {
  const { cert, showing, revoke } = await setUp();
  await revoke({ certificate: cert });
  const both = showing(cert, { authorization: "Bearer alice" });
  const { body } = await both.post("/apis/authentication.k8s.io/v1/selfsubjectreviews", {});
  expect(body.status.userInfo.username).toBe("alice");
});

test("a certificate gives both its ids, and outlasts a stated expiry that is too early", async () => {
  const { cert, revoke, clock, remainsAfter } = await setUp();
  const stored = await revoke({ certificate: cert, expirationTimestamp: timestamp(clock.now() - DAY) });
  expect(stored.spec.credentialIDs).toEqual([idOf(cert), idOf(twinOf(cert))]);
  expect(await remainsAfter(HOUR + 4 * MINUTE)).toBe(true);
  expect(await remainsAfter(2 * MINUTE)).toBe(false);
});

test("a token's stated expiry counts for nothing until the server has seen the real one", async () => {
  const { token, admin, clock, remainsAfter } = await setUp();
  const { id, client } = await token();
  const expirationTimestamp = timestamp(clock.now());
  const status = { confirmed: [{ credentialID: id, expirationTimestamp }] };
  await admin.post(ALL, { ...revocation({ credentialIDs: [id], expirationTimestamp }), status });
  await admin.patch(`${ALL}/r`, { status });
  expect(await remainsAfter(30 * MINUTE)).toBe(true);
  expect(await codeOf(client)).toBe(401);
  expect(await remainsAfter(34 * MINUTE)).toBe(true);
  expect(await remainsAfter(2 * MINUTE)).toBe(false);
  expect(await codeOf(client)).toBe(401);
});

test("a confirmed expiry survives a restart, and a forged token confirms none", async () => {
  const { token, revoke, as, clock, idle, restart } = await setUp();
  const [seen, unseen] = [await token(), await token()];
  const expirationTimestamp = timestamp(clock.now());
  await revoke({ credentialIDs: [seen.id], expirationTimestamp }, "seen");
  await revoke({ credentialIDs: [seen.id, unseen.id], expirationTimestamp }, "half-seen");
  await revoke({ credentialIDs: [seen.id] }, "unstated");
  await codeOf(seen.client);
  await codeOf(as(unseen.token.replace(/[^.]+$/, seen.token.split(".")[2])));
  await idle();
  const next = await restart();
  clock.advance(2 * HOUR);
  await next.idle();
  expect((await next.admin.get(ALL)).body.items.map(({ metadata }) => metadata.name)).toEqual([
    "half-seen",
    "unstated",
  ]);
});

test("what would revoke nothing, store a secret or restore by stealth is refused", async () => {
  const { token, revoke, admin, cert } = await setUp();
  const leaked = await token();
  const ids = ["", "abc", "jti=a", "JTI=a ", "JTI=a\n", `X509SHA256=${"A".repeat(64)}`, `JTI=${leaked.token}`];
  ids.push(`JTI=Bearer ${leaked.token}`, `JTI="${leaked.token}"`);
  const specs = [undefined, { certificate: "x" }, { certificate: cert + (await createAuthority(0)).key }];
  for (const spec of [...specs, ...ids.map((id) => ({ credentialIDs: [id] }))]) {
    const { code, message } = await revoke(spec);
    expect(code, JSON.stringify(spec)).toBe(422);
    expect(message).not.toContain("eyJ");
  }
  await revoke({ credentialIDs: ["JTI=a"] });
  const owner = { apiVersion: "v1", kind: "Node", name: "gone", uid: "1" };
  expect((await admin.patch(`${ALL}/r`, { metadata: { ownerReferences: [owner] } })).code).toBe(422);
  expect((await admin.patch(`${ALL}/r`, { spec: { credentialIDs: ["JTI=b"] } })).code).toBe(422);
  expect((await admin.patch(`${ALL}/r`, { spec: { credentialIDs: ["JTI=a", "JTI=b"] } })).code).toBe(200);
});

test("the kind is under RBAC, has a table, and is safe from a definition of its name", async () => {
  const { as, admin, revoke, create, idle } = await setUp();
  expect((await as("alice").post(ALL, revocation({ credentialIDs: ["JTI=a"] }))).code).toBe(403);
  await revoke({ credentialIDs: ["JTI=a"], reason: "lost" });
  const versions = [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } }];
  const spec = {
    group: "kubevouch.io",
    scope: "Cluster",
    names: { plural: "revocations", kind: "Revocation" },
    versions,
  };
  const metadata = { name: "revocations.kubevouch.io" };
  await create({ apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition", metadata, spec });
  await admin.delete(`/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${metadata.name}`);
  await idle();
  const { body } = await as("admin", { accept: "application/json;as=Table;g=meta.k8s.io;v=v1" }).get(ALL);
  expect(body.rows[0].cells).toEqual(["r", "JTI=a", "<forever>", "lost", "0s", "<none>"]);
});

test.each(["v1", "v1beta1"])("the webhook answers in %s, and only ever denies", async (version) => {
  const { admin, as, app, revoke } = await setUp();
  await revoke({ credentialIDs: ["JTI=a"] });
  const head = { apiVersion: `authorization.k8s.io/${version}`, kind: "SubjectAccessReview" };
  const ask = (extra, client = admin) => client.post(WEBHOOK, { ...head, spec: { user: "admin", extra } });
  const denial = { allowed: false, denied: true, reason: expect.stringMatching(/revoked/) };
  expect((await ask({ [ID]: ["JTI=b", "JTI=a"] })).body).toEqual({ ...head, status: denial });
  for (const extra of [undefined, { [ID]: ["JTI=A"] }, { other: ["JTI=a"] }])
    expect((await ask(extra)).body).toEqual({ ...head, status: { allowed: false } });
  const refused = [ask({ [ID]: "JTI=a" }), ask([]), admin.post(WEBHOOK, head), admin.get(WEBHOOK)];
  const strangers = [as("alice"), clientOf(app), as("nobody")].map((client) => ask({}, client));
  const answers = await Promise.all([...refused, ...strangers]);
  expect(answers.map(({ code }) => code)).toEqual([400, 400, 400, 405, 403, 403, 401]);
});
