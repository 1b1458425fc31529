// In a rule, a list of type `set` or `map` equals any list of the same items, and `+` merges another into it.
// Upstream: k8s.io/apiserver/pkg/cel/common/valuesunstructured.go.
import type { Budget } from "../../cel/budget.ts";
import { equal } from "../../cel/comparison.ts";
import { fromJson } from "../../cel/json-values.ts";
import { type CelType, types } from "../../cel/types.ts";
import { CelMap, isList, LIST_OPERATORS, Opaque, textLength, type Value } from "../../cel/values.ts";

type List = readonly Value[];
/** The fields that identify an item. An item of a set is its own key. */
type MapKeys = readonly string[] | undefined;

export function keyedListType(item: CelType, keys: MapKeys): CelType {
  const plain = types.list(item);
  const read = (json: unknown, budget: Budget): Value => {
    const value = fromJson(json, plain, budget);
    return isList(value) ? withKeyedOperators(value, keys) : value;
  };
  return { ...plain, read };
}

function withKeyedOperators(list: List, keys: MapKeys): List {
  LIST_OPERATORS.set(list, {
    equals(other, budget) {
      if (list.length !== other.length) return false;
      const [mine, theirs] = [indexByKey(list, keys, budget), indexByKey(other, keys, budget)];
      const isShared = ([key, item]: [string, Value]): boolean =>
        theirs.has(key) && equal(item, theirs.get(key) ?? null, budget);
      return mine.size === theirs.size && [...mine].every(isShared);
    },
    plus: (other, budget) => withKeyedOperators([...indexByKey([...list, ...other], keys, budget).values()], keys),
  });
  return list;
}

/** Of items with one key, the last takes the place of the first. */
function indexByKey(list: List, keys: MapKeys, budget: Budget): Map<string, Value> {
  const keyOf = (item: Value): Value =>
    keys && item instanceof CelMap ? keys.map((key) => item.get(key, budget) ?? null) : item;
  return new Map(list.map((item) => [canonicalText(keyOf(item), budget), item]));
}

/** Returns a text that is the same for equal values. */
function canonicalText(value: Value, budget: Budget): string {
  budget.spend(1 + textLength(value) / 10);
  if (typeof value === "string") return JSON.stringify(value);
  if (value instanceof Opaque) return canonicalText(value.identity, budget);
  if (isList(value)) return `[${value.map((item) => canonicalText(item, budget))}]`;
  if (!(value instanceof CelMap)) return String(value);
  const entries = value.keys(budget).map((key) => canonicalText([key, value.get(key, budget) ?? null], budget));
  return `{${entries.sort()}}`;
}
