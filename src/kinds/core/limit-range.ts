// The defaults of LimitRanges.
// Upstream: k8s.io/kubernetes/pkg/apis/core/v1/defaults.go.
import type { KubeObject, StringMap } from "../../model/objects.ts";
import type { Strategy } from "../../registry/strategy.ts";

interface LimitRange extends KubeObject {
  spec?: {
    limits?:
      | { type?: string; max?: StringMap; min?: StringMap; default?: StringMap; defaultRequest?: StringMap }[]
      | null;
  };
}

export const limitRangeStrategy: Strategy<LimitRange> = {
  defaults({ spec }) {
    for (const limit of spec?.limits ?? []) {
      if (limit.type !== "Container") continue;
      if (limit.max) limit.default = { ...limit.max, ...limit.default };
      if (limit.min || limit.default)
        limit.defaultRequest = { ...limit.min, ...limit.default, ...limit.defaultRequest };
    }
  },
};
