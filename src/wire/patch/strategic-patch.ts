// Strategic merge patch: a merge patch in which the schema says which lists merge, and `$` keys are directives.
// Upstream: k8s.io/apimachinery/pkg/util/strategicpatch/patch.go.

import type { JsonObject } from "../../base/json.ts";
import { cloneJson, isJsonObject, own, setOwn } from "../../base/json.ts";
import type { Field, Schema } from "../../model/schema.ts";
import { badRequest, type StatusError } from "../../model/status.ts";
import { describePath, type Path } from "../decoded.ts";
import { StepBudget } from "./bounds.ts";
import { type Identify, inPatchOrder, isInOrder } from "./list-order.ts";

const DIRECTIVE = "$patch";
const RETAIN_KEYS = "$retainKeys";
const SET_ORDER = "$setElementOrder/";
const DELETE_FROM = "$deleteFromPrimitiveList/";
const MAX_VISITED_ITEMS = 500_000;

/** A place in the patch. Where the schema knows nothing of it, maps merge and lists are replaced. */
interface PatchLocation extends Partial<Pick<Field, "schema" | "patchStrategy" | "mergeKey">> {
  readonly parent?: PatchLocation;
  readonly step?: string | number;
  readonly effort: StepBudget;
}

/** Changes `target`. The result shares nothing with `patch`. Throws a 400 that names the place in the patch. */
export function applyStrategicPatch(target: JsonObject, patch: JsonObject, schema: Schema): JsonObject {
  return mergeMap(target, cloneJson(patch), { schema, effort: new StepBudget(MAX_VISITED_ITEMS) });
}

function mergeMap(target: JsonObject, patch: JsonObject, site: PatchLocation): JsonObject {
  if (DIRECTIVE in patch) {
    const { [DIRECTIVE]: _, ...rest } = patch;
    return directiveOf(patch, site) === "replace" ? rest : {};
  }
  if (RETAIN_KEYS in patch) retainKeys(target, patch, site);
  const reorderings = suffixes(patch, SET_ORDER).map((key) => planOrder(target, patch, key, childLocation(site, key)));
  for (const key of Object.keys(patch).filter(isField)) {
    const value = patch[key] === null ? undefined : mergeValue(own(target, key), patch[key], childLocation(site, key));
    if (value === undefined) delete target[key];
    else setOwn<unknown>(target, key, value);
  }
  for (const reorder of reorderings) reorder();
  for (const key of suffixes(patch, DELETE_FROM)) deleteValues(target, key, patch[DELETE_FROM + key], site);
  return target;
}

function mergeValue(target: unknown, patch: unknown, site: PatchLocation): unknown {
  if (isJsonObject(target) && isJsonObject(patch))
    return site.patchStrategy?.includes("replace") ? patch : mergeMap(target, patch, site);
  if (Array.isArray(target) && Array.isArray(patch))
    return site.patchStrategy?.includes("merge") ? mergeList(target, patch, site) : patch;
  return newValue(patch);
}

/** What a patch puts where there was nothing: nulls, directives and whatever has a `$patch` are left out. */
function newValue(patch: unknown): unknown {
  if (Array.isArray(patch)) return patch.map(newValue).filter((item) => item !== undefined);
  if (!isJsonObject(patch)) return patch;
  if (DIRECTIVE in patch) return undefined;
  const members = Object.entries(patch).filter(([key, value]) => isField(key) && value !== null);
  return Object.fromEntries(members.map(([key, value]) => [key, newValue(value)]).filter(([, v]) => v !== undefined));
}

function mergeList(target: unknown[], patch: unknown[], site: PatchLocation): unknown[] {
  site.effort.spend(target.length);
  const identify = identifier(site);
  const wanted = validateItems(withoutDirectives(patch), site);
  const directions = patch.filter(hasDirective);
  const deletions = directions.filter((item) => directiveOf(item, site) === "delete");
  if (deletions.length < directions.length) return wanted;
  const deleted = new Set(validateItems(deletions, site).map(identify));
  const stored = target.filter((item) => !deleted.has(identify(item)));
  const items = site.mergeKey ? mergeItems(stored, wanted, site) : [...new Set([...stored, ...wanted])];
  return inPatchOrder(items, { wanted, stored }, identify);
}

function mergeItems(stored: readonly unknown[], patch: readonly unknown[], site: PatchLocation): unknown[] {
  const identify = identifier(site);
  const items = [...stored];
  const known = new Map(stored.toReversed().map((item) => [identify(item), item]));
  for (const [index, item] of patch.entries()) {
    const match = known.get(identify(item));
    if (match) mergeValue(match, item, childLocation(site, index));
    else {
      items.push(item);
      known.set(identify(item), item);
    }
  }
  return items;
}

/** Looks at the list before the merge, and returns the step that orders it afterwards. */
function planOrder(target: JsonObject, patch: JsonObject, key: string, site: PatchLocation): () => void {
  const wanted = validateItems(listAt(patch[SET_ORDER + key], SET_ORDER, site), site);
  const given = withoutDirectives(listAt(own(patch, key) ?? [], "what is ordered", site));
  if (wanted.length > 0 && !isInOrder(given, wanted, identifier(site)))
    throw malformed(site, `the items must all be in ${SET_ORDER}, and in the same order`);
  const stored = own(target, key);
  return () => {
    const items = own(target, key);
    if (!Array.isArray(items) || !Array.isArray(stored)) return;
    site.effort.spend(items.length);
    setOwn<unknown>(target, key, inPatchOrder(items, { wanted, stored }, identifier(site)));
  };
}

function retainKeys(target: JsonObject, patch: JsonObject, site: PatchLocation): void {
  const retained = new Set(listAt(patch[RETAIN_KEYS], RETAIN_KEYS, site));
  if (Object.keys(patch).some((key) => isField(key) && patch[key] !== null && !retained.has(key)))
    throw malformed(site, `${RETAIN_KEYS} must list every key that the patch sets`);
  for (const key of Object.keys(target)) if (!retained.has(key)) delete target[key];
}

function deleteValues(target: JsonObject, key: string, values: unknown, site: PatchLocation): void {
  const unwanted = new Set(listAt(values, DELETE_FROM, site));
  const items = own(target, key);
  if (!Array.isArray(items)) return;
  site.effort.spend(items.length);
  const kept = items.filter((item) => !unwanted.has(item));
  setOwn<unknown>(target, key, kept);
}

function childLocation(parent: PatchLocation, step: string | number): PatchLocation {
  const { schema, effort } = parent;
  if (schema?.type === "struct") return { ...schema.fields.get(String(step)), parent, step, effort };
  const inner = schema?.type === "map" ? schema.values : schema?.type === "list" ? schema.items : undefined;
  return { schema: inner, parent, step, effort };
}

function identifier({ mergeKey }: PatchLocation): Identify {
  return (item) => (mergeKey && isJsonObject(item) ? own(item, mergeKey) : item);
}

function validateItems(items: unknown[], site: PatchLocation): unknown[] {
  const { mergeKey } = site;
  const identify = identifier(site);
  const isKey = (key: unknown): boolean => key !== undefined && typeof key !== "object";
  if (items.every((item) => isJsonObject(item) === Boolean(mergeKey) && isKey(identify(item)))) return items;
  throw malformed(site, mergeKey ? `each item needs its merge key, ${mergeKey}` : "the list has no merge key");
}

function directiveOf(patch: JsonObject, site: PatchLocation): "replace" | "delete" {
  const directive = patch[DIRECTIVE];
  if (directive === "replace" || directive === "delete") return directive;
  throw malformed(site, `${DIRECTIVE} must be replace or delete`);
}

function hasDirective(item: unknown): item is JsonObject {
  return isJsonObject(item) && DIRECTIVE in item;
}

function withoutDirectives(items: readonly unknown[]): unknown[] {
  return items.filter((item) => !hasDirective(item));
}

function isField(key: string): boolean {
  return key !== RETAIN_KEYS && !key.startsWith(SET_ORDER) && !key.startsWith(DELETE_FROM);
}

function suffixes(patch: JsonObject, prefix: string): string[] {
  return Object.keys(patch).flatMap((key) => (key.startsWith(prefix) ? [key.slice(prefix.length)] : []));
}

function listAt(value: unknown, what: string, site: PatchLocation): unknown[] {
  if (Array.isArray(value)) return value;
  throw malformed(site, `${what} must be a list`);
}

function malformed(site: PatchLocation, problem: string): StatusError {
  const path: Path = [];
  for (let at: PatchLocation | undefined = site; at?.step !== undefined; at = at.parent) path.unshift(at.step);
  return badRequest(`the strategic merge patch is wrong at ${describePath(path)}: ${problem}`);
}
