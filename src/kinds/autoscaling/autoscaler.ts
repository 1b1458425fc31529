// HorizontalPodAutoscalers are stored as v2. Fields that v1 lacks travel in annotations, so a round trip loses nothing.
// Upstream: k8s.io/kubernetes/pkg/registry/autoscaling/horizontalpodautoscaler.

import type { JsonObject } from "../../base/json.ts";
import { isJsonObject, own, valueAt } from "../../base/json.ts";
import { type Causes, invalidValue } from "../../model/causes.ts";
import type { KubeObject, ObjectMeta } from "../../model/objects.ts";
import { builtInSchema } from "../../registry/catalog.ts";
import type { Strategy } from "../../registry/strategy.ts";
import { coerceToSchema } from "../../wire/coerce.ts";
import { validateRequiredName } from "../checks.ts";
import { buildDefaulter, EMPTY } from "../defaults.ts";
import { flattenMetric, type MetricSide, nestMetric } from "./autoscaler-metrics.ts";

interface Autoscaler extends KubeObject {
  spec?: {
    scaleTargetRef?: { kind?: string; name?: string };
    minReplicas?: number;
    maxReplicas?: number;
    metrics?: JsonObject[];
    behavior?: unknown;
    targetCPUUtilizationPercentage?: unknown;
  };
  status?: { currentMetrics?: JsonObject[] | null; conditions?: unknown; currentCPUUtilizationPercentage?: unknown };
}

const PREFIX = "autoscaling.alpha.kubernetes.io/";
const ROUND_TRIP_ANNOTATIONS = ["metrics", "behavior", "current-metrics", "conditions"].map((name) => PREFIX + name);
const DEFAULT_CPU_PERCENT = 80;

const policy = (type: string, value: number): JsonObject => ({ type, value, periodSeconds: 15 });
const fillV2 = buildDefaulter({
  spec: {
    minReplicas: 1,
    metrics: () => cpuMetrics(DEFAULT_CPU_PERCENT, "target"),
    behavior: {
      scaleUp: [
        EMPTY,
        {
          stabilizationWindowSeconds: 0,
          selectPolicy: "Max",
          policies: () => [policy("Pods", 4), policy("Percent", 100)],
        },
      ],
      scaleDown: [EMPTY, { selectPolicy: "Max", policies: () => [policy("Percent", 100)] }],
    },
  },
});

export const autoscalerStrategy: Strategy<Autoscaler> = {
  defaults(autoscaler) {
    fillV2(autoscaler);
    autoscaler.metadata = withRoundTripAnnotations(autoscaler.metadata, {});
  },
  validate: validateBounds,
};

export const autoscalerV1Strategy: Strategy<Autoscaler> = {
  storage: {
    resource: "horizontalpodautoscalers.autoscaling",
    read: (stored) => toV1(stored as Autoscaler),
    write: (object) => toV2(object as Autoscaler),
  },

  defaults({ metadata, spec }) {
    if (!spec) return;
    spec.minReplicas ??= 1;
    if (!own(metadata.annotations, `${PREFIX}metrics`)) spec.targetCPUUtilizationPercentage ??= DEFAULT_CPU_PERCENT;
  },

  /** A write of the object changes only the annotations that hold spec fields, and a status write only the others. */
  prepare(autoscaler, old, { subresource }) {
    const [ofSpec, ofStatus] = subresource ? [old, autoscaler] : [autoscaler, old];
    const kept = ROUND_TRIP_ANNOTATIONS.map((key, index) => [
      key,
      own((index < 2 ? ofSpec : ofStatus)?.metadata.annotations, key),
    ]);
    autoscaler.metadata = withRoundTripAnnotations(autoscaler.metadata, Object.fromEntries(kept));
  },

  *validate(autoscaler): Causes {
    yield* validateBounds(autoscaler);
    try {
      toV2(autoscaler);
    } catch {
      yield invalidValue("metadata.annotations", undefined, `one under ${PREFIX} is not the JSON that it stands for`);
    }
  },
};

function* validateBounds({ spec: { scaleTargetRef, minReplicas = 1, maxReplicas = 0 } = {} }: Autoscaler): Causes {
  yield* validateRequiredName("spec.scaleTargetRef.kind", scaleTargetRef?.kind);
  yield* validateRequiredName("spec.scaleTargetRef.name", scaleTargetRef?.name);
  if (minReplicas < 1) yield invalidValue("spec.minReplicas", minReplicas, "must be at least 1");
  if (maxReplicas < minReplicas) yield invalidValue("spec.maxReplicas", maxReplicas, "must be at least minReplicas");
}

function toV1({ metadata, spec = {}, status = {} }: Autoscaler): KubeObject {
  const { metrics = [], behavior } = spec;
  const cpu = metrics.find((metric) => cpuPercent(metric, "target") !== undefined);
  const others = metrics.filter((metric) => metric !== cpu).map((metric) => flattenMetric(metric, "target"));
  const current = status.currentMetrics ?? [];
  const carried = [
    others,
    recaseKeys(behavior, "toUpperCase"),
    current.map((metric) => flattenMetric(metric, "current")),
    status.conditions,
  ];
  const texts = carried.map((value) =>
    Array.isArray(value) && value.length === 0 ? undefined : JSON.stringify(value),
  );
  const used = current.map((metric) => cpuPercent(metric, "current")).findLast((percent) => percent !== undefined);
  return coerceToVersion("v1", {
    metadata: withRoundTripAnnotations(
      metadata,
      Object.fromEntries(ROUND_TRIP_ANNOTATIONS.map((key, index) => [key, texts[index]])),
    ),
    spec: { ...spec, targetCPUUtilizationPercentage: cpu && cpuPercent(cpu, "target") },
    status: { ...status, currentCPUUtilizationPercentage: used },
  });
}

function toV2({ metadata, spec = {}, status = {} }: Autoscaler): KubeObject {
  const [others, behavior, current, conditions] = ROUND_TRIP_ANNOTATIONS.map((key) =>
    JSON.parse(own(metadata.annotations, key) ?? "null"),
  );
  const nestAll = (metrics: JsonObject[] | null, side: MetricSide): JsonObject[] | undefined =>
    metrics?.map((metric) => nestMetric(metric, side));
  const metrics = [...(nestAll(others, "target") ?? []), ...cpuMetrics(spec.targetCPUUtilizationPercentage, "target")];
  const currentMetrics = nestAll(current, "current") ?? cpuMetrics(status.currentCPUUtilizationPercentage, "current");
  const autoscaler = coerceToVersion("v2", {
    metadata: withRoundTripAnnotations(metadata, {}),
    spec: { ...spec, metrics, behavior: recaseKeys(behavior, "toLowerCase") },
    status: { ...status, currentMetrics, conditions },
  });
  fillV2(autoscaler);
  return autoscaler;
}

function coerceToVersion(version: string, autoscaler: Autoscaler): KubeObject {
  const kind = "HorizontalPodAutoscaler";
  const schema = builtInSchema({ group: "autoscaling", version, kind });
  return coerceToSchema({ ...autoscaler, kind, apiVersion: `autoscaling/${version}` }, schema).value as KubeObject;
}

/** Returns the metadata with its round-trip annotations replaced by these. */
function withRoundTripAnnotations(metadata: ObjectMeta, carried: Record<string, string | undefined>): ObjectMeta {
  const plain = Object.entries(metadata.annotations ?? {}).filter(([key]) => !ROUND_TRIP_ANNOTATIONS.includes(key));
  const all = [
    ...plain,
    ...Object.entries(carried).filter((entry): entry is [string, string] => entry[1] !== undefined),
  ];
  return { ...metadata, annotations: all.length > 0 ? Object.fromEntries(all) : undefined };
}

function cpuPercent({ resource }: JsonObject, side: MetricSide): unknown {
  return valueAt(resource, ["name"]) === "cpu" ? valueAt(resource, [side, "averageUtilization"]) : undefined;
}

function cpuMetrics(averageUtilization: unknown, side: MetricSide): JsonObject[] {
  if (averageUtilization === undefined) return [];
  const numbers = side === "target" ? { type: "Utilization", averageUtilization } : { averageUtilization };
  return [{ type: "Resource", resource: { name: "cpu", [side]: numbers } }];
}

/** In its annotation, the keys of `behavior` start with a capital. */
function recaseKeys(value: unknown, change: "toUpperCase" | "toLowerCase"): unknown {
  if (Array.isArray(value)) return value.map((item) => recaseKeys(item, change));
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, member]) => [key.charAt(0)[change]() + key.slice(1), recaseKeys(member, change)]),
  );
}
