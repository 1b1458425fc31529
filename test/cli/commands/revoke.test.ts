import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { parse, parseAllDocuments } from "yaml";
import { createAuthority, issueClientCertificate } from "../../../src/pki/issue.ts";
import { encodeSegment } from "../../../src/tokens/jwt.ts";
import { bitString, der, idOf, resigned, twinOf } from "../../authn/certificate-forms.ts";
import { kubeconfigOf, mockServer, refusal, saved } from "../../outbound/support.ts";
import { Client } from "../../parity/lib/client.mjs";
import { productCommand, startReference } from "../../parity/lib/servers.mjs";
import { Workspace } from "../../parity/lib/workspace.mjs";
import { folderWith } from "../../support/folder.ts";
import { describeWith } from "../../support/programs.ts";
import { expectOneLine, issue, kubevouch, run, serve } from "../support.ts";

const ALL = "/apis/kubevouch.io/v1/revocations";
const jwt = (payload) => `${encodeSegment({ alg: "ES256" })}.${encodeSegment(payload)}.c2ln`;

function revoke({ folder, kubeconfig }, input, ...args) {
  const [command, ...rest] = [...productCommand(), "revoke", "--kubeconfig", kubeconfig, ...args];
  const { status, stdout, stderr } = spawnSync(command, rest, { cwd: folder, input, encoding: "utf8" });
  return { code: status, stdout, stderr };
}

test("revokes a kubeconfig, a token and an id, each once", { timeout: 60_000 }, async () => {
  const server = await serve();
  const ann = await issue(server.folder, "--user", "ann");
  const first = revoke(server, "", "-f", ann.path, "--reason", "lost");
  expect(first).toMatchObject({ code: 0, stderr: "", stdout: expect.stringMatching(/^revoked .*"ann".* expires at/) });
  expect(revoke(server, ann.stdout, "-f", "-").stdout).toMatch(/already revoked/);
  expectOneLine(revoke({ ...server, kubeconfig: ann.path }, "", "JTI=a"), /nothing was revoked: Unauthorized/);

  const { token } = parse((await issue(server.folder, "--service-account", "default/default")).stdout).users[0].user;
  expect(revoke(server, `${token}\r\n`, "-f", "-")).toMatchObject({ code: 0, stderr: "" });
  expect(revoke(server, jwt({ jti: "x", exp: 4e9 }), "-f", "-").stderr).toMatch(/stays until it is deleted/);
  expect(revoke(server, "", `X509SHA256=${"AB".repeat(32)}`).stderr).toMatch(/^warning: .*second id/);

  const { items } = (await server.admin().get(ALL)).body;
  expect(items.map(({ status }) => status?.confirmed.length ?? 0).sort()).toEqual([0, 0, 1, 2]);
  expect(JSON.stringify(items)).not.toMatch(/eyJhb|PRIVATE/);
});

test("revokes by name, and a credential made right afterwards works", { timeout: 60_000 }, async () => {
  const server = await serve();
  // Only a caller who is let in can be told that it may not revoke.
  const attempt = ({ path }) => revoke({ ...server, kubeconfig: path }, "", "JTI=a").stderr;
  for (const [identity, warning] of [
    [["--user", "Ann@example.com"], /^$/],
    [["--node", "node-a"], /^warning: there is no Node node-a/],
    [["--service-account", "default/default"], /^$/],
  ]) {
    const before = await issue(server.folder, ...identity);
    const stderr = expect.stringMatching(warning);
    expect(revoke(server, "", ...identity)).toEqual({
      code: 0,
      stdout: expect.stringMatching(/^revoked every/),
      stderr,
    });
    expect(attempt(before)).toMatch(/Unauthorized/);
    expect(attempt(await issue(server.folder, ...identity))).toMatch(/forbidden/);
  }
});

test.each([
  [403, /nothing was revoked: refused/],
  [500, /the revocation is not confirmed: refused/],
  [504, /the revocation is not confirmed: refused/],
])("after a %d it claims no more than it knows", async (code, message) => {
  const kubeconfig = saved(kubeconfigOf(await mockServer(() => refusal(code)), { token: "t" }));
  expectOneLine(await kubevouch(folderWith(), "revoke", "--kubeconfig", kubeconfig, "JTI=a"), message);
});

test("an id that no service account token has draws a warning", { timeout: 60_000 }, async () => {
  const server = await serve();
  const id = "JTI=0b6c1f0e-7d0a-4c55-9f0b-3f6f1c2a9d41";
  expect(revoke(server, "", id)).toMatchObject({ code: 0, stderr: "" });
  for (const slip of [`${id}]`, id.slice(0, -1), id.toUpperCase()])
    expect(revoke(server, "", slip)).toMatchObject({ code: 0, stderr: expect.stringMatching(/^warning: .*UUID/) });
});

test("a bundle is revoked only if it is one certificate and its issuers", { timeout: 60_000 }, async () => {
  const server = await serve();
  const ca = await createAuthority(Date.now());
  const certify = (username) => issueClientCertificate(ca, { username, groups: [] }, 3_600_000, Date.now());
  const [ann, bob] = await Promise.all(["ann", "bob"].map(certify));
  for (const first of [ann, ca]) expectOneLine(revoke(server, first.cert + bob.cert, "-f", "-"), /each by itself/);
  expect(revoke(server, ann.key + ann.cert + ca.cert, "-f", "-").stdout).toMatch(/^revoked .*"ann"/);
});

test.each([
  ["s3cret", ["-f", "-"], /static token/],
  [jwt({ iss: "kubernetes/serviceaccount" }), ["-f", "-"], /legacy .* delete the Secret/],
  [jwt({ jti: "a", exp: 1 }), ["-f", "-"], /expired at 1970.*JTI=a/],
  [`"Bearer ${jwt({ jti: "a", exp: 1 })}"`, ["-f", "-"], /expired at 1970.*JTI=a/],
  [btoa(jwt({ jti: "a" })), ["-f", "-"], /base64 -d/],
  [jwt({ jti: "a" }).slice(0, 30), ["-f", "-"], /damaged/],
  ["", ["-f", "-"], /standard input is empty/],
  ["", [jwt({ jti: "a" })], /standard input/],
  ["", [`JTI=${jwt({ jti: "a" })}`], /jti claim/],
  ["", [`JTI=Bearer ${jwt({ jti: "a" })}`], /jti claim/],
  ["", ["-f", "s3cret"], /cannot be read \(ENOENT\)/],
  ["", [], /say what to revoke/],
  ["", ["--node", "a", "--user", "b"], /just one of/],
  ["", ["--node", "a", "--node", "b"], /given twice/],
  ["", ["--user", "a", "--user", "b"], /given twice/],
  ["", ["--service-account", "a/b", "--service-account", "a/c"], /given twice/],
  ["", ["-f", "a", "-f", "b"], /given twice/],
  ["", ["--user", "a", "JTI=a"], /just one of/],
  ["", ["--service-account", "web"], /NAMESPACE\/NAME/],
])("what cannot be revoked is explained and not echoed (%#)", (input, args, pattern) => {
  const result = revoke({ folder: folderWith({}), kubeconfig: "unused" }, input, ...args);
  expectOneLine(result, pattern);
  expect(result.stderr).not.toMatch(/s3cret|eyJ/);
});

test("webhook-config keeps text as text, and ignores no flag", async () => {
  const print = (...args) => kubevouch(folderWith({}), "webhook-config", ...args);
  const text = '/a: "b"\n---\n- c #\u2028';
  const [{ webhook }] = parse((await print("--kubeconfig-path", text)).stdout).authorizers;
  expect(webhook).toMatchObject({ failurePolicy: "Deny", cacheUnauthorizedRequests: false });
  expect(webhook.connectionInfo.kubeConfigFile).toBe(text);
  const [, binding] = parseAllDocuments((await print("--print", "role", "--user", text)).stdout);
  expect(binding.toJS().subjects[0].name).toBe(text);
  expectOneLine(await print("--user", "ann"), /--user needs --print role/);
  expectOneLine(await print("--print", "kubeconfig"), /--credentials/);
});

describeWith(["kube-apiserver", "etcd", "openssl", "kubectl"], "the real kube-apiserver", ({ kubectl }) => {
  test("refuses a revoked certificate or name at once, and serves others", { timeout: 120_000 }, async () => {
    const server = await serve();
    const space = new Workspace();
    onTestFinished(() => space.remove());
    const printed = async (name, ...args) =>
      space.file(name, (await kubevouch(server.folder, "webhook-config", ...args)).stdout);
    const credentials = await issue(server.folder, "--user", "kube-apiserver");
    const kubeconfig = await printed("hook", "--print", "kubeconfig", "--credentials", credentials.path);
    const role = await printed("role.yaml", "--print", "role");
    const cache = `--cache-dir=${space.path("cache")}`;
    expect((await run([kubectl, "--kubeconfig", server.kubeconfig, cache, "apply", "-f", role])).code).toBe(0);
    const config = await printed("config.yaml", "--kubeconfig-path", kubeconfig);
    const flags = { "authorization-mode": null, "authorization-config": config };
    const real = await startReference(space, { flags, controllers: false });
    onTestFinished(real.stop);

    const [ann, bob] = ["ann", "bob"].map((name) => space.certificate(name));
    const master = space.certificate("root", ["system:masters"]);
    const clients = [ann, { ...ann, cert: twinOf(ann.cert) }, bob, master]
      .map(({ cert, key }) => new Client(real.url, { ca: space.ca, cert, key }))
      .concat(new Client(real.url, { ca: space.ca }, { authorization: "Bearer alice-token" }));
    const codes = () => Promise.all(clients.map(async (client) => (await client.get("/api")).code));
    expect(await codes()).toEqual([200, 200, 200, 200, 200]);

    revoke(server, "", idOf(ann.cert));
    expect(await codes()).toEqual([403, 200, 200, 200, 200]);
    for (const { certFile } of [ann, master]) expect(revoke(server, readFileSync(certFile), "-f", "-").code).toBe(0);
    expect(await codes()).toEqual([403, 403, 200, 200, 200]);
    expect((await clients[0].get("/api")).body.message).toMatch(/revoked/);

    // This server reads past what follows the signature, but hashes it.
    const padded = resigned(ann.cert, (signature) => Buffer.concat([bitString(signature), der(5)]));
    const user = { "client-certificate": space.file("padded.crt", padded), "client-key": ann.keyFile };
    const asPadded = await run([kubectl, "--kubeconfig", space.kubeconfig(real.url, user), cache, "get", "--raw=/api"]);
    expect(asPadded.code, asPadded.stderr).toBe(0);

    // A name covers every encoding, and a caller who has no credential id.
    for (const name of ["ann", "alice"]) expect(revoke(server, "", "--user", name).code).toBe(0);
    const byName = await run([kubectl, "--kubeconfig", space.kubeconfig(real.url, user), cache, "get", "--raw=/api"]);
    expect(byName.stderr).toMatch(/Forbidden.*revoked/);
    expect(await codes()).toEqual([403, 403, 200, 200, 403]);

    const renewed = space.certificate("ann");
    const asRenewed = new Client(real.url, { ca: space.ca, cert: renewed.cert, key: renewed.key });
    expect((await asRenewed.get("/api")).code).toBe(403);
    const { metadata } = (await server.admin().get(ALL)).body.items.find(({ spec }) => spec.username === "ann");
    await server.admin().patch(`${ALL}/${metadata.name}`, { spec: { exceptCredentialIDs: [idOf(renewed.cert)] } });
    expect((await asRenewed.get("/api")).code).toBe(200);
    expect(await codes()).toEqual([403, 403, 200, 200, 403]);

    await server.stop();
    expect((await codes()).map((code) => code === 200)).toEqual([false, false, false, true, false]);
  });
});
