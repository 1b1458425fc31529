// When two JSON values, or two items of a keyed list, are the same.
import { isJsonObject, own } from "../../base/json.ts";
import type { Budget } from "./budget.ts";

/** Equal for equal values, whatever the order of their keys. */
export function identityOf(value: unknown, budget: Budget): string {
  const text = JSON.stringify(value, (_, part: unknown) => {
    budget.spend(4);
    return isJsonObject(part) ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1))) : part;
  });
  budget.spend(text.length / 16);
  return text;
}

/** The fields by which an item of a `map` list is known. */
export function keysOf(item: unknown, names: readonly string[]): unknown {
  return isJsonObject(item) ? Object.fromEntries(names.map((name) => [name, own(item, name)])) : item;
}
