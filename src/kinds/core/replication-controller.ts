// The strategy of ReplicationControllers.
// Upstream: k8s.io/kubernetes/pkg/registry/core/replicationcontroller.
import type { StringMap } from "../../model/objects.ts";
import type { Strategy } from "../../registry/strategy.ts";
import { buildDefaulter } from "../defaults.ts";
import { REPLICATED_SPEC, validateWorkload, type Workload } from "./pod/template.ts";

const fillReplicated = buildDefaulter({ spec: REPLICATED_SPEC });

export const replicationControllerStrategy: Strategy<Workload<StringMap>> = {
  defaults(controller) {
    fillReplicated(controller);
    const { metadata, spec } = controller;
    const labels = spec?.template?.metadata?.labels;
    if (!labels) return;
    spec.selector ??= { ...labels };
    metadata.labels ??= { ...labels };
  },

  validate: (controller) =>
    validateWorkload({
      ...controller,
      spec: { ...controller.spec, selector: { matchLabels: controller.spec?.selector ?? {} } },
    }),
};
