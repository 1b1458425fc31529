// Defaults as data.
import type { JsonObject } from "../base/json.ts";

/** Gives the default of a field from the object that holds it, or undefined if it has none there. */
type Computed = (holder: JsonObject) => unknown;

/**
 * A scalar or a function is the value of a field that is absent or "". A nested table applies to a field that is present, and
 * to each item if that is a list. A list of these applies in order.
 */
export interface Defaults {
  readonly [field: string]: Default | readonly Default[];
}
type Default = string | number | boolean | Computed | Defaults;
type Fill = (holder: JsonObject) => void;

export const EMPTY: Computed = () => ({});
export const TCP_PORT: Defaults = { protocol: "TCP" };

/** A default that holds only where another field has this value. */
export function where(field: string, wanted: string, value: Computed): Computed {
  return (holder) => (holder[field] === wanted ? value(holder) : undefined);
}

export function filler(table: Defaults): (object: object) => void {
  const fills = Object.entries(table).flatMap(([field, entry]) => [entry].flat().map((each) => fillOf(field, each)));
  return (object) => {
    for (const fill of fills) fill(object as JsonObject);
  };
}

function fillOf(field: string, entry: Default): Fill {
  if (typeof entry === "object") return descent(field, filler(entry));
  return (holder) => {
    if ((holder[field] ?? "") !== "") return;
    const value = typeof entry === "function" ? entry(holder) : entry;
    if (value !== undefined) holder[field] = value;
  };
}

function descent(field: string, fill: (object: object) => void): Fill {
  return (holder) => {
    const value = holder[field];
    if (Array.isArray(value)) for (const item of value) fill(item);
    else if (value) fill(value);
  };
}
