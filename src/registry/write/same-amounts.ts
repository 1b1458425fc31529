// Kubernetes compares quantities by their amounts, so that `1Gi` to `1073741824` is no change.
import { isJsonObject, own } from "../../base/json.ts";
import { canonicalQuantity, formatQuantity, parseQuantity } from "../../model/quantity.ts";
import type { Schema } from "../../model/schema.ts";

/**
 * Gives `old` with the spelling of `next` for each quantity whose amount is the same in both. Neither is changed, and
 * what needs no new spelling is shared.
 */
export function spelledAs<T>(old: T, next: unknown, schema: Schema | undefined): T {
  if (old === next || !schema) return old;
  if (schema.type === "quantity") return isSameAmount(old, next) ? (next as T) : old;
  if (schema.type === "list" && Array.isArray(old) && Array.isArray(next)) {
    const items = old.map((item, index) => spelledAs(item, next[index], schema.items));
    return items.some((item, index) => item !== old[index]) ? (items as T) : old;
  }
  if ((schema.type !== "struct" && schema.type !== "map") || !isJsonObject(old) || !isJsonObject(next)) return old;
  const changed = Object.entries(old).flatMap(([key, value]) => {
    const inner = schema.type === "map" ? schema.values : schema.fields.get(key)?.schema;
    const spelled = spelledAs(value, own(next, key), inner);
    return spelled === value ? [] : [[key, spelled]];
  });
  return changed.length > 0 ? { ...old, ...Object.fromEntries(changed) } : old;
}

function isSameAmount(a: unknown, b: unknown): boolean {
  const [one, other] = [a, b].map(inDecimal);
  return one !== undefined && one === other;
}

function inDecimal(text: unknown): string | undefined {
  const amount = typeof text === "string" ? parseQuantity(canonicalQuantity(text) ?? "?") : undefined;
  return amount && formatQuantity(amount, false);
}
