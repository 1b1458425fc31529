import { X509Certificate } from "node:crypto";
import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { HOUR } from "../../src/base/clock.ts";
import { silentLog } from "../../src/base/log.ts";
import { certificateId } from "../../src/pki/certificate.ts";
import { createAuthority, issueClientCertificate } from "../../src/pki/issue.ts";
import { clientOf, testEngine } from "../support/engine.ts";
import { fileWith, nameOf, revoke, revokeUser, whoIs } from "./support.ts";

const INFO = "/api/v1/namespaces/kube-system/configmaps/extension-apiserver-authentication";
const ca = await createAuthority(Date.now());
const { cert } = await issueClientCertificate(ca, { username: "proxy", groups: [] }, HOUR, Date.now());
const chain = [new X509Certificate(cert)];

async function setUp(more = {}) {
  const options = {
    requestheaderClientCaFile: fileWith(ca.cert),
    requestheaderUsernameHeaders: ["X-Remote-User"],
    requestheaderExtraHeadersPrefix: ["X-Remote-Extra-"],
    ...more,
  };
  const engine = await testEngine({ options });
  return {
    engine,
    options,
    proxy: (headers = {}) => clientOf(engine.app, { "x-remote-user": "dana", ...headers }, chain),
  };
}

test("a proxy names nobody once its certificate is revoked", async () => {
  const { engine, proxy } = await setUp();
  expect(await nameOf(proxy())).toBe("dana");
  await revoke(engine, certificateId(chain[0]));
  expect(await nameOf(proxy())).toBe(401);
});

test("a revoked credential id that the proxy passes on is refused", async () => {
  const { engine, proxy } = await setUp();
  await revoke(engine, "JTI=gone");
  const passing = (id) => nameOf(proxy({ "x-remote-extra-authentication.kubernetes.io%2fcredential-id": id }));
  expect([await passing("JTI=gone"), await passing("JTI=other")]).toEqual([401, "dana"]);
});

test("__proto__ is an ordinary extra key", async () => {
  const { proxy } = await setUp();
  const { extra } = await whoIs(proxy({ "x-remote-extra-__proto__": "a" }));
  expect(Object.entries(extra)).toEqual([["__proto__", ["a"]]]);
});

test("a replaced CA stops counting on open connections, and leaves the ConfigMap", async () => {
  const { engine, options, proxy } = await setUp();
  expect(await nameOf(proxy())).toBe("dana");
  const next = await createAuthority(Date.now());
  writeFileSync(options.requestheaderClientCaFile, next.cert);
  for (const file of [...engine.keys.files, ...engine.keys.files]) file.look(silentLog);
  await engine.idle();
  expect(await nameOf(proxy())).toBe(401);
  expect((await engine.admin.get(INFO)).body.data["requestheader-client-ca-file"].trim()).toBe(next.cert.trim());
});

test("without a proxy the ConfigMap has the client CA alone, and is put back", async () => {
  const engine = await testEngine();
  const { data } = (await engine.admin.get(INFO)).body;
  expect(Object.keys(data)).toEqual(["client-ca-file"]);
  for (const change of [
    () => engine.admin.patch(INFO, { data: { "client-ca-file": ca.cert } }),
    () => engine.admin.delete(INFO),
  ]) {
    expect((await change()).code).toBe(200);
    await engine.idle();
    expect((await engine.admin.get(INFO)).body.data).toEqual(data);
  }
});

test("a CA shared with clients draws a warning unless names are listed", async () => {
  const warns = async (more) =>
    JSON.stringify((await setUp({ clientCaFile: fileWith(ca.cert), ...more })).engine.logged).includes("share a CA");
  expect([await warns({}), await warns({ requestheaderAllowedNames: ["proxy"] })]).toEqual([true, false]);
});

test("a revoked name is refused through the proxy, and as the proxy", async () => {
  const { engine, proxy } = await setUp();
  const erin = proxy({ "x-remote-user": "erin" });
  await revokeUser(engine, "dana");
  expect([await nameOf(proxy()), await nameOf(erin)]).toEqual([401, "erin"]);
  await revokeUser(engine, "proxy");
  expect(await nameOf(erin)).toBe(401);
});
