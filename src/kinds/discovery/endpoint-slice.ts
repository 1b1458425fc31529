// The strategy of EndpointSlices.
// Upstream: k8s.io/kubernetes/pkg/registry/discovery/endpointslice.
import type { Strategy } from "../../registry/strategy.ts";
import { immutableFields } from "../checks.ts";
import { buildDefaulter, TCP_PORT } from "../defaults.ts";

export const endpointSliceStrategy: Strategy = {
  defaults: buildDefaulter({ ports: { ...TCP_PORT, name: "" } }),
  validate: immutableFields("addressType"),
};
