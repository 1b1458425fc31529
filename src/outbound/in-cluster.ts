// How a pod reaches its own cluster's API server.
// Upstream: k8s.io/client-go/rest/config.go.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { UsageError } from "../base/usage-error.ts";
import type { Endpoint, KubeconfigContext } from "./endpoint.ts";

export const POD_FOLDER = "/var/run/secrets/kubernetes.io/serviceaccount";

/** Undefined outside a pod. */
export function inClusterEndpoint(folder = POD_FOLDER): Endpoint | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = process.env;
  if (!host || !port) return undefined;
  const server = `https://${host.includes(":") ? `[${host}]` : host}:${port}`;
  // The kubelet replaces the token, so it is read for each request.
  return { server, ca: readPodFile(folder, "ca.crt"), token: () => readPodFile(folder, "token") };
}

/** What a command uses where there is no kubeconfig. Undefined outside a pod, and in one that mounts no token. */
export function podContext(folder = POD_FOLDER): KubeconfigContext | undefined {
  const endpoint = existsSync(join(folder, "token")) ? inClusterEndpoint(folder) : undefined;
  if (!endpoint) return undefined;
  const mounted = existsSync(join(folder, "namespace")) ? readPodFile(folder, "namespace") : undefined;
  return { endpoint: { ...endpoint, retriesReads: true }, namespace: process.env.POD_NAMESPACE || mounted };
}

export function readPodFile(folder: string, name: string): string {
  const text = readFileSync(join(folder, name), "utf8").trim();
  if (text === "") throw new UsageError(`${join(folder, name)} is empty`);
  return text;
}
