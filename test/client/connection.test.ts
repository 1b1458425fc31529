import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { KubeConfig } from "@kubernetes/client-node";
import { expect, test, vi } from "vitest";
import { openConnection } from "../../src/client/connection.ts";
import { requestJson } from "../../src/outbound/request.ts";
import { isolate, kubeconfigOf, mockServer, saved } from "../outbound/support.ts";
import { folderWith } from "../support/folder.ts";
import { fakeCluster } from "./support.ts";

test("in a pod, it rereads its own token", async () => {
  isolate();
  const mock = await mockServer();
  vi.stubEnv("KUBERNETES_SERVICE_HOST", "127.0.0.1");
  vi.stubEnv("KUBERNETES_SERVICE_PORT", `${mock.port}`);
  const folder = folderWith({ "ca.crt": mock.ca, namespace: "shop" });
  const { endpoint, namespace } = await openConnection({}, folder);
  for (const token of ["one", "two"]) {
    writeFileSync(join(folder, "token"), token);
    await requestJson(endpoint, { method: "GET", path: "/x" });
  }
  expect([namespace, ...mock.calls.map(({ token }) => token)]).toEqual(["shop", "one", "two"]);
});

test("takes KUBECONFIG, and the namespace of its context", async () => {
  const cluster = await fakeCluster();
  vi.stubEnv("KUBECONFIG", saved(kubeconfigOf(cluster, { token: "parent" }, {}, { namespace: "shop" })));
  await cluster.build({ kubeconfig: undefined });
  expect(cluster.calls.at(-1).url).toBe("/api/v1/namespaces/shop/serviceaccounts/web/token");
});

test("takes a KubeConfig, but not the credential of a context that it is later switched to", async () => {
  const cluster = await fakeCluster();
  const kubeconfig = new KubeConfig();
  kubeconfig.loadFromFile(cluster.kubeconfig);
  const client = await cluster.build({ kubeconfig });
  kubeconfig.loadFromClusterAndUser(kubeconfig.getCurrentCluster(), { name: "other", token: "other" });
  client.invalidate(await client.token());
  await expect(client.token()).rejects.toMatchObject({ code: "invalid-configuration" });
  expect(cluster.calls.map(({ token }) => token)).toEqual(["parent", "parent"]);
});

test.each([
  [{ name: "../x" }, /^name /],
  [{ name: undefined }, /^name /],
  [{ namespace: "" }, /^namespace /],
  [{ audience: "vault" }, /no option "audience"/],
  [{ audiences: [] }, /^audiences /],
  [{ expirationSeconds: 599 }, /^expirationSeconds /],
  [{ allowSecretToken: "false" }, /true or false/],
  [{ kubeconfig: undefined }, /not a pod/],
  [{ kubeconfig: "" }, /cannot be read/],
  [{ kubeconfig: {} }, /a path or a KubeConfig/],
  [{ context: "absent" }, /no context/],
])("refuses %o before it sends anything", async (options, message) => {
  const { build, calls } = await fakeCluster();
  await expect(build(options)).rejects.toMatchObject({
    code: "invalid-configuration",
    message: expect.stringMatching(message),
  });
  expect(calls).toEqual([]);
});

test("the package exports four values, and importing it loads only the library's own folders", () => {
  const hooks = `export async function load(url, context, next) {
    if (!/^node:|dist.(base|client|model|outbound)./.test(url)) throw new Error(url);
    return next(url, context);
  }`;
  const program = `(await import("node:module")).register(${JSON.stringify(`data:text/javascript,${encodeURIComponent(hooks)}`)});
    console.log(Object.keys(await import("kubevouch/client")).join())`;
  const cwd = fileURLToPath(new URL("../..", import.meta.url));
  const printed = execFileSync(process.execPath, ["--input-type=module", "-e", program], { cwd, encoding: "utf8" });
  expect(printed).toBe("KubevouchError,Refusal,createGuard,serviceAccountClient\n");
});
