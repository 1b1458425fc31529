// Merges a server-side apply into an object. Arguments are never changed, and results share parts with them.
// Upstream: sigs.k8s.io/structured-merge-diff/v6/typed/merge.go.

import type { JsonObject } from "../../base/json.ts";
import { own, setOwn } from "../../base/json.ts";
import { badRequest } from "../../model/status.ts";
import { describePath, type Path } from "../decoded.ts";
import { type FieldSet, isMember } from "./field-set.ts";
import type { Layout } from "./layout.ts";

/** Throws a 400 unless each item of the configuration's keyed lists and sets can be told from the others. */
export function checkItemKeys(value: unknown, layout: Layout, path: Path = []): void {
  const visit = (step: string | number, child: unknown, inner: Layout): void => {
    path.push(step);
    checkItemKeys(child, inner, path);
    path.pop();
  };
  if (layout.isMap(value)) for (const key of Object.keys(value)) visit(key, value[key], layout.member(key));
  if (!layout.isList(value)) return;
  const seen = new Set<string>();
  for (const [index, item] of value.entries()) {
    const step = layout.stepTo(item);
    const keys = layout.keyNames.join(" and ") || "value";
    if (item === null || step === "k:{}") throw badRequest(`${describePath([...path, index])} needs its ${keys}`);
    if (seen.has(step)) throw badRequest(`${describePath([...path, index])} has the same ${keys} as an earlier item`);
    seen.add(step);
    visit(index, item, layout.element);
  }
}

/** Null clears an atomic value, and leaves a granular map or an associative list as it is. */
export function mergeApplied(live: unknown, wanted: unknown, layout: Layout): unknown {
  if (wanted === undefined || (wanted === null && (layout.isMap(live) || layout.isList(live)))) return live;
  if (layout.isList(live) && layout.isList(wanted)) return mergeLists(live, wanted, layout);
  if (!layout.isMap(live) || !layout.isMap(wanted)) return wanted;
  const result = { ...live };
  for (const key of Object.keys(wanted))
    setOwn(result, key, mergeApplied(own(live, key), wanted[key], layout.member(key)));
  return result;
}

/** The wanted items come in their order, and the others stay where they are among them. So new items come last. */
function mergeLists(live: readonly unknown[], wanted: readonly unknown[], layout: Layout): unknown[] {
  const liveItems = layout.itemsByStep(live);
  const steps = wanted.map((item) => layout.stepTo(item));
  const items = steps.map((step, index) => {
    const matches = liveItems.get(step);
    return mergeApplied(matches?.length === 1 ? matches[0] : undefined, wanted[index], layout.element);
  });
  const position = new Map(steps.map((step, index) => [step, index]));
  const shared = steps.filter((step) => liveItems.has(step)).reverse();
  const result: unknown[] = [];
  let placed = 0;
  for (const item of live) {
    const step = layout.stepTo(item);
    const index = position.get(step);
    if (index === undefined) result.push(item);
    else if (step === shared.at(-1)) {
      shared.pop();
      while (placed <= index) result.push(items[placed++]);
    }
  }
  return result.concat(items.slice(placed));
}

/** Removes the fields in `before` that are not in `owned`. A struct's field stays while anything inside it is owned. */
export function pruneUnowned(
  value: unknown,
  before: FieldSet | undefined,
  owned: FieldSet | undefined,
  layout: Layout,
): unknown {
  if (!before) return value;
  const isDropped = (step: string): boolean => isMember(before[step]) && !isMember(owned?.[step]);
  if (layout.isList(value)) {
    return value.flatMap((item) => {
      const step = layout.stepTo(item);
      return isDropped(step) ? [] : [pruneUnowned(item, before[step], owned?.[step], layout.element)];
    });
  }
  if (!layout.isMap(value)) return value;
  const result: JsonObject = {};
  for (const key of Object.keys(value)) {
    const step = `f:${key}`;
    if (layout.declares(key) ? before[step] && !owned?.[step] : isDropped(step)) continue;
    setOwn(result, key, pruneUnowned(value[key], before[step], owned?.[step], layout.member(key)));
  }
  return result;
}
