// How the client library finds the API server and its own credential.
import { readFileSync } from "node:fs";
import type { KubeConfig } from "@kubernetes/client-node";
import { messageOf, UsageError } from "../base/usage-error.ts";
import { extrasOf, pluginFailureOf } from "../outbound/client-node.ts";
import type { Endpoint, KubeconfigContext, RequestExtras } from "../outbound/endpoint.ts";
import { inClusterEndpoint, POD_FOLDER, readPodFile } from "../outbound/in-cluster.ts";
import { KubevouchError } from "./error.ts";

export interface ConnectionOptions {
  /** A kubeconfig's path, or a loaded configuration. Without it: `$KUBECONFIG`, else the pod's own account. */
  readonly kubeconfig?: string | KubeConfig;
  /** A context of the kubeconfig file other than its current one. */
  readonly context?: string;
}

/** Sends nothing. It never reads ~/.kube/config unasked, so a program cannot act as its developer by accident. */
export async function openConnection(options: ConnectionOptions, podFolder = POD_FOLDER): Promise<KubeconfigContext> {
  try {
    const connection = await loadConnection(options, podFolder);
    // The library has back-offs of its own, which a caller's time-out bounds.
    const endpoint = { ...connection.endpoint, retriesReads: false };
    if (new URL(endpoint.server).protocol === "https:") return { ...connection, endpoint };
    throw new Error("the server must be an https:// URL, since tokens travel to it");
  } catch (thrown) {
    throw new KubevouchError("invalid-configuration", messageOf(thrown));
  }
}

async function loadConnection(
  { kubeconfig, context }: ConnectionOptions,
  podFolder: string,
): Promise<KubeconfigContext> {
  if (typeof kubeconfig === "string" || (kubeconfig === undefined && process.env.KUBECONFIG)) {
    const { kubeconfigsOfEnvironment, readUserKubeconfig } = await import("../outbound/kubeconfig.ts");
    const paths = kubeconfig === undefined ? kubeconfigsOfEnvironment() : [kubeconfig];
    if (paths) return readUserKubeconfig(paths, context);
  }
  if (context !== undefined)
    throw new Error("context needs a kubeconfig file; on a KubeConfig, call setCurrentContext");
  return kubeconfig === undefined ? inCluster(podFolder) : fromKubeConfig(kubeconfig as KubeConfig);
}

function inCluster(folder: string): KubeconfigContext {
  const endpoint = inClusterEndpoint(folder);
  if (!endpoint) throw new Error("this is not a pod and KUBECONFIG is not set: give the option kubeconfig");
  return { endpoint, namespace: readPodFile(folder, "namespace") };
}

function fromKubeConfig(config: KubeConfig): KubeconfigContext {
  if (typeof config?.getCurrentCluster !== "function") throw new Error("kubeconfig must be a path or a KubeConfig");
  const cluster = config.getCurrentCluster();
  if (!cluster) throw new Error("the KubeConfig has no current cluster");
  const { server, caFile, caData, tlsServerName, skipTLSVerify, proxyUrl } = cluster;
  const context = config.getCurrentContext();
  const extras = async (): Promise<RequestExtras> => {
    // Another context's credential must not go to this server.
    if (config.getCurrentContext() !== context || config.getCurrentCluster()?.server !== server)
      throw new UsageError("the KubeConfig's current context has changed since it was given");
    return extrasOf(config).catch((thrown: unknown) => {
      throw new UsageError(`the KubeConfig gave no credential: ${pluginFailureOf(thrown)}`);
    });
  };
  const ca = caFile ? readFileSync(caFile, "utf8") : Buffer.from(caData ?? "", "base64").toString() || undefined;
  const endpoint: Endpoint = {
    server,
    ca,
    serverName: tlsServerName,
    unsafeUnverified: skipTLSVerify,
    proxyUrl,
    extras,
  };
  return { endpoint, namespace: config.getContextObject(context)?.namespace };
}
