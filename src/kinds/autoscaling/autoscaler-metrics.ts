// Converts an autoscaler's metrics between v2 and the flat form that v1 keeps in annotations.
// Upstream: k8s.io/kubernetes/pkg/apis/autoscaling/v1/conversion.go.

import type { JsonObject } from "../../base/json.ts";
import { isJsonObject, own, valueAt } from "../../base/json.ts";

/** The field that holds a metric's numbers: `target` in the spec and `current` in the status. */
export type MetricSide = "target" | "current";

/** For each source of a metric: its fields in v1, each with its path in v2. */
function buildFieldPaths(side: MetricSide): Record<string, Record<string, string[]>> {
  const value = { [`${side}Value`]: [side, "value"] };
  const average = { [`${side}AverageValue`]: [side, "averageValue"] };
  const resource = { name: ["name"], [`${side}AverageUtilization`]: [side, "averageUtilization"], ...average };
  const [metricName, selector] = [
    ["metric", "name"],
    ["metric", "selector"],
  ];
  return {
    object: { target: ["describedObject"], metricName, ...value, selector, averageValue: [side, "averageValue"] },
    pods: { metricName, ...average, selector },
    resource,
    containerResource: { ...resource, container: ["container"] },
    external: { metricName, metricSelector: selector, ...value, ...average },
  };
}

export function flattenMetric(metric: JsonObject, side: MetricSide): JsonObject {
  return convertSources(metric, side, (source, fields) =>
    Object.fromEntries(fields.map(([name, path]) => [name, valueAt(source, path)])),
  );
}

export function nestMetric(metric: JsonObject, side: MetricSide): JsonObject {
  return convertSources(metric, side, (source, fields) => {
    const result: JsonObject = {};
    for (const [name, [outer = "", inner]] of fields)
      result[outer] = inner ? { ...(result[outer] as object), [inner]: own(source, name) } : own(source, name);
    if (side === "target") result.target = withTargetType(result.target as JsonObject);
    return result;
  });
}

function withTargetType(target: JsonObject): JsonObject {
  if (target.averageUtilization !== undefined) return { ...target, type: "Utilization" };
  return { ...target, type: target.averageValue === undefined ? "Value" : "AverageValue" };
}

function convertSources(
  metric: JsonObject,
  side: MetricSide,
  convert: (source: JsonObject, fields: [string, string[]][]) => JsonObject,
): JsonObject {
  const result: JsonObject = { type: metric.type };
  for (const [name, fields] of Object.entries(buildFieldPaths(side))) {
    const source = metric[name];
    if (isJsonObject(source)) result[name] = convert(source, Object.entries(fields));
  }
  return result;
}
