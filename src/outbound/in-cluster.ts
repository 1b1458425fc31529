// How a pod reaches its own cluster's API server.
// Upstream: k8s.io/client-go/rest/config.go.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { UsageError } from "../base/usage-error.ts";
import type { Endpoint } from "./endpoint.ts";

export const POD_FOLDER = "/var/run/secrets/kubernetes.io/serviceaccount";

/** Undefined outside a pod. */
export function inClusterEndpoint(folder = POD_FOLDER): Endpoint | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = process.env;
  if (!host || !port) return undefined;
  const server = `https://${host.includes(":") ? `[${host}]` : host}:${port}`;
  // The kubelet replaces the token, so it is read for each request.
  return { server, ca: readPodFile(folder, "ca.crt"), token: () => readPodFile(folder, "token") };
}

export function readPodFile(folder: string, name: string): string {
  const text = readFileSync(join(folder, name), "utf8").trim();
  if (text === "") throw new UsageError(`${join(folder, name)} is empty`);
  return text;
}
