import { X509Certificate } from "node:crypto";
import * as x509 from "@peculiar/x509";
import { describe, expect, test } from "vitest";
import { HOUR, MINUTE, SECOND } from "../../src/base/clock.ts";
import { createAuthority, issueClientCertificate } from "../../src/pki/issue.ts";
import { importSigner } from "../../src/pki/signer.ts";
import { MAY_JOIN, TOKEN } from "../agent/support.ts";
import { der, idOf, twinOf } from "../authn/certificate-forms.ts";
import { fileWith } from "../authn/support.ts";
import { binding, node, pod, role, secret, serviceAccount } from "../parity/lib/objects.mjs";
import { clientOf, testEngine } from "../support/engine.ts";
import { APPROVAL, certificateIn, REQUESTS, signingRequest } from "../support/signing-requests.ts";
import { brief, watching } from "../support/watch.ts";

const ALL = "/apis/kubevouch.io/v1/revocations";
const PODS = "/api/v1/namespaces/default/pods";
const SECRETS = "/api/v1/namespaces/default/secrets";
const NODE_A = "system:node:node-a";
const account = (name) => `system:serviceaccount:default:${name}`;
const codes = (...clients) => Promise.all(clients.map(async (client) => (await client.get("/api")).code));
const mayAll = (name) => binding(null, name, role(null, "cluster-admin"), [{ kind: "User", name }]);
const bootstrapSecret = (id, text = "0123456789abcdef") =>
  secret("kube-system", `bootstrap-token-${id}`, {
    type: "bootstrap.kubernetes.io/token",
    stringData: { "token-id": id, "token-secret": text, "usage-bootstrap-authentication": "true" },
  });

/** The clock stands still unless a test moves it, so everything happens in the same millisecond. */
async function setUp(more = {}) {
  const options = { enableBootstrapTokenAuth: true, ...more.options };
  const it = await testEngine({ ...more, options });
  const { admin, as, app, idle } = it;
  await it.create(MAY_JOIN, serviceAccount("default", "web"), serviceAccount("default", "db"));
  const showing = (certificate) => clientOf(app, {}, [certificate]);
  let count = 0;
  const ask = async (client, name, signer = undefined) => {
    const isNode = name.startsWith("system:node:");
    const subject = [...(isNode ? [{ O: ["system:nodes"] }] : []), { CN: [name] }];
    const { object } = await signingRequest(`r${count++}`, `kube-apiserver-client${isNode ? "-kubelet" : ""}`, subject);
    if (signer) object.spec.signerName = signer;
    return { ...(await client.post(REQUESTS, object)), path: `${REQUESTS}/${object.metadata.name}` };
  };
  const read = async ({ path }) => idle().then(() => admin.get(path));
  return {
    ...it,
    options,
    showing,
    ask,
    read,
    async certify(client, name) {
      const request = await ask(client, name);
      expect(request.code).toBe(201);
      if (!name.startsWith("system:node:")) await admin.patch(`${request.path}/approval`, APPROVAL);
      const certificate = certificateIn((await read(request)).body);
      return { ...showing(certificate), certificate, path: request.path };
    },
    async mint(client, name, podName = undefined) {
      const uid = podName && (await admin.get(`${PODS}/${podName}`)).body.metadata.uid;
      const spec = { boundObjectRef: podName && { apiVersion: "v1", kind: "Pod", name: podName, uid } };
      const { code, body } = await client.post(`/api/v1/namespaces/default/serviceaccounts/${name}/token`, { spec });
      expect(code, body.message).toBe(201);
      return { ...as(body.status.token), token: body.status.token };
    },
    async revoke(username, spec = {}) {
      const { code, body } = await admin.post(ALL, { metadata: { generateName: "r-" }, spec: { username, ...spec } });
      expect(code, body.message).toBe(201);
      return body;
    },
  };
}

describe("a node", () => {
  const podOn = (name, nodeName) => pod("default", name, { nodeName, serviceAccountName: "web" });

  test("loses each certificate, its watch and its pods' tokens, and its neighbour nothing", async () => {
    const { as, admin, create, certify, mint, revoke, showing } = await setUp();
    await create(node("node-a"), podOn("a", "node-a"), podOn("b", "node-b"), mayAll(account("web")));
    const first = await certify(as(TOKEN), NODE_A);
    const renewed = await certify(first, NODE_A);
    const twin = showing(new X509Certificate(twinOf(renewed.certificate.toString())));
    const neighbour = await certify(as(TOKEN), "system:node:node-b");
    const ofPod = await mint(renewed, "web", "a");
    const unbound = await mint(ofPod, "db");
    const lost = [first, renewed, twin, ofPod, unbound, await mint(admin, "web", "a")];
    const kept = [neighbour, await mint(neighbour, "web", "b"), await mint(admin, "web")];
    expect(await codes(...lost, ...kept)).toEqual(Array(9).fill(200));
    const watch = await watching(renewed, `${PODS}?watch=1&fieldSelector=spec.nodeName=node-a`);
    await revoke(NODE_A);
    expect(await codes(...lost)).toEqual(Array(6).fill(401));
    expect(await codes(...kept)).toEqual([200, 200, 200]);
    expect(brief(await watch.done).at(-1)).toBe("ERROR 401");
    const review = await admin.post("/apis/authentication.k8s.io/v1/tokenreviews", { spec: { token: ofPod.token } });
    expect(review.body.status.error).toMatch(/revoked/);
  });

  test("loses a token that names no node, and what it obtained for a pod that is gone", async () => {
    const { as, admin, create, mint, revoke } = await setUp({
      options: { enableAdmissionPlugins: [], disableAdmissionPlugins: ["NodeRestriction"] },
    });
    await create(podOn("a", "node-a"), podOn("waiting", undefined));
    const tokens = [await mint(as("node-a"), "web"), await mint(as("node-a"), "web", "waiting")];
    await admin.delete(`${PODS}/a?gracePeriodSeconds=0`);
    expect(await codes(...tokens)).toEqual([200, 200]);
    await revoke(NODE_A);
    expect(await codes(...tokens)).toEqual([401, 401]);
  });

  test("joins again at once with a new bootstrap token, and with no older one", async () => {
    const { as, admin, create, certify, ask, mint, revoke } = await setUp();
    await create(bootstrapSecret("spare1"), podOn("a", "node-a"));
    const spare = as("spare1.0123456789abcdef");
    await admin.delete((await certify(as(TOKEN), NODE_A)).path);
    const { status } = await revoke(NODE_A);
    expect(status.bootstrapTokens).toMatchObject([{ id: "joiner", ended: true }, { id: "spare1" }]);
    expect(await codes(as(TOKEN), spare)).toEqual([401, 200]);
    expect(await ask(spare, NODE_A)).toMatchObject({
      code: 403,
      body: { message: expect.stringMatching(/new token/) },
    });
    expect(await codes(await certify(spare, "system:node:node-b"))).toEqual([200]);

    const path = "/api/v1/namespaces/kube-system/secrets/bootstrap-token-joiner";
    await admin.delete(path);
    await create(bootstrapSecret("joiner"));
    expect(await codes(as(TOKEN))).toEqual([401]);
    await admin.delete(path);
    await create(bootstrapSecret("joiner", "fedcba9876543210"));
    const again = await certify(as("joiner.fedcba9876543210"), NODE_A);
    const fresh = [again, await certify(again, NODE_A), await mint(again, "web", "a")];
    expect(await codes(...fresh)).toEqual([200, 200, 200]);
    await revoke(NODE_A);
    expect(await codes(...fresh)).toEqual([401, 401, 401]);
  });

  test("that joined with a stolen bootstrap token ends with that token's user, renewed or not", async () => {
    const { as, certify, revoke } = await setUp();
    const renewed = await certify(await certify(as(TOKEN), NODE_A), NODE_A);
    await revoke("system:bootstrap:joiner");
    expect(await codes(renewed, as(TOKEN))).toEqual([401, 401]);
  });
});

describe("signing requests", () => {
  const conditions = ({ body }) => body.status.conditions?.map(({ type }) => type);

  test("for or by the user are closed in every state, and others are not", async () => {
    const { as, admin, create, ask, read, certify, revoke, keys, clock } = await setUp();
    await create(mayAll("alice"));
    const issued = await certify(admin, "alice");
    const forOther = await certify(as("alice"), "carol");
    const pending = [await ask(admin, "alice"), await ask(as("alice"), "carol")];
    const approved = await ask(admin, "alice", "example.com/signer");
    await admin.patch(`${approved.path}/approval`, APPROVAL);
    const other = await ask(admin, "carol");
    await revoke("alice");
    expect(await codes(issued, forOther)).toEqual([401, 401]);
    expect((await read(issued)).code).toBe(404);
    for (const request of pending) expect(conditions(await read(request))).toEqual(["Denied"]);
    expect(conditions(await read(approved))).toEqual(["Approved", "Failed"]);
    expect(conditions(await read(other))).toBeUndefined();
    clock.advance(10 * MINUTE);
    const late = await admin.patch(`${approved.path}/status`, { status: { certificate: btoa(keys.rootCa) } });
    expect(late).toMatchObject({ code: 403, body: { message: expect.stringMatching(/older than a Revocation/) } });
  });

  test("cannot be approved, or made to look newer, before any controller has run", async () => {
    const { admin, ask, revoke, controllers } = await setUp();
    const request = await ask(admin, "alice");
    await controllers.stop();
    const { metadata } = await revoke("alice");
    const annotations = { "kubevouch.io/issuance": `kubevouch after=${metadata.uid.slice(-12)}` };
    for (const path of [request.path, `${request.path}/status`]) await admin.patch(path, { metadata: { annotations } });
    expect((await admin.patch(`${request.path}/approval`, APPROVAL)).code).toBe(403);
  });

  test("that are heavy still end with their requester, and a dense one is refused", async () => {
    const { as, admin, create, read, revoke, showing } = await setUp();
    await create(mayAll("alice"));
    const post = async (name, count, annotations = {}) => {
      const { object } = await signingRequest(name, "kube-apiserver-client", [{ CN: ["carol"] }]);
      object.spec.groups = Array(count).fill("ignored");
      object.metadata.annotations = annotations;
      return as("alice").post(REQUESTS, object);
    };
    const dense = Object.fromEntries(Array.from({ length: 20_000 }, (_, i) => [`a${i}`, ""]));
    expect((await post("dense", 0, dense)).body.message).toMatch(/the limit is 20000/);
    expect((await post("heavy", 6000)).code).toBe(201);
    await admin.patch(`${REQUESTS}/heavy/approval`, APPROVAL);
    const carol = showing(certificateIn((await read({ path: `${REQUESTS}/heavy` })).body));
    expect(await codes(carol)).toEqual([200]);
    await revoke("alice");
    expect(await codes(carol)).toEqual([401]);
  });

  test("whose body is still on its way are not stored", async () => {
    const { as, admin, certify, revoke } = await setUp();
    const thief = await certify(as(TOKEN), NODE_A);
    const subject = [{ O: ["system:nodes"] }, { CN: [NODE_A] }];
    const { object } = await signingRequest("slow", "kube-apiserver-client-kubelet", subject);
    const answer = thief.post(
      REQUESTS,
      revoke(NODE_A).then(() => object),
    );
    expect((await answer).code).toBe(401);
    expect((await admin.get(`${REQUESTS}/slow`)).code).toBe(404);
  });
});

describe("a service account", () => {
  test("loses its tokens and those that they minted, and a new one works in the same instant", async () => {
    const { admin, create, mint, revoke } = await setUp();
    await create(mayAll(account("web")), mayAll(account("db")));
    const stolen = await mint(admin, "web");
    const child = await mint(stolen, "db");
    const lost = [stolen, child, await mint(child, "default"), await mint(stolen, "web")];
    const kept = await mint(admin, "db");
    const { metadata } = await revoke(account("web"));
    const fresh = await mint(admin, "web");
    expect(await codes(...lost)).toEqual([401, 401, 401, 401]);
    expect(await codes(kept, fresh, await mint(await mint(fresh, "db"), "default"))).toEqual([200, 200, 200]);
    await admin.delete(`${ALL}/${metadata.name}`);
    expect(await codes(...lost, fresh)).toEqual(Array(5).fill(200));
  });

  test("gets no token by a request that was waiting", async () => {
    const { admin, create, mint, revoke } = await setUp();
    await create(mayAll(account("web")));
    const stolen = await mint(admin, "web");
    const body = revoke(account("web")).then(() => ({ spec: {} }));
    expect((await stolen.post("/api/v1/namespaces/default/serviceaccounts/web/token", body)).code).toBe(401);
  });

  test("loses a legacy token, even if it is put back into its Secret", async () => {
    const { admin, as, create, revoke, idle } = await setUp();
    const annotations = { "kubernetes.io/service-account.name": "web" };
    const object = secret("default", "legacy", { type: "kubernetes.io/service-account-token" });
    await create({ ...object, metadata: { ...object.metadata, annotations } });
    const token = async () => idle().then(async () => (await admin.get(`${SECRETS}/legacy`)).body.data.token);
    const stolen = await token();
    expect(await codes(as(atob(stolen)))).toEqual([200]);
    await revoke(account("web"));
    expect(await codes(as(atob(stolen)))).toEqual([401]);
    await admin.patch(`${SECRETS}/legacy`, { data: { token: null } });
    expect(await codes(as(atob(stolen)), as(atob(await token())))).toEqual([401, 200]);
    await admin.patch(`${SECRETS}/legacy`, { data: { token: stolen } });
    expect(await codes(as(atob(stolen)))).toEqual([401]);
  });
});

describe("a user", () => {
  test("loses a row of the token file and what it minted while impersonating, also after a restart", async () => {
    const it = await setUp();
    await it.create(mayAll("alice"), mayAll("bob"));
    const { token } = await it.mint(it.as("alice", { "impersonate-user": "bob" }), "web");
    await it.revoke("alice");
    const { certificate } = await it.certify(it.admin, "alice");
    await it.stop();
    const { as, app } = await testEngine(it);
    expect(await codes(as("alice"), as(token), as("bob"), clientOf(app, {}, [certificate]))).toEqual([
      401, 401, 200, 200,
    ]);
  });

  test("loses a certificate signed from the data directory a millisecond earlier, and keeps a later one", async () => {
    const { generated, clock, showing, revoke } = await setUp();
    const user = { username: "ann", groups: ["system:masters"] };
    const sign = async () =>
      new X509Certificate((await issueClientCertificate(await generated.authority(), user, HOUR, clock.now())).cert);
    clock.advance(SECOND / 2);
    const before = await sign();
    await revoke("ann");
    clock.advance(1);
    expect(await codes(showing(before), showing(await sign()))).toEqual([401, 200]);
    await revoke("ann", { exceptCredentialIDs: [idOf(before.toString())] });
    expect(await codes(showing(before))).toEqual([401]);
  });

  test("of another CA needs a later notBefore, or a comment that names the Revocation", async () => {
    const ca = await createAuthority(Date.now());
    const { clock, showing, revoke } = await setUp({ options: { clientCaFile: fileWith(ca.cert) } });
    const sign = async (notBefore, comment = undefined) => {
      const { publicKey, subjectName } = new x509.X509Certificate(ca.cert);
      const made = await x509.X509CertificateGenerator.create({
        subject: "CN=ann",
        issuer: subjectName,
        notBefore: new Date(notBefore),
        notAfter: new Date(notBefore + HOUR),
        publicKey,
        ...(await importSigner(ca.key)),
        extensions: comment
          ? [new x509.Extension("2.16.840.1.113730.1.13", false, der(0x16, Buffer.from(comment)))]
          : [],
      });
      return showing(new X509Certificate(made.toString("pem")));
    };
    const then = clock.now();
    const mark = (await revoke("ann")).metadata.uid.slice(-12);
    clock.advance(SECOND);
    const old = [sign(then), sign(then, "kubevouch after=0"), sign(then, `kubevouch datedAt=${then + HOUR}`)];
    const fresh = [sign(then + SECOND), sign(then + SECOND, "by OpenSSL"), sign(then, `kubevouch after=${mark}`)];
    expect(await codes(...(await Promise.all([...old, ...fresh])))).toEqual([401, 401, 401, 200, 200, 200]);
  });

  test.each([-20 * MINUTE, 20 * MINUTE])("is judged alike if the revoking clock is off by %d ms", async (skew) => {
    const { admin, clock, certify, mint, revoke } = await setUp();
    const issue = async () => [await certify(admin, account("web")), await mint(admin, "web")];
    const before = await issue();
    const { now } = clock;
    clock.now = () => now.call(clock) + skew;
    await revoke(account("web"));
    clock.now = now;
    expect(await codes(...before, ...(await issue()))).toEqual([401, 401, 200, 200]);
  });
});

test("a Revocation of a name is fixed once made, never expires, and refuses what would revoke nothing", async () => {
  const { admin, revoke, clock, idle } = await setUp();
  const code = async (spec) => (await admin.post(ALL, { metadata: { name: "x" }, spec })).code;
  for (const username of ["ann ", "a\nb", "system:anonymous", "a".repeat(1025)])
    expect(await code({ username })).toBe(422);
  for (const more of [
    { credentialIDs: ["JTI=a"] },
    { expirationTimestamp: "2000-01-01T00:00:00Z" },
    { exceptCredentialIDs: ["a"] },
  ])
    expect(await code({ username: "ann", ...more })).toBe(422);
  expect(await code({ credentialIDs: ["JTI=a"], exceptCredentialIDs: ["JTI=b"] })).toBe(422);
  const { metadata, status } = await revoke("ann");
  const path = `${ALL}/${metadata.name}`;
  for (const spec of [{ username: "bob" }, { username: null, credentialIDs: ["JTI=a"] }])
    expect((await admin.patch(path, { spec })).code).toBe(422);
  clock.advance(1000 * HOUR);
  await admin.patch(path, { spec: { reason: "left" }, status: { revokedAt: "2000-01-01T00:00:00.000Z" } });
  await idle();
  expect((await admin.get(path)).body).toMatchObject({ spec: { reason: "left" }, status });
});

test("the webhook denies a name with any id or none, and the pods of a node", async () => {
  const { admin, revoke } = await setUp();
  await revoke("ann", { exceptCredentialIDs: ["JTI=new"] });
  await revoke(NODE_A);
  const isDenied = async ([user, key = "credential-id", value = "JTI=any"]) => {
    const spec = { user, extra: key ? { [`authentication.kubernetes.io/${key}`]: [value] } : undefined };
    const review = { apiVersion: "authorization.k8s.io/v1", kind: "SubjectAccessReview", spec };
    return (await admin.post("/webhooks/revocation", review)).body.status.denied === true;
  };
  const denied = [["ann"], ["ann", ""], ["kubevouch:ann"], [NODE_A], [account("web"), "node-name", "node-a"]];
  const others = [["Ann"], ["ann", "credential-id", "JTI=new"], [account("web"), "node-name", "node-b"]];
  expect(await Promise.all(denied.map(isDenied))).toEqual(denied.map(() => true));
  expect(await Promise.all(others.map(isDenied))).toEqual(others.map(() => false));
});
