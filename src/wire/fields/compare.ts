// The fields that a write changes, and those that an apply names.
// Upstream: sigs.k8s.io/structured-merge-diff/v6/typed/compare.go.

import type { JsonObject } from "../../base/json.ts";
import { equalJson, isJsonObject, own } from "../../base/json.ts";
import { type FieldSet, fieldSet, LEAF, type Steps } from "./field-set.ts";
import type { Layout } from "./layout.ts";

/** The fields that `after` adds or changes. A new map or list counts as well as its content. */
export function changedFields(before: unknown, after: unknown, layout: Layout): FieldSet | undefined {
  if (after === undefined || before === after) return undefined;
  if (typeof after !== "object") return LEAF;
  if (layout.isMap(after)) {
    const old = layout.isMap(before) ? before : undefined;
    return fieldSet(!old && before !== null, changedMembers(old, after, layout));
  }
  if (layout.isList(after)) {
    const old = layout.isList(before) ? before : undefined;
    return fieldSet(!old && before !== null, old ? changedItems(old, after, layout) : newItems(after, layout));
  }
  if (after === null && (layout.isMap(before) || layout.isList(before))) return undefined;
  return equalJson(before, after) ? undefined : LEAF;
}

function changedMembers(before: JsonObject | undefined, after: JsonObject, layout: Layout): Steps {
  const steps: Steps = {};
  for (const key in after) {
    const member = layout.member(key);
    const changed = changedFields(own(before, key), after[key], member);
    if (changed) steps[member.step ?? `f:${key}`] = changed;
  }
  return steps;
}

/** Items that share a step are owned as one. */
function newItems(list: unknown[], layout: Layout): Steps {
  const steps: Steps = {};
  for (const item of list) {
    const step = layout.stepTo(item);
    steps[step] = (step in steps ? undefined : changedFields(undefined, item, layout.element)) ?? LEAF;
  }
  return steps;
}

function changedItems(before: unknown[], after: unknown[], layout: Layout): Steps {
  const steps: Steps = {};
  const known = layout.itemsByStep(before);
  for (const [step, items] of layout.itemsByStep(after)) {
    const old = known.get(step);
    if (items.length > 1) {
      if (!equalJson(old, items)) steps[step] = LEAF;
      continue;
    }
    const changed = changedFields(old?.length === 1 ? old[0] : undefined, items[0], layout.element);
    if (changed) steps[step] = changed;
  }
  return steps;
}

/** A field of a struct that only leads to other fields is not itself named. An item or a map's entry always is. */
export function namedFields(value: unknown, layout: Layout, isNamed = false): FieldSet | undefined {
  const steps: Steps = {};
  if (layout.isList(value)) {
    for (const item of value) steps[layout.stepTo(item)] = namedFields(item, layout.element, true) ?? LEAF;
  } else if (layout.isMap(value)) {
    for (const [key, member] of Object.entries(value)) {
      const named = namedFields(member, layout.member(key), !layout.declares(key) || isEmptyMap(member));
      if (named) steps[`f:${key}`] = named;
    }
  } else return value === undefined ? undefined : LEAF;
  return fieldSet(isNamed, steps);
}

function isEmptyMap(value: unknown): boolean {
  return isJsonObject(value) && Object.keys(value).length === 0;
}
