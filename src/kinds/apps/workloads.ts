// The strategies of ReplicaSets, Deployments, DaemonSets and StatefulSets.
// Upstream: k8s.io/kubernetes/pkg/registry/apps.

import { cloneJson, equalJson, equivalent, own } from "../../base/json.ts";
import { type Causes, forbiddenField } from "../../model/causes.ts";
import type { Strategy } from "../../registry/strategy.ts";
import { without } from "../checks.ts";
import { POD_TEMPLATE, PVC_SPEC } from "../core/pod/defaults.ts";
import { REPLICATED_SPEC, validateWorkload, type Workload } from "../core/pod/template.ts";
import { buildDefaulter, type Defaults, EMPTY, where } from "../defaults.ts";

const TEMPLATE_GENERATION = "deprecated.daemonset.template.generation";
const MUTABLE_STATEFUL_SET_FIELDS = [
  "replicas",
  "ordinals",
  "template",
  "updateStrategy",
  "revisionHistoryLimit",
  "persistentVolumeClaimRetentionPolicy",
  "minReadySeconds",
];

function rollingUpdateDefaults(rollingUpdate: Defaults): Defaults {
  return { type: "RollingUpdate", rollingUpdate: [where("type", "RollingUpdate", EMPTY), rollingUpdate] };
}

export const replicaSetStrategy: Strategy<Workload> = {
  defaults: buildDefaulter({ spec: REPLICATED_SPEC }),
  validate: validateWorkload,
};

export const deploymentStrategy: Strategy<Workload> = {
  defaults: buildDefaulter({
    spec: {
      ...REPLICATED_SPEC,
      strategy: rollingUpdateDefaults({ maxUnavailable: "25%", maxSurge: "25%" }),
      revisionHistoryLimit: 10,
      progressDeadlineSeconds: 600,
    },
  }),

  subresources: {
    status: {
      take(result, _sent, old) {
        result.metadata.labels = cloneJson(old.metadata.labels);
      },
    },
  },

  /** A change of annotations raises the generation, because the controller copies them to ReplicaSets. */
  prepare({ metadata }, old, { subresource }) {
    if (old && !subresource && !equivalent(metadata.annotations, old.metadata.annotations))
      metadata.generation = (old.metadata.generation ?? 0) + 1;
  },

  validate: validateWorkload,
};

export const daemonSetStrategy: Strategy<Workload> = {
  defaults: buildDefaulter({
    spec: {
      template: POD_TEMPLATE,
      updateStrategy: rollingUpdateDefaults({ maxUnavailable: 1, maxSurge: 0 }),
      revisionHistoryLimit: 10,
    },
  }),

  prepare({ metadata, spec }, old) {
    const last = Math.max(
      Number.parseInt(own((old?.metadata ?? metadata).annotations, TEMPLATE_GENERATION) ?? "", 10) || 1,
      1,
    );
    const changed = old && !equalJson(spec?.template, old.spec?.template);
    metadata.annotations = { ...metadata.annotations, [TEMPLATE_GENERATION]: String(changed ? last + 1 : last) };
  },

  validate: validateWorkload,
};

export const statefulSetStrategy: Strategy<Workload> = {
  defaults: buildDefaulter({
    spec: {
      ...REPLICATED_SPEC,
      podManagementPolicy: "OrderedReady",
      // A strategy that names its type gets no `rollingUpdate`.
      updateStrategy: {
        rollingUpdate: [({ type }) => (type ? undefined : {}), { partition: 0 }],
        type: "RollingUpdate",
      },
      revisionHistoryLimit: 10,
      persistentVolumeClaimRetentionPolicy: [EMPTY, { whenDeleted: "Retain", whenScaled: "Retain" }],
      volumeClaimTemplates: {
        apiVersion: "v1",
        kind: "PersistentVolumeClaim",
        spec: PVC_SPEC,
        status: { phase: "Pending" },
      },
    },
  }),

  *validate(set, old): Causes {
    yield* validateWorkload(set, old);
    const immutablePart = ({ spec }: Workload): object => without(spec, "selector", ...MUTABLE_STATEFUL_SET_FIELDS);
    if (old && !equalJson(immutablePart(set), immutablePart(old)))
      yield forbiddenField(
        "spec",
        `updates to statefulset spec are limited to ${MUTABLE_STATEFUL_SET_FIELDS.join(", ")}`,
      );
  },
};
