// The bridge to @kubernetes/client-node, which is slow to import: only its types are imported here.
import type { RequestOptions } from "node:https";
import type { Cluster, KubeConfig } from "@kubernetes/client-node";
import { messageOf } from "../base/usage-error.ts";
import type { Endpoint, RequestExtras } from "./endpoint.ts";

/** How to reach and verify the endpoint's server, and none of its credentials. */
export function clusterOf({ server, ca, serverName, unsafeUnverified = false, proxyUrl }: Endpoint): Cluster {
  const caData = ca && Buffer.from(ca).toString("base64");
  return { name: "cluster", server, caData, tlsServerName: serverName, skipTLSVerify: unsafeUnverified, proxyUrl };
}

/** What client-node would add to a request now. That may run a credential plug-in. */
export async function extrasOf(
  config: Pick<KubeConfig, "applyToHTTPSOptions" | "getCurrentCluster">,
): Promise<RequestExtras> {
  const cluster = config.getCurrentCluster();
  const options: RequestOptions = { rejectUnauthorized: !cluster?.skipTLSVerify };
  await config.applyToHTTPSOptions(options);
  const headers = Object.entries(options.headers ?? {}).map(([name, value]) => [name.toLowerCase(), `${value}`.trim()]);
  if (options.auth) headers.push(["authorization", `Basic ${Buffer.from(options.auth).toString("base64")}`]);
  // Its agents keep no connection open, so one is used only where a proxy needs it.
  const agent = cluster?.proxyUrl ? options.agent : undefined;
  return { agent, cert: options.cert, key: options.key, headers: Object.fromEntries(headers) };
}

/** A parser's message quotes what the plug-in printed, which may be a token. */
export function pluginFailureOf(thrown: unknown): string {
  if (thrown instanceof SyntaxError || thrown instanceof TypeError) return "it gave no valid ExecCredential";
  return messageOf(thrown).trim().replace(/\s+/g, " ") || "it ended with an error and no message";
}
