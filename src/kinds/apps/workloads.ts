// The kinds that keep a number of pods running.

import { cloneJson, equalJson, equivalent, own } from "../../base/json.ts";
import { type Causes, forbiddenField } from "../../model/causes.ts";
import type { Strategy } from "../../registry/strategy.ts";
import { without } from "../checks.ts";
import { CLAIM_SPEC, POD_TEMPLATE } from "../core/pod/defaults.ts";
import { REPLICATED, type Workload, workloadCauses } from "../core/pod/template.ts";
import { type Defaults, EMPTY, filler, where } from "../defaults.ts";

const TEMPLATE_GENERATION = "deprecated.daemonset.template.generation";
const CHANGEABLE_IN_STATEFUL_SET = [
  "replicas",
  "ordinals",
  "template",
  "updateStrategy",
  "revisionHistoryLimit",
  "persistentVolumeClaimRetentionPolicy",
  "minReadySeconds",
];

function rolling(rollingUpdate: Defaults): Defaults {
  return { type: "RollingUpdate", rollingUpdate: [where("type", "RollingUpdate", EMPTY), rollingUpdate] };
}

export const replicaSetStrategy: Strategy<Workload> = {
  defaults: filler({ spec: REPLICATED }),
  validate: workloadCauses,
};

export const deploymentStrategy: Strategy<Workload> = {
  defaults: filler({
    spec: {
      ...REPLICATED,
      strategy: rolling({ maxUnavailable: "25%", maxSurge: "25%" }),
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

  /** Its controller copies annotations to ReplicaSets, so a change of them is work to be observed. */
  prepare({ metadata }, old, { subresource }) {
    if (old && !subresource && !equivalent(metadata.annotations, old.metadata.annotations))
      metadata.generation = (old.metadata.generation ?? 0) + 1;
  },

  validate: workloadCauses,
};

export const daemonSetStrategy: Strategy<Workload> = {
  defaults: filler({
    spec: {
      template: POD_TEMPLATE,
      updateStrategy: rolling({ maxUnavailable: 1, maxSurge: 0 }),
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

  validate: workloadCauses,
};

export const statefulSetStrategy: Strategy<Workload> = {
  defaults: filler({
    spec: {
      ...REPLICATED,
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
        spec: CLAIM_SPEC,
        status: { phase: "Pending" },
      },
    },
  }),

  *validate(set, old): Causes {
    yield* workloadCauses(set, old);
    const fixedPart = ({ spec }: Workload): object => without(spec, "selector", ...CHANGEABLE_IN_STATEFUL_SET);
    if (old && !equalJson(fixedPart(set), fixedPart(old)))
      yield forbiddenField(
        "spec",
        `updates to statefulset spec are limited to ${CHANGEABLE_IN_STATEFUL_SET.join(", ")}`,
      );
  },
};
