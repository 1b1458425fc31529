import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { connect } from "node:http2";
import { request } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { open } from "lmdb";
import { expect, test } from "vitest";
import { HOUR } from "../../../src/base/clock.ts";
import { readKubeconfig } from "../../../src/outbound/kubeconfig.ts";
import { createAuthority, issueClientCertificate } from "../../../src/pki/issue.ts";
import { Client } from "../../parity/lib/client.mjs";
import { folderWith } from "../../support/folder.ts";
import { failedStart } from "../../support/server.ts";
import { expectOneLine, kubevouch, occupy, serve } from "../support.ts";

const ACCOUNTS = "/api/v1/namespaces/default/serviceaccounts";
const modeOf = (path) => statSync(path).mode & 0o777;

test("keeps its state in .kubevouch, for its owner alone", async () => {
  const { dataDir } = await serve();
  const files = readdirSync(dataDir);
  const expected = ["store.mdb", "ca.crt", "ca.key", "serving.crt", "service-account-keys.json", "admin.kubeconfig"];
  expect(files).toEqual(expect.arrayContaining(expected));
  expect(modeOf(dataDir)).toBe(0o700);
  expect(files.filter((name) => modeOf(join(dataDir, name)) !== 0o600)).toEqual([]);
});

test("by default signs with ES256, refuses strangers and confines nodes", async () => {
  const admin = (await serve()).admin();
  const { token } = (await admin.post(`${ACCOUNTS}/default/token`, { spec: {} })).body.status;
  expect(JSON.parse(Buffer.from(token.split(".")[0], "base64url")).alg).toBe("ES256");
  expect((await admin.with({ "impersonate-user": "ann" }).get(ACCOUNTS)).code).toBe(403);
  const node = admin.with({ "impersonate-user": "system:node:a", "impersonate-group": "system:nodes" });
  expect((await node.post("/api/v1/nodes", { metadata: { name: "a" } })).code).toBe(201);
  expect((await node.post("/api/v1/nodes", { metadata: { name: "b" } })).code).toBe(403);
});

test("speaks HTTP/2 and HTTP/1.1", async () => {
  const server = await serve();
  const { ca, cert, key } = readKubeconfig(server.kubeconfig);
  const session = connect(server.url, { ca, cert, key });
  const overHttp2 = JSON.parse(await text(session.request({ ":path": ACCOUNTS })));
  session.close();
  expect(overHttp2.items).toHaveLength(1);
  expect((await server.admin().get(ACCOUNTS)).body.items).toEqual(overHttp2.items);
});

test("--in-memory keeps nothing", async () => {
  const folder = folderWith();
  const server = await serve(["--in-memory"], { folder, env: { TMPDIR: folder } });
  expect(existsSync(server.dataDir)).toBe(false);
  expect((await server.stop()).code).toBe(0);
  expect(readdirSync(folder)).toEqual([]);
});

test("-f applies manifests in an order that works, and makes their namespaces", async () => {
  const metadata = { name: "app", namespace: "shop" };
  const spec = { serviceAccountName: "app", containers: [{ name: "app", image: "app" }] };
  const folder = folderWith({
    "manifests/1.json": JSON.stringify({ apiVersion: "v1", kind: "Pod", metadata, spec }),
    "manifests/2.json": JSON.stringify({ apiVersion: "v1", kind: "ServiceAccount", metadata }),
  });
  const admin = (await serve(["-f", "manifests"], { folder })).admin();
  for (const path of ["", "/pods/app", "/serviceaccounts/default", "/configmaps/kube-root-ca.crt"])
    expect((await admin.get(`/api/v1/namespaces/shop${path}`)).code, path).toBe(200);
});

test("--client-ca-file trusts that CA alone, and leaves no admin kubeconfig", async () => {
  const authority = await createAuthority(Date.now());
  const folder = folderWith({ "clients.crt": authority.cert });
  const first = await serve([], { folder });
  const { ca, cert, key } = readKubeconfig(first.kubeconfig);
  await first.stop();
  const { url, kubeconfig } = await serve(["--client-ca-file=clients.crt"], { folder });
  const pair = await issueClientCertificate(authority, { username: "a", groups: ["system:masters"] }, HOUR, Date.now());
  expect((await new Client(url, { ca, ...pair }).get(ACCOUNTS)).code).toBe(200);
  expect((await new Client(url, { ca, cert, key }).get(ACCOUNTS)).code).toBe(401);
  expect(existsSync(kubeconfig)).toBe(false);
  expectOneLine(await kubevouch(folder, "kubeconfig", "--node=a"), /--client-ca-file/);
});

test("SIGTERM lets a request finish, and exits 0", async () => {
  const server = await serve();
  const { ca, cert, key } = readKubeconfig(server.kubeconfig);
  const headers = { "content-type": "application/json", expect: "100-continue" };
  const pending = request(server.url + ACCOUNTS, { ca, cert, key, method: "POST", headers, agent: false });
  await once(pending, "continue");
  const ended = server.stop();
  const isListening = () => new Client(server.url, { ca, agent: false }).get("/livez").then(Boolean, () => false);
  await expect.poll(isListening, { timeout: 10_000 }).toBe(false);
  const [response] = await once(pending.end(JSON.stringify({ metadata: { name: "late" } })), "response");
  expect(response.resume().statusCode).toBe(201);
  expect(await ended).toMatchObject({ code: 0, signal: null });
});

test.each([
  ["--authorisation-mode", /did you mean --authorization-mode/],
  ["--insecure-allow-any-token", /impersonation/],
  ["--insecure-allow-any-token=true", /impersonation/],
  ["--service-account-signing-key-file=absent.key", /cannot read absent.key/],
  ["--filename=absent.yaml", /absent.yaml/],
])("%s stops the start with one line", async (flag, message) => {
  expectOneLine(await failedStart([flag]), message);
});

test("an unknown flag with a joined value gets a suggestion too", async () => {
  expectOneLine(await failedStart(["--authorisation-mode=RBAC"]), /did you mean --authorization-mode/);
});

test("a busy port gets one line", async () => {
  const port = await occupy(0);
  expectOneLine(await failedStart([`--secure-port=${port}`]), `port ${port} of 127.0.0.1 is in use`);
});

test("a data directory in use gets one line, and its server is undisturbed", async () => {
  const server = await serve();
  const kubeconfig = readFileSync(server.kubeconfig, "utf8");
  expectOneLine(await failedStart([], { folder: server.folder }), /is in use by process \d+/);
  expect(readFileSync(server.kubeconfig, "utf8")).toBe(kubeconfig);
  expect((await server.admin().get(ACCOUNTS)).code).toBe(200);
});

test.each(["ca.key", "service-account-keys.json"])("a damaged %s gets one line, and is not replaced", async (name) => {
  const folder = folderWith();
  await (await serve([], { folder })).stop();
  const path = join(folder, ".kubevouch", name);
  writeFileSync(path, "damaged");
  expectOneLine(await failedStart([], { folder }), `${name} holds no private key`);
  expect(readFileSync(path, "utf8")).toBe("damaged");
});

test("the store records its format, and a newer one gets one line", async () => {
  const folder = folderWith();
  await (await serve([], { folder })).stop();
  const store = open({ path: join(folder, ".kubevouch/store.mdb"), overlappingSync: false });
  const meta = store.openDB("meta", { encoding: "json" });
  expect(meta.get("format")).toBe(2);
  await meta.put("format", 3);
  await store.close();
  expectOneLine(await failedStart([], { folder }), /has format 3 .* use a newer kubevouch/);
});

test("an HTTP/1.1 client may send a large object back as soon as it has read it", async () => {
  const admin = (await serve()).admin();
  const collection = "/api/v1/namespaces/default/configmaps";
  const readAndWrite = async (size, index) => {
    const object = { metadata: { name: `large-${index}` }, data: { text: "a".repeat(size) } };
    const path = `${collection}/${object.metadata.name}`;
    await admin.post(collection, object);
    for (let round = 0; round < 15; round++) {
      expect((await admin.get(path)).body.data).toEqual(object.data);
      expect((await admin.put(path, object)).code).toBe(200);
    }
  };
  await Promise.all([11_000, 15_800, 30_000, 30_000, 65_000, 100_000, 100_000].map(readAndWrite));
});
