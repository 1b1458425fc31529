import { once } from "node:events";
import { chmodSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { HOUR } from "../../src/base/clock.ts";
import { readUserKubeconfig } from "../../src/outbound/kubeconfig.ts";
import { requestJson } from "../../src/outbound/request.ts";
import { issueClientCertificate } from "../../src/pki/issue.ts";
import { authority, kubeconfigOf, mockServer, saved } from "./support.ts";

const ask = (...paths) => requestJson(readUserKubeconfig(paths).endpoint, { method: "GET", path: "/x" });
const printing = (text) => ({
  exec: { command: process.execPath, args: ["-e", `console.log(${JSON.stringify(text)})`] },
});
const ann = await issueClientCertificate(authority, { username: "ann", groups: [] }, HOUR, Date.now());

async function plainServer(handler) {
  const server = createServer(handler);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return Object.assign(server, { url: `http://127.0.0.1:${server.address().port}` });
}

test("in a list the first entry of a name wins, and its paths are relative to its own file", async () => {
  const mock = await mockServer();
  const first = saved({ users: [{ name: "u", user: { tokenFile: "token" } }] }, { token: "first\n" });
  await ask(first, saved(kubeconfigOf(mock, { token: "second" })));
  expect(mock.calls[0].token).toBe("first");
});

test("runs a plug-in beside the file, and tells it of the cluster", async () => {
  const mock = await mockServer();
  const login = `#!/usr/bin/env node
console.log(JSON.stringify({ status: { token: JSON.parse(process.env.KUBERNETES_EXEC_INFO).spec.cluster.server } }))`;
  const path = saved(kubeconfigOf(mock, { exec: { command: "./login", provideClusterInfo: true } }), { login });
  chmodSync(join(dirname(path), "login"), 0o700);
  await ask(path);
  expect(mock.calls[0].token).toBe(mock.server);
});

test("presents a plug-in's certificate", async () => {
  const mock = await mockServer();
  const status = { clientCertificateData: ann.cert, clientKeyData: ann.key };
  await ask(saved(kubeconfigOf(mock, printing(JSON.stringify({ status })))));
  expect(mock.calls[0].user).toBe("ann");
});

test.each([
  [printing("canary"), /plug-in failed: it gave no valid ExecCredential$/],
  [printing('{"status":{}}'), /gave no credential/],
  [{ exec: { command: "./absent" } }, /ENOENT/],
  [{ "auth-provider": { name: "unknown", config: {} } }, /gave no credential/],
])("a plug-in that fails sends nothing, and its output is not quoted: %#", async (user, message) => {
  const mock = await mockServer();
  await expect(ask(saved(kubeconfigOf(mock, user)))).rejects.toThrow(message);
  expect(mock.calls).toEqual([]);
});

test("impersonates as the file says", async () => {
  const mock = await mockServer();
  await ask(
    saved(kubeconfigOf(mock, { token: "t", as: "bob", "as-groups": ["a", "b"], "as-user-extra": { "x/y": ["z"] } })),
  );
  expect(mock.calls[0].headers).toMatchObject({
    "impersonate-user": ["bob"],
    "impersonate-group": ["a", "b"],
    "impersonate-extra-x%2fy": ["z"],
  });
});

test("skips verification only when told to", async () => {
  const { server } = await mockServer();
  const skipping = (value) => saved(kubeconfigOf({ server }, {}, { "insecure-skip-tls-verify": value }));
  expect(await ask(skipping(true))).toEqual({});
  await expect(ask(skipping("false"))).rejects.toThrow(/certificate/);
});

test("sends no credential over plain HTTP", async () => {
  const { url } = await plainServer(({ headers }, response) => response.end(JSON.stringify(headers)));
  expect(await ask(saved(kubeconfigOf({ server: url }, { token: "t" })))).not.toHaveProperty("authorization");
});
