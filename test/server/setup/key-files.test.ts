import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { connect as connectHttp2 } from "node:http2";
import { connect } from "node:tls";
import { expect, onTestFinished, test, vi } from "vitest";
import { DAY, SECOND } from "../../../src/base/clock.ts";
import {
  createAuthority,
  generateKey,
  issueClientCertificate,
  issueServingCertificate,
} from "../../../src/pki/issue.ts";
import { folderWith } from "../../support/folder.ts";
import { earlyClock, runningServer } from "../../support/running.ts";

const START = earlyClock().now();
const [first, second] = await Promise.all([createAuthority(START), createAuthority(START)]);
const reread = (server) => server.pass(SECOND, SECOND);
const errorsOf = ({ logged }) => logged.filter(({ level }) => level === "error").map(({ error }) => error);

async function servedBy({ url }, ca) {
  const socket = connect({ host: "127.0.0.1", port: new URL(url).port, ca });
  await once(socket, "secureConnect");
  const certificate = socket.getPeerX509Certificate();
  socket.destroy();
  return certificate.toString();
}

test("follows a serving pair through a swap of links, as in a mounted Secret", async () => {
  const [a, b] = await Promise.all([1, 2].map(() => issueServingCertificate(first, ["127.0.0.1"], START)));
  const folder = folderWith({ "a/crt": a.cert, "a/key": a.key, "b/crt": b.cert, "b/key": b.key });
  for (const [target, name] of [
    ["a", "..data"],
    ["b", "..next"],
    ["..data/crt", "crt"],
    ["..data/key", "key"],
  ])
    symlinkSync(target, `${folder}/${name}`);
  const server = await runningServer({ options: { tlsCertFile: `${folder}/crt`, tlsPrivateKeyFile: `${folder}/key` } });
  renameSync(`${folder}/..next`, `${folder}/..data`);
  await reread(server);
  expect(await servedBy(server, first.cert)).toBe(new X509Certificate(b.cert).toString());

  writeFileSync(`${folder}/crt`, a.cert);
  await reread(server);
  await reread(server);
  expect(await servedBy(server, first.cert)).toBe(new X509Certificate(b.cert).toString());
  expect(errorsOf(server)).toEqual([expect.stringContaining("does not belong")]);
  writeFileSync(`${folder}/key`, a.key);
  await reread(server);
  expect(await servedBy(server, first.cert)).toBe(new X509Certificate(a.cert).toString());
});

test("a client CA counts on an open connection until it is removed, and a broken file removes nothing", async () => {
  const bundle = `${first.cert}\n${second.cert}\n`;
  const clientCaFile = `${folderWith({ ca: bundle })}/ca`;
  const server = await runningServer({ options: { clientCaFile } });
  const client = await issueClientCertificate(second, { username: "dana", groups: [] }, DAY, START);
  const session = connectHttp2(server.url, { ca: server.file("ca.crt"), ...client });
  onTestFinished(() => session.destroy());
  const codeAfter = async (change) => {
    change();
    await reread(server);
    return (await once(session.request({ ":path": "/api" }).resume(), "response"))[0][":status"];
  };
  expect(await codeAfter(() => writeFileSync(clientCaFile, bundle.slice(0, -100)))).toBe(200);
  expect(await codeAfter(() => rmSync(clientCaFile))).toBe(200);
  expect(errorsOf(server)).toEqual([expect.stringContaining("cut short"), expect.stringContaining("no such file")]);
  expect(await codeAfter(() => writeFileSync(clientCaFile, first.cert))).toBe(401);
  expect(await codeAfter(() => writeFileSync(clientCaFile, bundle))).toBe(200);
});

test("a new signing key waits until it verifies, and a removed key ends its tokens", async () => {
  const [old, next] = [generateKey(), generateKey()];
  const folder = folderWith({ signing: old, verifying: old });
  const options = { serviceAccountSigningKeyFile: `${folder}/signing`, serviceAccountKeyFile: [`${folder}/verifying`] };
  const server = await runningServer({ options });
  const issueAfter = async (name, text) => {
    writeFileSync(`${folder}/${name}`, text);
    await reread(server);
    return server.issue();
  };
  const tokens = [await issueAfter("signing", next), await issueAfter("verifying", old + next)];
  expect(await Promise.all(tokens.map(server.accepts))).toEqual([true, true]);
  await issueAfter("verifying", next);
  expect(await Promise.all(tokens.map(server.accepts))).toEqual([false, true]);
});

test("a changed root CA reaches the namespaces", async () => {
  const rootCaFile = `${folderWith({ ca: first.cert })}/ca`;
  const server = await runningServer({ options: { rootCaFile } });
  writeFileSync(rootCaFile, second.cert);
  await reread(server);
  await server.idle();
  const { body } = await server.admin.get("/api/v1/namespaces/default/configmaps/kube-root-ca.crt");
  expect(body.data["ca.crt"]).toBe(second.cert);
});

test("a root CA file with a private key is never published", async () => {
  const folder = folderWith({ ca: first.cert, both: second.cert + second.key });
  await expect(runningServer({ options: { rootCaFile: `${folder}/both` } })).rejects.toThrow(/holds a private key/);
  const server = await runningServer({ options: { rootCaFile: `${folder}/ca` } });
  renameSync(`${folder}/both`, `${folder}/ca`);
  await reread(server);
  await server.idle();
  const { body } = await server.admin.get("/api/v1/namespaces/default/configmaps/kube-root-ca.crt");
  expect(body.data["ca.crt"]).toBe(first.cert);
  expect(errorsOf(server)).toEqual([expect.stringContaining("holds a private key")]);
});

test("renews the generated certificates while it runs, and warns of a CA near its end", async () => {
  const server = await runningServer();
  const [served, kubeconfig] = [await servedBy(server, server.file("ca.crt")), server.file("admin.kubeconfig")];
  await server.pass(366 * DAY);
  await vi.waitFor(() => expect(server.file("admin.kubeconfig")).not.toBe(kubeconfig), 10_000);
  expect(await servedBy(server, server.file("ca.crt"))).not.toBe(served);
  expect(server.logged.filter(({ ca }) => ca)).toEqual([]);
  await server.pass(3000 * DAY);
  expect(server.logged.filter(({ ca }) => ca)).toMatchObject([{ level: "warn" }]);
});
