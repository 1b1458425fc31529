import { execFileSync } from "node:child_process";
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:tls";
import { describe, expect, onTestFinished, test } from "vitest";
import { DAY, HOUR, MINUTE, SECOND, systemClock } from "../../../src/base/clock.ts";
import { silentLog } from "../../../src/base/log.ts";
import { validityOf } from "../../../src/pki/certificate.ts";
import { GeneratedKeys } from "../../../src/pki/generated.ts";
import { createAuthority, issueServingCertificate } from "../../../src/pki/issue.ts";
import { DEFAULT_OPTIONS } from "../../../src/server/config/options.ts";
import { loadKeys } from "../../../src/server/setup/keys/server-keys.ts";
import { clientOf, testEngine } from "../../support/engine.ts";
import { folderWith } from "../../support/folder.ts";
import { describeWith } from "../../support/programs.ts";
import { APPROVAL, certificateIn, REQUESTS, signingRequest } from "../../support/signing-requests.ts";

const [CLIENT, KUBELET, SERVING] = ["kube-apiserver-client", "kube-apiserver-client-kubelet", "kubelet-serving"];
const NODE_A = "O=system:nodes, CN=system:node:node-a";

async function cluster(options = {}) {
  const engine = await testEngine({ options });
  const read = async (name) => {
    await engine.idle();
    return (await engine.admin.get(`${REQUESTS}/${name}`)).body;
  };
  const ask = async (who, ...request) => {
    const { object } = await signingRequest(...request);
    expect((await engine.as(who).post(REQUESTS, object)).code).toBe(201);
    return read(object.metadata.name);
  };
  const approve = async (name) => {
    await engine.admin.patch(`${REQUESTS}/${name}/approval`, APPROVAL);
    return read(name);
  };
  const issue = async (...request) => approve((await ask("admin", ...request)).metadata.name);
  const namesAfter = async (milliseconds) => {
    await engine.idle();
    engine.clock.advance(milliseconds);
    await engine.idle();
    return (await engine.admin.get(REQUESTS)).body.items.map(({ metadata }) => metadata.name);
  };
  return { ...engine, read, ask, approve, issue, namesAfter };
}

function filesOf({ cert, key }) {
  const folder = folderWith({ cert, key });
  return [`${folder}/cert`, `${folder}/key`];
}

const signingWith = ([clusterSigningCertFile, clusterSigningKeyFile]) => ({
  clusterSigningCertFile,
  clusterSigningKeyFile,
});
const isFrom = (ca, request) => certificateIn(request).verify(new X509Certificate(ca.cert).publicKey);

describe("approval", () => {
  test("works without RBAC, and the generated CA's certificate is the node", async () => {
    const { ask, app } = await cluster({ authorizationMode: ["AlwaysAllow"] });
    const node = clientOf(app, {}, [certificateIn(await ask("alice", "r", KUBELET, NODE_A))]);
    const { body } = await node.post("/apis/authentication.k8s.io/v1/selfsubjectreviews", {});
    expect(body.status.userInfo).toMatchObject({
      username: "system:node:node-a",
      groups: ["system:nodes", "system:authenticated"],
    });
  });

  test("asks the configured chain, while the controllers need nothing of it", async () => {
    const { ask, approve } = await cluster({ authorizationMode: ["Node"] });
    expect((await ask("node-a", "r", KUBELET, NODE_A)).status).toEqual({});
    expect(certificateIn(await approve("r")).subject).toContain("node-a");
  });

  test("follows a right that is granted after the request", async () => {
    const { ask, create, clock, read } = await cluster();
    expect((await ask("node-a", "r", KUBELET, NODE_A)).status).toEqual({});
    await create({
      apiVersion: "rbac.authorization.k8s.io/v1",
      kind: "ClusterRoleBinding",
      metadata: { name: "renew" },
      roleRef: { kind: "ClusterRole", name: "system:certificates.k8s.io:certificatesigningrequests:selfnodeclient" },
      subjects: [{ kind: "Group", name: "system:nodes" }],
    });
    clock.advance(SECOND);
    expect((await read("r")).status.conditions).toMatchObject([{ type: "Approved", reason: "AutoApproved" }]);
  });

  test("is never automatic for a serving or a general client certificate, whatever the requester may do", async () => {
    const { ask } = await cluster();
    expect((await ask("admin", "serving", SERVING, NODE_A, { hosts: ["kubernetes"] })).status).toEqual({});
    expect((await ask("admin", "client", CLIENT, NODE_A)).status).toEqual({});
  });

  test("gives a certificate without the second common name or the uid that was asked for", async () => {
    const { ask } = await cluster();
    const request = await ask("admin", "r", KUBELET, `CN=admin, 1.3.6.1.4.1.57683.2=0, ${NODE_A}`);
    expect(certificateIn(request).subject).toBe("O=system:nodes\nCN=system:node:node-a");
  });

  test("sees a group that shares one part of the subject with another", async () => {
    const { ask, admin } = await cluster();
    const subject = [{ O: ["system:nodes", "system:masters"], CN: ["system:node:a"] }];
    expect((await ask("admin", "r", KUBELET, subject)).status).toEqual({});
    expect((await admin.post(REQUESTS, (await signingRequest("c", CLIENT, subject)).object)).code).toBe(403);
  });
});

describe("signing", () => {
  test.each([
    [CLIENT, "INVALID_PURPOSE"],
    [SERVING, "UNABLE_TO_VERIFY_LEAF_SIGNATURE"],
  ])("a TLS client's objection to a %s certificate for its host is %s", async (signer, objection) => {
    const { create, approve, generated } = await cluster();
    const { object, key } = await signingRequest("r", signer, NODE_A, { hosts: ["localhost"] });
    await create(object);
    const server = createServer({ key, cert: certificateIn(await approve("r")).toString() }).listen(0, "127.0.0.1");
    await once(server, "listening");
    const ca = (await generated.authority()).cert;
    const socket = connect({
      host: "127.0.0.1",
      port: server.address().port,
      servername: "localhost",
      ca,
      rejectUnauthorized: false,
    });
    onTestFinished(() => void server.close());
    await once(socket, "secureConnect");
    socket.end();
    expect(socket.authorizationError).toBe(objection);
  });

  test("a kubelet's certificate is good under a root of its own, whatever it names", async () => {
    const { issue, generated } = await cluster();
    const issued = await issue("r", SERVING, NODE_A, { hosts: ["localhost", "later.example", { ip: "127.0.0.1" }] });
    const [main, own] = [await generated.authority(), await generated.kubeletServingAuthority()];
    expect([isFrom(own, issued), isFrom(main, issued)]).toEqual([true, false]);
    expect(new X509Certificate(own.cert).verify(new X509Certificate(main.cert).publicKey)).toBe(false);
  });

  test("under a CA that the server's clients trust, no kubelet gets a name of the server", async () => {
    const ca = await createAuthority(Date.now());
    const hosts = ["api.corp.example", "*.lb.corp.example", "10.0.0.1", "fd00::1"];
    const [tlsCertFile, tlsPrivateKeyFile] = filesOf(await issueServingCertificate(ca, hosts, Date.now()));
    const serving = { tlsCertFile, tlsPrivateKeyFile };
    const shared = await cluster({ ...serving, ...signingWith(filesOf(ca)) });
    let count = 0;
    const outcome = async ({ issue }, host) => {
      const { status } = await issue(`r${count++}`, SERVING, NODE_A, { hosts: ["node-a", host] });
      return status.certificate ? "issued" : status.conditions.at(-1).message;
    };
    const names = ["api.corp.example", "API.Corp.example.", "*.corp.example", "a*.corp.example", "x.lb.corp.example"];
    const addresses = ["10.0.0.1", "::ffff:a00:1", "fd00:0:0::1"];
    for (const host of [...names, ...addresses, ...addresses.map((ip) => ({ ip }))])
      expect(await outcome(shared, host), JSON.stringify(host)).toContain("pose as the API server");
    for (const host of ["api2.corp.example", "*.nodes.corp.example", "lb.corp.example", { ip: "10.0.0.10" }])
      expect(await outcome(shared, host), JSON.stringify(host)).toBe("issued");
    const apart = await cluster({ ...serving, ...signingWith(filesOf(await createAuthority(Date.now()))) });
    expect(await outcome(apart, "api.corp.example")).toBe("issued");
  });

  test.each(["\uFEFFdana", "dana\nO=system:masters", '#13"a"\\,+😀'])("keeps the name %j as it is", async (name) => {
    const { issue, app } = await cluster();
    const certificate = certificateIn(await issue("r", CLIENT, [{ CN: [{ utf8String: name }] }]));
    const { body } = await clientOf(app, {}, [certificate]).post(
      "/apis/authentication.k8s.io/v1/selfsubjectreviews",
      {},
    );
    expect(body.status.userInfo).toMatchObject({ username: name, groups: ["system:authenticated"] });
  });

  test("under --client-ca-file alone signs nothing, and says why", async () => {
    const { issue, logged } = await cluster({ clientCaFile: filesOf(await createAuthority(Date.now()))[0] });
    expect((await issue("r", CLIENT, "CN=dana")).status.certificate).toBeUndefined();
    expect(logged).toContainEqual(
      expect.objectContaining({ request: "r", message: expect.stringContaining("--cluster-signing-cert-file") }),
    );
  });

  test("uses a signer's own CA for that signer alone", async () => {
    const ca = await createAuthority(Date.now());
    const [clusterSigningKubeletServingCertFile, clusterSigningKubeletServingKeyFile] = filesOf(ca);
    const { issue, generated } = await cluster({
      clusterSigningKubeletServingCertFile,
      clusterSigningKubeletServingKeyFile,
    });
    expect(isFrom(ca, await issue("serving", SERVING, NODE_A, { hosts: ["a"] }))).toBe(true);
    expect(isFrom(await generated.authority(), await issue("client", CLIENT, "CN=dana"))).toBe(true);
  });

  test("ends a certificate with its CA, and issues none after that", async () => {
    const ca = await createAuthority(Date.now() - 3649 * DAY);
    const { issue, clock, logged } = await cluster(signingWith(filesOf(ca)));
    expect(validityOf(certificateIn(await issue("a", CLIENT, "CN=dana"))).notAfter).toBe(
      validityOf(new X509Certificate(ca.cert)).notAfter,
    );
    clock.advance(2 * DAY);
    expect((await issue("b", CLIENT, "CN=dana")).status.certificate).toBeUndefined();
    expect(logged.at(-1).error).toContain("expired");
  });

  test("takes a changed CA into use once its key has changed too", async () => {
    const [first, next] = [await createAuthority(Date.now()), await createAuthority(Date.now())];
    const files = filesOf(first);
    const keys = await loadKeys(
      { ...DEFAULT_OPTIONS, ...signingWith(files) },
      new GeneratedKeys(undefined, systemClock),
    );
    const afterWriting = (path, text) => {
      writeFileSync(path, text);
      for (const file of [...keys.files, ...keys.files]) file.look(silentLog);
      return keys.signingAuthorities.get(`kubernetes.io/${CLIENT}`).current.key;
    };
    expect(afterWriting(files[0], next.cert)).toBe(first.key);
    expect(afterWriting(files[1], next.key)).toBe(next.key);
  });

  test("does not start with flags that cannot work", async () => {
    const ca = await createAuthority(Date.now());
    const [cert, key] = filesOf(ca);
    const own = { clusterSigningKubeletClientCertFile: cert, clusterSigningKubeletClientKeyFile: key };
    const leaf = filesOf(await issueServingCertificate(ca, ["a"], Date.now()));
    await expect(cluster({ clusterSigningKubeletClientKeyFile: key })).rejects.toThrow(
      "--cluster-signing-kubelet-client-cert-file and",
    );
    await expect(cluster({ ...own, ...signingWith([cert, key]) })).rejects.toThrow("not both");
    await expect(cluster(signingWith(leaf))).rejects.toThrow("not that of a certificate authority");
  });
});

describeWith(["openssl"], "keys that openssl makes", ({ openssl }) => {
  test.each([
    ["rsa:2048"],
    ["rsa:2048", "-sigopt", "rsa_padding_mode:pss"],
    ["ed25519"],
    ["ec", "-pkeyopt", "ec_paramgen_curve:P-384", "-sha384"],
  ])("kind %# (%s) serves a CA and a request", async (...kind) => {
    const cwd = folderWith();
    const run = (...args) => execFileSync(openssl, args, { cwd, stdio: "pipe" }).toString();
    const make = (...args) => run("req", "-nodes", "-newkey", ...kind, "-subj", "/CN=dana", ...args);
    make("-x509", "-subj", "/CN=ca", "-keyout", "ca.key", "-out", "ca.crt");
    const { issue } = await cluster(signingWith([`${cwd}/ca.crt`, `${cwd}/ca.key`]));
    const certificate = certificateIn(await issue("r", CLIENT, "CN=unused", { request: btoa(make("-keyout", "key")) }));
    expect(certificate.publicKey.export({ type: "spki", format: "pem" })).toBe(run("pkey", "-in", "key", "-pubout"));
    const ca = new X509Certificate(readFileSync(`${cwd}/ca.crt`));
    expect(certificate.checkIssued(ca) && certificate.verify(ca.publicKey)).toBe(true);
  });
});

test("each request is removed at its own time", async () => {
  const { ask, issue, admin, namesAfter } = await cluster();
  await issue("brief", CLIENT, "CN=dana", { expirationSeconds: 600 });
  await issue("issued", CLIENT, "CN=dana");
  await issue("failed", SERVING, "CN=dana");
  await issue("foreign", "somebody-else", "CN=dana");
  for (const name of ["denied", "pending"]) await ask("admin", name, CLIENT, "CN=dana");
  expect(await namesAfter(9 * MINUTE)).toHaveLength(6);
  await admin.patch(`${REQUESTS}/denied/approval`, { status: { conditions: [{ type: "Denied", status: "True" }] } });
  expect(await namesAfter(50 * MINUTE)).toEqual(["denied", "failed", "foreign", "issued", "pending"]);
  expect(await namesAfter(MINUTE)).toEqual(["denied", "foreign", "pending"]);
  expect(await namesAfter(22 * HOUR)).toEqual(["foreign", "pending"]);
  expect(await namesAfter(HOUR)).toEqual(["foreign"]);
});
