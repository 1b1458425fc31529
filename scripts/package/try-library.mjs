// Runs where the package is installed.
import assert from "node:assert/strict";
import { loadEngine } from "kubevouch";
import { serviceAccountClient } from "kubevouch/client";
import { startTestServer } from "kubevouch/testing";
import { tryRequests } from "./requests.mjs";

const engine = await loadEngine({ paths: ["cluster"] });
const question = {
  groups: ["system:nodes"],
  verb: "get",
  resource: "secrets",
  namespace: "default",
  name: "web-secret",
};
assert.equal(engine.decide({ ...question, user: "system:node:node-a" }), true);
assert.equal(engine.decide({ ...question, user: "system:node:node-b" }), false);

const server = await startTestServer({ manifests: ["cluster"] });
try {
  await tryRequests(server.url, (await server.credentials({ user: "ada", groups: ["system:masters"] })).https);
  const client = await serviceAccountClient({ name: "reporter", kubeconfig: server.kubeconfig });
  assert.match(await client.token(), /^ey/);
  assert.equal((await client.kubeConfig()).getCurrentCluster().server, server.url);
} finally {
  await server.stop();
}
