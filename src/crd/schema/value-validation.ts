// Validates a value against a structural schema. On an update, an unchanged part passes even if it is invalid, which
// upstream calls ratcheting.
// Upstream: k8s.io/apiextensions-apiserver/pkg/apiserver/validation.

import { equalJson, isJsonObject, type JsonObject, own } from "../../base/json.ts";
import { duplicate, invalidValue } from "../../model/causes.ts";
import { memberSchema } from "../../model/custom-schema.ts";
import type { StatusCause } from "../../model/status.ts";
import type { OpenApiSchema } from "../../model/types/crd.ts";
import { formatPath, type Path } from "../../wire/decoded.ts";
import { MAX_CAUSES, type StepBudget } from "./budget.ts";
import { validateEmbeddedResource } from "./embedded.ts";
import { canonicalJson, checkKeywords, type LazyCause, pickMapKeys } from "./value-keywords.ts";

interface Walk {
  readonly path: Path;
  readonly budget: StepBudget;
  readonly causes: StatusCause[];
}

/** What upstream gives as the field of a failure that belongs to no single one. */
export const NO_FIELD = "<nil>";
const STEPS_PER_CAUSE = 20;

export function validateValue(
  value: unknown,
  old: unknown,
  schema: OpenApiSchema,
  path: Path,
  budget: StepBudget,
): StatusCause[] {
  const walk: Walk = { path: [...path], budget, causes: [] };
  check(value, old, schema, walk);
  return walk.causes;
}

function check(value: unknown, old: unknown, schema: OpenApiSchema, walk: Walk): void {
  const earlier = walk.causes.length;
  if (earlier >= MAX_CAUSES) return;
  walk.budget.spend(2);
  for (const failure of checkKeywords(value, schema, walk.budget)) report(failure, walk);
  if (value !== null) checkJunctors(value, schema, walk);
  if (Array.isArray(value)) checkItems(value, old, schema, walk);
  else if (isJsonObject(value)) checkMembers(value, old, schema, walk);
  if (walk.causes.length > earlier && equalJson(value, old)) walk.causes.length = earlier;
}

function report(failure: LazyCause, walk: Walk): void {
  if (walk.causes.length >= MAX_CAUSES) return;
  const cause = failure(formatPath(walk.path));
  walk.budget.spend(STEPS_PER_CAUSE + (cause.message?.length ?? 0) / 4);
  walk.causes.push({ ...cause, field: cause.field || NO_FIELD });
}

function checkChild(value: unknown, old: unknown, step: string | number, schema: OpenApiSchema, walk: Walk): void {
  walk.path.push(step);
  check(value, old, schema, walk);
  walk.path.pop();
}

function checkMembers(object: JsonObject, old: unknown, schema: OpenApiSchema, walk: Walk): void {
  for (const key of Object.keys(object)) {
    const member = object[key] === undefined ? undefined : memberSchema(schema, key);
    if (member) checkChild(object[key], isJsonObject(old) ? own(old, key) : undefined, key, member, walk);
  }
  if (!schema["x-kubernetes-embedded-resource"] || walk.path.length === 0) return;
  for (const cause of validateEmbeddedResource(object))
    report((field) => ({ ...cause, field: `${field}.${cause.field}` }), walk);
}

/** Only the items of a `map` list can be correlated with the old ones. Any other list is ratcheted as a whole. */
function checkItems(list: unknown[], old: unknown, schema: OpenApiSchema, walk: Walk): void {
  const { items, "x-kubernetes-list-type": listType, "x-kubernetes-list-map-keys": keys } = schema;
  if (!items) return;
  const identify = (item: unknown): string => {
    walk.budget.spend(keys?.length ?? 0);
    return canonicalJson(keys ? pickMapKeys(item, keys) : item, walk.budget);
  };
  const isUnique = listType === "set" || listType === "map";
  const oldItems = isUnique && Array.isArray(old) ? old : [];
  const before = new Map(oldItems.map((item) => [identify(item), item]));
  const identities = isUnique ? list.map(identify) : [];
  for (const [index, item] of list.entries()) {
    checkChild(item, keys && before.get(identities[index] ?? ""), index, items, walk);
  }
  if (before.size === oldItems.length) checkUnique(identities, walk);
}

function checkUnique(identities: readonly string[], walk: Walk): void {
  const counts = new Map<string, number>();
  for (const [index, identity] of identities.entries()) {
    const count = (counts.get(identity) ?? 0) + 1;
    counts.set(identity, count);
    if (count === 2) report((field) => duplicate(`${field}[${index}]`, JSON.parse(identity)), walk);
  }
}

function checkJunctors(value: unknown, { allOf, anyOf, oneOf, not }: OpenApiSchema, walk: Walk): void {
  if (!(allOf || anyOf || oneOf || not)) return;
  const validateAgainst = (schema: OpenApiSchema): StatusCause[] =>
    validateValue(value, undefined, schema, walk.path, walk.budget);
  const reportJunctor = (rule: string, details: readonly StatusCause[] = []): void => {
    report((field) => invalidValue(NO_FIELD, undefined, `${JSON.stringify(field)} must ${rule}`), walk);
    for (const cause of details) report(() => cause, walk);
  };
  const any = anyOf?.map(validateAgainst);
  if (any && countPassing(any) === 0) reportJunctor("validate at least one schema (anyOf)", fewestCauses(any));
  const one = oneOf?.map(validateAgainst);
  if (one && countPassing(one) !== 1) reportJunctor("validate one and only one schema (oneOf)", fewestCauses(one));
  const all = allOf?.flatMap(validateAgainst);
  if (all?.length) reportJunctor("validate all the schemas (allOf)", all);
  if (not && validateAgainst(not).length === 0) reportJunctor("not validate the schema (not)");
}

function countPassing(outcomes: readonly StatusCause[][]): number {
  return outcomes.filter((causes) => causes.length === 0).length;
}

function fewestCauses(outcomes: readonly StatusCause[][]): StatusCause[] {
  return outcomes.reduce((best, causes) => (causes.length < best.length ? causes : best));
}
