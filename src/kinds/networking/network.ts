// Services and what goes with them. No address and no node port is allocated.

import type { Strategy } from "../../registry/strategy.ts";
import { fixed } from "../checks.ts";
import { filler, TCP_PORT } from "../defaults.ts";

export const networkPolicyStrategy: Strategy = {
  defaults: filler({
    spec: {
      ingress: { ports: TCP_PORT },
      egress: { ports: TCP_PORT },
      policyTypes: ({ egress }) => (egress ? ["Ingress", "Egress"] : ["Ingress"]),
    },
  }),
};

export const ingressClassStrategy: Strategy = {
  defaults: filler({ spec: { parameters: { scope: "Cluster" } } }),
  validate: fixed("spec.controller"),
};
