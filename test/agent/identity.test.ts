import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { HOUR } from "../../src/base/clock.ts";
import { reviewed, revokeUser } from "../authn/support.ts";
import { REQUESTS } from "../support/signing-requests.ts";
import { bootstrapFile, cluster, MAY_ASK, podWith, TOKEN_SOURCE, textOf } from "./support.ts";

const requests = async (it) => (await it.server.admin.get(REQUESTS)).body.items;
const credential = (it) => textOf(join(it.rootDir, "node.kubeconfig"));

async function joined(options = {}) {
  const it = await cluster({ options });
  const agent = it.startAgent();
  await it.soon(async () => (await it.server.admin.get("/api/v1/nodes/node-a")).code).toBe(200);
  return { it, agent };
}

test("keeps its credential privately, and uses it again with no bootstrap kubeconfig", async () => {
  const { it, agent } = await joined();
  expect(statSync(join(it.rootDir, "node.kubeconfig")).mode & 0o777).toBe(0o600);
  await agent.stop();
  it.startAgent({ bootstrapKubeconfig: undefined });
  await it.create(podWith("web", [TOKEN_SOURCE]));
  await it.soon(() => it.file("web/files/token")).toBeDefined();
  expect(await requests(it)).toHaveLength(1);
});

test("renews as the node, and works on after the first certificate has expired", async () => {
  const { it } = await joined({ clusterSigningDuration: 10 * HOUR });
  const first = credential(it);
  it.clock.advance(6.5 * HOUR);
  await it.create(podWith("early", [TOKEN_SOURCE]));
  await it.soon(() => it.file("early/files/token")).toBeDefined();
  expect(credential(it)).toBe(first);
  it.clock.advance(2.6 * HOUR);
  await it.soon(() => credential(it)).not.toBe(first);
  expect((await requests(it)).map(({ spec }) => spec.username)).toEqual(["system:node:node-a"]);
  it.clock.advance(2 * HOUR);
  await it.create(podWith("late", [TOKEN_SOURCE]));
  await it.soon(() => it.file("late/files/token")).toBeDefined();
});

test("with an expired certificate it joins again, or says that it cannot", async () => {
  const { it, agent } = await joined({ clusterSigningDuration: HOUR });
  const first = credential(it);
  await agent.stop();
  it.clock.advance(2 * HOUR);
  await expect(it.startAgent({ bootstrapKubeconfig: undefined }).ended).rejects.toThrow(
    /has expired: give --bootstrap/,
  );
  it.startAgent();
  await it.soon(() => credential(it)).not.toBe(first);
});

test("after a revocation it joins only with a new token, and replaces its pods' tokens at once", async () => {
  const { it, agent } = await joined();
  await it.create(podWith("web", [TOKEN_SOURCE]));
  await it.soon(() => it.file("web/files/token")).toBeDefined();
  await agent.stop();
  await revokeUser(it.server, "system:node:node-a");
  rmSync(join(it.rootDir, "node.kubeconfig"));
  await expect(it.startAgent().ended).rejects.toThrow(/cannot join.*Unauthorized/);
  const isValid = async () => (await reviewed(it.server, it.file("web/files/token"), ["reports"])).authenticated;
  expect(await isValid()).toBeFalsy();
  const stringData = { "token-secret": "fedcba9876543210" };
  await it.server.admin.patch("/api/v1/namespaces/kube-system/secrets/bootstrap-token-joiner", { stringData });
  const { url, file } = it.server;
  it.startAgent({ bootstrapKubeconfig: bootstrapFile(url, file("ca.crt"), "joiner.fedcba9876543210") });
  await it.soon(isValid).toBe(true);
});

test("refuses the folder of another node", async () => {
  const { it, agent } = await joined();
  await agent.stop();
  await expect(it.startAgent({ nodeName: "node" }).ended).rejects.toThrow('not the credential of the node "node"');
});

test("a wrong token ends the join, and is not quoted", async () => {
  const it = await cluster();
  const bootstrapKubeconfig = bootstrapFile(it.server.url, it.server.file("ca.crt"), "joiner.ffffffffffffffff");
  await expect(it.startAgent({ bootstrapKubeconfig }).ended).rejects.toThrow(/^cannot join with \S+: Unauthorized$/);
});

test.each(["Approved", "Denied"])("waits until its request is %s by hand", async (type) => {
  const it = await cluster({ grants: MAY_ASK });
  const ended = it.startAgent().ended.catch(({ message }) => message);
  await it.soon(() => requests(it)).toHaveLength(1);
  const [{ metadata }] = await requests(it);
  const status = { conditions: [{ type, status: "True" }] };
  await it.server.admin.patch(`${REQUESTS}/${metadata.name}/approval`, { status });
  if (type === "Denied") expect(await ended).toContain(`${metadata.name} is Denied`);
  else await it.soon(() => credential(it)).toBeDefined();
});
