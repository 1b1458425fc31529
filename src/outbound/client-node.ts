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

/** The credential that client-node would add to a request now. That may run a credential plug-in. */
export async function extrasOf(
  config: Pick<KubeConfig, "applyToHTTPSOptions" | "getCurrentCluster">,
): Promise<RequestExtras> {
  const options: RequestOptions = { rejectUnauthorized: !config.getCurrentCluster()?.skipTLSVerify };
  await config.applyToHTTPSOptions(options);
  const headers = Object.entries(options.headers ?? {}).map(([name, value]) => [name.toLowerCase(), `${value}`.trim()]);
  if (options.auth) headers.push(["authorization", `Basic ${Buffer.from(options.auth).toString("base64")}`]);
  return { cert: options.cert, key: options.key, headers: Object.fromEntries(headers) };
}

/** Gets the token of a kubeconfig's `auth-provider`, such as `oidc`. The library loads at the first request. */
export function authProviderExtras(authProvider: unknown, server: Endpoint): () => Promise<RequestExtras> {
  let config: Promise<KubeConfig> | undefined;
  let running: Promise<RequestExtras> | undefined;
  const load = async (): Promise<KubeConfig> => {
    const { KubeConfig } = await import("@kubernetes/client-node");
    const loaded = new KubeConfig();
    loaded.loadFromClusterAndUser(clusterOf(server), { name: "user", authProvider });
    return loaded;
  };
  const run = async (): Promise<RequestExtras> => {
    config ??= load();
    const extras = await extrasOf(await config);
    if (!extras.headers?.authorization) throw new Error("it gave no credential");
    return extras;
  };
  // Requests that start together share one run, since a refresh token may be good for one use only.
  return () => {
    running ??= run().finally(() => {
      running = undefined;
    });
    return running;
  };
}

/** A parser's message quotes what the plug-in printed, which may be a token. */
export function pluginFailureOf(thrown: unknown): string {
  if (thrown instanceof SyntaxError || thrown instanceof TypeError) return "it gave no valid ExecCredential";
  return messageOf(thrown).trim().replace(/\s+/g, " ") || "it ended with an error and no message";
}
