// The parts of a kubeconfig that are left to @kubernetes/client-node: exec plug-ins, auth providers and proxies.
// Upstream: k8s.io/client-go/plugin/pkg/client/auth/exec/exec.go.
import { basename } from "node:path";
import type { KubeConfig, User } from "@kubernetes/client-node";
import { isJsonObject } from "../base/json.ts";
import { messageOf, UsageError } from "../base/usage-error.ts";
import { clusterOf, extrasOf, pluginFailureOf } from "./client-node.ts";
import type { Endpoint, RequestExtras } from "./endpoint.ts";
import type { KubeconfigSection } from "./kubeconfig-section.ts";

/** Nothing if the endpoint needs none of them. The library loads at the first request. */
export function pluginExtras(endpoint: Endpoint, section: KubeconfigSection | undefined): Endpoint["extras"] {
  // As in kubectl, a credential that is given outright wins over a plug-in.
  const plugin = section && !endpoint.token && !endpoint.cert ? pluginOf(section, endpoint) : undefined;
  if (!plugin && !endpoint.proxyUrl) return undefined;
  let config: Promise<KubeConfig> | undefined;
  let running: Promise<RequestExtras> | undefined;
  const run = async (): Promise<RequestExtras> => {
    config ??= configOf(endpoint, plugin);
    const extras = await extrasOf(await config);
    if (plugin && !extras.cert && !extras.headers?.authorization) throw new Error("it gave no credential");
    return extras;
  };
  const explain = (thrown: unknown): never => {
    if (plugin && section) throw section.problem(`the credential plug-in failed: ${pluginFailureOf(thrown)}`);
    throw new UsageError(`the kubeconfig's proxy-url cannot be used: ${messageOf(thrown)}`);
  };
  // Requests that start together share one run, since a plug-in may open a browser to log in.
  return () => {
    running ??= run()
      .catch(explain)
      .finally(() => {
        running = undefined;
      });
    return running;
  };
}

async function configOf(endpoint: Endpoint, plugin: Partial<User> | undefined): Promise<KubeConfig> {
  const { KubeConfig } = await import("@kubernetes/client-node");
  const config = new KubeConfig();
  const [certData, keyData] = [endpoint.cert, endpoint.key].map((pem) => pem && Buffer.from(pem).toString("base64"));
  config.loadFromClusterAndUser(clusterOf(endpoint), { name: "user", certData, keyData, ...plugin });
  return config;
}

function pluginOf(user: KubeconfigSection, endpoint: Endpoint): Partial<User> | undefined {
  if (user.has("exec")) return { exec: execOf(user, endpoint) };
  return user.has("auth-provider") ? { authProvider: user.value("auth-provider") } : undefined;
}

/** With the two things that kubectl does and client-node does not: a relative command, and KUBERNETES_EXEC_INFO. */
function execOf(user: KubeconfigSection, endpoint: Endpoint): User["exec"] {
  const exec = user.value("exec");
  if (!isJsonObject(exec) || typeof exec.command !== "string") throw user.problem("exec.command is missing");
  const { server, caData, tlsServerName, skipTLSVerify, proxyUrl } = clusterOf(endpoint);
  const cluster = {
    server,
    "certificate-authority-data": caData,
    "tls-server-name": tlsServerName,
    "insecure-skip-tls-verify": skipTLSVerify,
    "proxy-url": proxyUrl,
  };
  const spec = { interactive: false, ...(exec.provideClusterInfo === true && { cluster }) };
  const info = JSON.stringify({ apiVersion: exec.apiVersion, kind: "ExecCredential", spec });
  return {
    command: basename(exec.command) === exec.command ? exec.command : user.resolve(exec.command),
    args: exec.args ?? [],
    env: [...(Array.isArray(exec.env) ? exec.env : []), { name: "KUBERNETES_EXEC_INFO", value: info }],
  };
}
