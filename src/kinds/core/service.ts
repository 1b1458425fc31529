// The strategies of Services and Endpoints. No cluster IP and no node port is allocated.
// Upstream: k8s.io/kubernetes/pkg/registry/core/service.
import type { JsonObject } from "../../base/json.ts";
import type { KubeObject } from "../../model/objects.ts";
import type { Strategy } from "../../registry/strategy.ts";
import { buildDefaulter, EMPTY, TCP_PORT, where } from "../defaults.ts";

interface Service extends KubeObject {
  spec?: {
    type?: string;
    ports?: { port?: number; targetPort?: number | string }[];
    sessionAffinity?: string;
    sessionAffinityConfig?: JsonObject;
    internalTrafficPolicy?: string;
  };
}

const fillService = buildDefaulter({
  type: "ClusterIP",
  ports: TCP_PORT,
  sessionAffinity: "None",
  sessionAffinityConfig: [
    where("sessionAffinity", "ClientIP", EMPTY),
    { clientIP: [EMPTY, { timeoutSeconds: 10_800 }] },
  ],
  externalTrafficPolicy: (spec) => (isExternallyAccessible(spec) ? "Cluster" : undefined),
  internalTrafficPolicy: "Cluster",
  allocateLoadBalancerNodePorts: where("type", "LoadBalancer", () => true),
  clusterIPs: ({ clusterIP }) => (clusterIP ? [clusterIP] : undefined),
});

export const serviceStrategy: Strategy<Service> = {
  defaults({ spec }) {
    if (!spec) return;
    fillService(spec);
    for (const port of spec.ports ?? []) port.targetPort ||= port.port;
    if (spec.sessionAffinity === "None") delete spec.sessionAffinityConfig;
    if (spec.type === "ExternalName") delete spec.internalTrafficPolicy;
  },
};

export const endpointsStrategy: Strategy = { defaults: buildDefaulter({ subsets: { ports: TCP_PORT } }) };

function isExternallyAccessible({ type, externalIPs }: JsonObject): boolean {
  return type === "NodePort" || type === "LoadBalancer" || (type === "ClusterIP" && externalIPs !== undefined);
}
