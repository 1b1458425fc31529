// The metrics of a v2 autoscaler in the flat form that v1 keeps in annotations, and back.

import type { JsonObject } from "../../base/json.ts";
import { isJsonObject, own, valueAt } from "../../base/json.ts";

/** The field that holds a metric's numbers: `target` in the spec and `current` in the status. */
export type Side = "target" | "current";

/** For each source of a metric: its fields in v1, each with its path in v2. */
function fieldsOf(side: Side): Record<string, Record<string, string[]>> {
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

export function flattened(metric: JsonObject, side: Side): JsonObject {
  return eachSource(metric, side, (source, fields) =>
    Object.fromEntries(fields.map(([name, path]) => [name, valueAt(source, path)])),
  );
}

export function nested(metric: JsonObject, side: Side): JsonObject {
  return eachSource(metric, side, (source, fields) => {
    const result: JsonObject = {};
    for (const [name, [outer = "", inner]] of fields)
      result[outer] = inner ? { ...(result[outer] as object), [inner]: own(source, name) } : own(source, name);
    if (side === "target") result.target = typed(result.target as JsonObject);
    return result;
  });
}

function typed(target: JsonObject): JsonObject {
  if (target.averageUtilization !== undefined) return { ...target, type: "Utilization" };
  return { ...target, type: target.averageValue === undefined ? "Value" : "AverageValue" };
}

function eachSource(
  metric: JsonObject,
  side: Side,
  convert: (source: JsonObject, fields: [string, string[]][]) => JsonObject,
): JsonObject {
  const result: JsonObject = { type: metric.type };
  for (const [name, fields] of Object.entries(fieldsOf(side))) {
    const source = metric[name];
    if (isJsonObject(source)) result[name] = convert(source, Object.entries(fields));
  }
  return result;
}
