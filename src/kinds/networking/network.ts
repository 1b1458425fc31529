// Services and what goes with them. No address and no node port is allocated.

import type { JsonObject } from "../../base/json.ts";
import type { KubeObject } from "../../model/objects.ts";
import type { Strategy } from "../../registry/strategy.ts";
import { fixed } from "../checks.ts";
import { type Defaults, EMPTY, filler, where } from "../defaults.ts";

interface Service extends KubeObject {
  spec?: {
    type?: string;
    ports?: { port?: number; targetPort?: number | string }[];
    sessionAffinity?: string;
    sessionAffinityConfig?: JsonObject;
    internalTrafficPolicy?: string;
  };
}

const TCP: Defaults = { protocol: "TCP" };

const fillService = filler({
  type: "ClusterIP",
  ports: TCP,
  sessionAffinity: "None",
  sessionAffinityConfig: [
    where("sessionAffinity", "ClientIP", EMPTY),
    { clientIP: [EMPTY, { timeoutSeconds: 10_800 }] },
  ],
  externalTrafficPolicy: (spec) => (isReachedFromOutside(spec) ? "Cluster" : undefined),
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

export const endpointsStrategy: Strategy = { defaults: filler({ subsets: { ports: TCP } }) };

export const endpointSliceStrategy: Strategy = {
  defaults: filler({ ports: { ...TCP, name: "" } }),
  validate: fixed("addressType"),
};

export const networkPolicyStrategy: Strategy = {
  defaults: filler({
    spec: {
      ingress: { ports: TCP },
      egress: { ports: TCP },
      policyTypes: ({ egress }) => (egress ? ["Ingress", "Egress"] : ["Ingress"]),
    },
  }),
};

export const ingressClassStrategy: Strategy = {
  defaults: filler({ spec: { parameters: { scope: "Cluster" } } }),
  validate: fixed("spec.controller"),
};

function isReachedFromOutside({ type, externalIPs }: JsonObject): boolean {
  return type === "NodePort" || type === "LoadBalancer" || (type === "ClusterIP" && externalIPs !== undefined);
}
