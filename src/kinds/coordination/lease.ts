// The strategy of Leases.
// Upstream: k8s.io/kubernetes/pkg/registry/coordination/lease.
import { type Causes, invalidValue } from "../../model/causes.ts";
import type { KubeObject } from "../../model/objects.ts";
import type { Strategy } from "../../registry/strategy.ts";

interface Lease extends KubeObject {
  spec?: { leaseDurationSeconds?: number; leaseTransitions?: number; strategy?: string; preferredHolder?: string };
}

export const leaseStrategy: Strategy<Lease> = {
  /** Coordinated leader election is off upstream, which drops its fields. */
  prepare({ spec }) {
    delete spec?.strategy;
    delete spec?.preferredHolder;
  },

  *validate({ spec: { leaseDurationSeconds = 1, leaseTransitions = 0 } = {} }): Causes {
    if (leaseDurationSeconds < 1)
      yield invalidValue("spec.leaseDurationSeconds", leaseDurationSeconds, "must be positive");
    if (leaseTransitions < 0) yield invalidValue("spec.leaseTransitions", leaseTransitions, "must not be negative");
  },
};
