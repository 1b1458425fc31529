// The strategy of ReplicationControllers.
// Upstream: k8s.io/kubernetes/pkg/registry/core/replicationcontroller.
import type { StringMap } from "../../model/objects.ts";
import type { Strategy } from "../../registry/strategy.ts";
import {
  REPLICATED_SPEC,
  replicaCounts,
  specOrStatus,
  validateRunningPods,
  type Workload,
  type WorkloadSpec,
} from "../apps/pod-controller.ts";
import { buildDefaulter } from "../defaults.ts";
import { nonNegative, struct, unchecked } from "../rules.ts";

const fillReplicated = buildDefaulter({ spec: REPLICATED_SPEC });

const controllerSpec = struct<WorkloadSpec<StringMap>>(
  "core/v1.ReplicationControllerSpec",
  { replicas: nonNegative, minReadySeconds: nonNegative, template: unchecked },
  ({ selector, template }, field) =>
    validateRunningPods({ selector: { matchLabels: selector ?? {} }, template }, field),
);

export const replicationControllerStrategy: Strategy<Workload<WorkloadSpec<StringMap>>> = {
  defaults(controller) {
    fillReplicated(controller);
    const { metadata, spec } = controller;
    const labels = spec?.template?.metadata?.labels;
    if (!labels) return;
    spec.selector ??= { ...labels };
    metadata.labels ??= { ...labels };
  },

  validate: specOrStatus<Workload<WorkloadSpec<StringMap>>>(
    ({ spec = {} }) => controllerSpec(spec, "spec"),
    replicaCounts,
  ),
};
