// The strategies of NetworkPolicies and IngressClasses.
// Upstream: k8s.io/kubernetes/pkg/registry/networking.

import type { Strategy } from "../../registry/strategy.ts";
import { immutableFields } from "../checks.ts";
import { buildDefaulter, TCP_PORT } from "../defaults.ts";

export const networkPolicyStrategy: Strategy = {
  defaults: buildDefaulter({
    spec: {
      ingress: { ports: TCP_PORT },
      egress: { ports: TCP_PORT },
      policyTypes: ({ egress }) => (egress ? ["Ingress", "Egress"] : ["Ingress"]),
    },
  }),
};

export const ingressClassStrategy: Strategy = {
  defaults: buildDefaulter({ spec: { parameters: { scope: "Cluster" } } }),
  validate: immutableFields("spec.controller"),
};
