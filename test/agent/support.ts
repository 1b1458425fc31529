import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { runAgent } from "../../src/agent/agent.ts";
import { kubeconfigText } from "../../src/outbound/kubeconfig-text.ts";
import { binding, pod, role, secret } from "../parity/lib/objects.mjs";
import { collectionOf } from "../support/engine.ts";
import { folderWith } from "../support/folder.ts";
import { ManualClock } from "../support/manual-clock.ts";
import { runningServer } from "../support/running.ts";

export const PODS = "/api/v1/namespaces/default/pods";
export const TOKEN = "joiner.0123456789abcdef";
const CSR_ROLE = "system:certificates.k8s.io:certificatesigningrequests";

const grant = (name, group) => binding(null, `join:${name}`, role(null, name), [{ kind: "Group", name: group }]);
export const MAY_ASK = [
  secret("kube-system", "bootstrap-token-joiner", {
    type: "bootstrap.kubernetes.io/token",
    stringData: { "token-id": "joiner", "token-secret": TOKEN.slice(7), "usage-bootstrap-authentication": "true" },
  }),
  grant("system:node-bootstrapper", "system:bootstrappers"),
];
export const MAY_JOIN = [
  ...MAY_ASK,
  grant(`${CSR_ROLE}:nodeclient`, "system:bootstrappers"),
  grant(`${CSR_ROLE}:selfnodeclient`, "system:nodes"),
];

export const TOKEN_SOURCE = { serviceAccountToken: { audience: "reports", path: "token", expirationSeconds: 3600 } };
export const podWith = (name, sources, nodeName = "node-a", metadata = {}) =>
  pod("default", name, { nodeName, volumes: [{ name: "files", projected: { sources } }] }, metadata);
export const textOf = (path) => (existsSync(path) ? readFileSync(path, "utf8") : undefined);

export function bootstrapFile(server, ca, token = TOKEN) {
  return join(folderWith({ config: kubeconfigText({ server, ca, user: { name: "joiner", token } }) }), "config");
}

export async function createAll(admin, objects) {
  for (const object of objects) expect(await admin.post(collectionOf(object), object)).toMatchObject({ code: 201 });
}

/** A server and the agent of node-a, both in this process and on one clock that the test advances. */
export async function cluster({ grants = MAY_JOIN, options = {} } = {}) {
  const clock = new ManualClock();
  const all = { enableBootstrapTokenAuth: true, ...options };
  const rootDir = folderWith();
  const it = {
    clock,
    rootDir,
    logged: [],
    server: await runningServer({ clock, options: all }),
    create: (...objects) => createAll(it.server.admin, objects),
    path: (path) => join(rootDir, "pods/default", path),
    file: (path) => textOf(it.path(path)),
    /** Each look lets a little time pass, so that pauses between attempts end. */
    soon: (look) =>
      expect.poll(
        () => {
          clock.advance(500);
          return look();
        },
        { timeout: 15_000, interval: 10 },
      ),
    warnings: () => JSON.stringify(it.logged.filter(({ level }) => level === "warn")),
    async restartServer() {
      const securePort = Number(new URL(it.server.url).port);
      it.server = await runningServer({ clock, dataDir: it.server.dataDir, options: { ...all, securePort } });
    },
    startAgent(more = {}) {
      const at = (level) => (message, fields) => it.logged.push({ level, message, ...fields });
      const log = { info: at("info"), warn: at("warn"), error: at("error") };
      const bootstrapKubeconfig = bootstrapFile(it.server.url, it.server.file("ca.crt"));
      const stopping = new AbortController();
      const given = { nodeName: "node-a", rootDir, bootstrapKubeconfig, ...more };
      const ended = runAgent(given, { clock, log, signal: stopping.signal });
      const stop = async () => {
        stopping.abort();
        await ended.catch(() => {});
      };
      onTestFinished(stop);
      return { ended, stop };
    },
  };
  await it.create(...grants);
  return it;
}
