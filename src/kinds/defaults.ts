// Turns a table of defaults into a function that fills them in.
// Upstream: k8s.io/kubernetes/pkg/apis/core/v1/defaults.go.
import type { JsonObject } from "../base/json.ts";

/** Gives the default of a field from the object that holds it, or undefined if it has none there. */
type Computed = (parent: JsonObject) => unknown;

/**
 * A scalar or a function is the value of a field that is absent or "". A nested table applies to a field that is present, and
 * to each item if that is a list. A list of these applies in order.
 */
export interface Defaults {
  readonly [field: string]: Default | readonly Default[];
}
type Default = string | number | boolean | Computed | Defaults;
type Fill = (parent: JsonObject) => void;

export const EMPTY: Computed = () => ({});
export const TCP_PORT: Defaults = { protocol: "TCP" };

/** A default that holds only where another field has this value. */
export function where(field: string, wanted: string, value: Computed): Computed {
  return (parent) => (parent[field] === wanted ? value(parent) : undefined);
}

/** Defaults of pointer fields, in which "" is a value, for validation to refuse. */
export function unlessGiven(values: Readonly<Record<string, string | number>>): Defaults {
  return Object.fromEntries(
    Object.entries(values).map(([field, value]): [string, Computed] => [field, (parent) => parent[field] ?? value]),
  );
}

export function buildDefaulter(table: Defaults): (object: object) => void {
  const fills = Object.entries(table).flatMap(([field, entry]) => [entry].flat().map((each) => buildFill(field, each)));
  return (object) => {
    for (const fill of fills) fill(object as JsonObject);
  };
}

function buildFill(field: string, entry: Default): Fill {
  if (typeof entry === "object") return buildNestedFill(field, buildDefaulter(entry));
  return (parent) => {
    if ((parent[field] ?? "") !== "") return;
    const value = typeof entry === "function" ? entry(parent) : entry;
    if (value !== undefined) parent[field] = value;
  };
}

function buildNestedFill(field: string, fill: (object: object) => void): Fill {
  return (parent) => {
    const value = parent[field];
    if (Array.isArray(value)) for (const item of value) fill(item);
    else if (value) fill(value);
  };
}
