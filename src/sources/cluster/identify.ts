// Which version and distribution of Kubernetes a live cluster is.
import { isJsonObject } from "../../base/json.ts";
import { type KubeVersion, parseKubeVersion } from "../../model/kube-version.ts";
import { StatusError } from "../../model/status.ts";
import { NODES } from "../../model/types/core.ts";
import type { Endpoint } from "../../outbound/endpoint.ts";
import { requestJson } from "../../outbound/request.ts";
import type { Distribution, InventoryItem } from "../inventory/inventory.ts";

export interface ServerIdentity {
  readonly kubeVersion: KubeVersion | undefined;
  readonly distribution: Distribution | undefined;
}

/** What a server refuses to tell stays undefined. */
export async function identifyServer(endpoint: Endpoint): Promise<ServerIdentity> {
  const { gitVersion, emulationMajor, emulationMinor } = await getIfAllowed(endpoint, "/version");
  const { groups } = await getIfAllowed(endpoint, "/apis");
  const version = String(gitVersion);
  // With --emulated-version, a server keeps the rules of a release older than its own.
  const kubeVersion = parseKubeVersion(`${emulationMajor}.${emulationMinor}`) ?? parseKubeVersion(version);
  const isOpenShift = Array.isArray(groups) && groups.some((group) => group?.name === "authorization.openshift.io");
  if (isOpenShift) return { kubeVersion, distribution: "OpenShift" };
  if (version.includes("-eks")) return { kubeVersion, distribution: "EKS" };
  if (version.includes("-gke")) return { kubeVersion, distribution: "GKE" };
  return { kubeVersion, distribution: new URL(endpoint.server).hostname.endsWith(".azmk8s.io") ? "AKS" : undefined };
}

/** AKS does not show in the version, nor in the address behind a proxy. */
export function distributionOfNodes(items: readonly InventoryItem[]): Distribution | undefined {
  const isAks = ({ resource, object }: InventoryItem): boolean =>
    resource === NODES && Object.hasOwn(object.metadata.labels ?? {}, "kubernetes.azure.com/cluster");
  return items.some(isAks) ? "AKS" : undefined;
}

async function getIfAllowed(endpoint: Endpoint, path: string): Promise<Record<string, unknown>> {
  try {
    const answer = await requestJson(endpoint, { method: "GET", path });
    return isJsonObject(answer) ? answer : {};
  } catch (thrown) {
    if (thrown instanceof StatusError && [403, 404].includes(thrown.code)) return {};
    throw thrown;
  }
}
