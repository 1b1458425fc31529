// The strategies of ReplicaSets, Deployments, DaemonSets and StatefulSets.
// Upstream: k8s.io/kubernetes/pkg/registry/apps.

import { cloneJson, equalJson, equivalent, own } from "../../base/json.ts";
import { type Causes, forbiddenField, invalidValue, required } from "../../model/causes.ts";
import { dnsLabel } from "../../model/names.ts";
import type { ObjectMeta } from "../../model/objects.ts";
import type { Strategy } from "../../registry/strategy.ts";
import { validateImmutable, validateRequiredName, without } from "../checks.ts";
import { POD_TEMPLATE, PVC_SPEC } from "../core/pod/defaults.ts";
import { type PvcSpec, pvcSpec } from "../core/pod/pvc-spec.ts";
import { buildDefaulter, type Defaults, EMPTY, unlessGiven, where } from "../defaults.ts";
import { each, format, nonNegative, oneOf, optional, type Rule, struct, unchecked } from "../rules.ts";
import {
  amountOf,
  countOrPercent,
  countOrShare,
  REPLICATED_SPEC,
  replicaCounts,
  specOrStatus,
  statusCounts,
  validateRunningPods,
  type Workload,
  type WorkloadSpec,
} from "./pod-controller.ts";

interface RollingUpdate {
  maxUnavailable?: number | string;
  maxSurge?: number | string;
}

interface UpdateStrategy {
  type?: string;
  rollingUpdate?: RollingUpdate;
}

interface DeploymentSpec extends WorkloadSpec {
  minReadySeconds?: number;
  progressDeadlineSeconds?: number;
}

interface StatefulSetSpec extends WorkloadSpec {
  updateStrategy?: UpdateStrategy;
  volumeClaimTemplates?: { metadata: ObjectMeta; spec?: PvcSpec }[];
}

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

function rollingUpdateDefaults(rollingUpdate: Required<RollingUpdate>): Defaults {
  return { type: "RollingUpdate", rollingUpdate: [where("type", "RollingUpdate", EMPTY), unlessGiven(rollingUpdate)] };
}

/** `validateRunningPods` checks the selector and the template together. */
const COMMON_FIELDS = { selector: optional(unchecked), template: optional(unchecked), minReadySeconds: nonNegative };

function withFixedSelector(rule: Rule<object>) {
  return function* (workload: Workload, old: Workload | undefined): Causes {
    yield* rule(workload.spec ?? {}, "spec");
    yield* validateImmutable(workload, old, "spec.selector");
  };
}

function* forbidIdleRollingUpdate({ type, rollingUpdate }: UpdateStrategy, field: string): Causes {
  if (rollingUpdate && type !== "RollingUpdate")
    yield forbiddenField(`${field}.rollingUpdate`, `may not be specified when strategy \`type\` is '${type}'`);
}

/** Its feature is off by default in Kubernetes 1.34. */
function dropTerminatingReplicas({ status }: Workload, old: Workload | undefined): void {
  if (old?.status?.terminatingReplicas === undefined) delete status?.terminatingReplicas;
}

const replicaSetSpec = struct<WorkloadSpec>(
  "apps/v1.ReplicaSetSpec",
  { ...COMMON_FIELDS, replicas: nonNegative },
  validateRunningPods,
);

export const replicaSetStrategy: Strategy<Workload> = {
  defaults: buildDefaulter({ spec: REPLICATED_SPEC }),
  prepare: dropTerminatingReplicas,
  validate: specOrStatus<Workload>(withFixedSelector(replicaSetSpec), replicaCounts),
};

const deploymentRollingUpdate = struct<RollingUpdate>(
  "apps/v1.RollingUpdateDeployment",
  { maxUnavailable: countOrShare, maxSurge: countOrPercent },
  function* ({ maxUnavailable, maxSurge }, field) {
    if (amountOf(maxUnavailable) === 0 && amountOf(maxSurge) === 0)
      yield invalidValue(`${field}.maxUnavailable`, maxUnavailable, "may not be 0 when `maxSurge` is 0");
  },
);

const deploymentSpec = struct<DeploymentSpec>(
  "apps/v1.DeploymentSpec",
  {
    ...COMMON_FIELDS,
    replicas: nonNegative,
    revisionHistoryLimit: nonNegative,
    strategy: struct<UpdateStrategy>(
      "apps/v1.DeploymentStrategy",
      { rollingUpdate: deploymentRollingUpdate },
      forbidIdleRollingUpdate,
    ),
  },
  validateRunningPods,
  function* ({ progressDeadlineSeconds = Infinity, minReadySeconds = 0 }, field) {
    if (progressDeadlineSeconds <= minReadySeconds)
      yield invalidValue(
        `${field}.progressDeadlineSeconds`,
        progressDeadlineSeconds,
        "must be greater than minReadySeconds",
      );
  },
);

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

  prepare(deployment, old, { subresource }) {
    dropTerminatingReplicas(deployment, old);
    // A change of annotations raises the generation, because the controller copies them to ReplicaSets.
    const { metadata } = deployment;
    if (old && !subresource && !equivalent(metadata.annotations, old.metadata.annotations))
      metadata.generation = (old.metadata.generation ?? 0) + 1;
  },

  validate: specOrStatus<Workload>(withFixedSelector(deploymentSpec), replicaCounts),
};

/** Under another type than RollingUpdate these settings are ignored. */
function* validateDaemonSetRollingUpdate({ type, rollingUpdate }: UpdateStrategy, field: string): Causes {
  if (type !== "RollingUpdate") return;
  const { maxUnavailable = 0, maxSurge = 0 } = rollingUpdate ?? {};
  const at = `${field}.rollingUpdate`;
  yield* countOrShare(maxUnavailable, `${at}.maxUnavailable`);
  yield* countOrShare(maxSurge, `${at}.maxSurge`);
  const [stops, surges] = [amountOf(maxUnavailable) !== 0, amountOf(maxSurge) !== 0];
  if (stops && surges) yield invalidValue(`${at}.maxSurge`, maxSurge, "may not be set when maxUnavailable is non-zero");
  if (!stops && !surges) yield required(`${at}.maxUnavailable`, "cannot be 0 when maxSurge is 0");
}

const daemonSetSpec = struct<WorkloadSpec>(
  "apps/v1.DaemonSetSpec",
  {
    ...COMMON_FIELDS,
    revisionHistoryLimit: nonNegative,
    updateStrategy: struct("apps/v1.DaemonSetUpdateStrategy", {}, validateDaemonSetRollingUpdate),
  },
  validateRunningPods,
);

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

  validate: specOrStatus<Workload>(withFixedSelector(daemonSetSpec), statusCounts()),
};

const retention = oneOf("Retain", "Delete");

const statefulSetSpec = struct<StatefulSetSpec>(
  "apps/v1.StatefulSetSpec",
  {
    ...COMMON_FIELDS,
    replicas: nonNegative,
    serviceName: format((name) => (name ? dnsLabel(name) : undefined)),
    ordinals: struct("apps/v1.StatefulSetOrdinals", { start: nonNegative }),
    updateStrategy: struct<UpdateStrategy>(
      "apps/v1.StatefulSetUpdateStrategy",
      { rollingUpdate: struct("apps/v1.RollingUpdateStatefulSetStrategy", { partition: nonNegative }) },
      forbidIdleRollingUpdate,
    ),
    persistentVolumeClaimRetentionPolicy: struct("apps/v1.StatefulSetPersistentVolumeClaimRetentionPolicy", {
      whenDeleted: retention,
      whenScaled: retention,
    }),
    volumeClaimTemplates: each(function* ({ metadata, spec = {} }, field) {
      yield* validateRequiredName(`${field}.metadata.name`, metadata.name, dnsLabel);
      yield* pvcSpec(spec, `${field}.spec`);
    }),
  },
  validateStatefulPods,
);

/** The controller replaces the template's hostname and subdomain, and any volume that has the name of a claim. */
function validateStatefulPods({ selector, template, volumeClaimTemplates }: StatefulSetSpec, field: string): Causes {
  const pvcNames = new Set(volumeClaimTemplates?.map(({ metadata }) => metadata.name ?? ""));
  const volumes = template?.spec?.volumes?.map((volume) => {
    const { name = "" } = volume;
    return pvcNames.has(name) ? { name, persistentVolumeClaim: { claimName: name } } : volume;
  });
  const spec = { ...without(template?.spec, "hostname", "subdomain"), volumes };
  return validateRunningPods({ selector, template: { ...template, spec } }, field, [...pvcNames]);
}

export const statefulSetStrategy: Strategy<Workload<StatefulSetSpec>> = {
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

  /** The feature of `maxUnavailable` is off by default in Kubernetes 1.34. */
  prepare({ spec }, old) {
    if (old?.spec?.updateStrategy?.rollingUpdate?.maxUnavailable === undefined)
      delete spec?.updateStrategy?.rollingUpdate?.maxUnavailable;
  },

  validate: specOrStatus<Workload<StatefulSetSpec>>(validateStatefulSet, replicaCounts),
};

function* validateStatefulSet(set: Workload<StatefulSetSpec>, old: Workload<StatefulSetSpec> | undefined): Causes {
  yield* statefulSetSpec(set.spec ?? {}, "spec");
  const immutablePart = ({ spec }: Workload): object => without(spec, ...MUTABLE_STATEFUL_SET_FIELDS);
  if (old && !equalJson(immutablePart(set), immutablePart(old)))
    yield forbiddenField(
      "spec",
      `updates to statefulset spec are limited to ${MUTABLE_STATEFUL_SET_FIELDS.join(", ")}`,
    );
}
