// Checks that the rules of several kinds are made of.

import type { JsonObject } from "../base/json.ts";
import { cloneJson, equalJson, valueAt } from "../base/json.ts";
import {
  type Causes,
  duplicate,
  forbiddenField,
  immutable,
  invalidValue,
  NO_CAUSES,
  notSupported,
  required,
} from "../model/causes.ts";
import type { NameRule } from "../model/names.ts";
import type { KubeObject } from "../model/objects.ts";
import { nameCause } from "../registry/metadata.ts";

const [SHORTEST_TOKEN_SECONDS, LONGEST_TOKEN_SECONDS] = [600, 2 ** 32];

/** Compares strictly, because an empty object can mean something: `emptyDir: {}` is a volume's source. */
export function* fixedCauses(object: KubeObject, old: KubeObject | undefined, ...fields: string[]): Causes {
  for (const field of old ? fields : []) {
    const path = field.split(".");
    if (!equalJson(valueAt(object, path), valueAt(old, path))) yield immutable(field);
  }
}

/** For fields that can be given late, and are fixed from then on. */
export function setOnceCauses(object: KubeObject, old: KubeObject | undefined, ...fields: string[]): Causes {
  return fixedCauses(object, old, ...fields.filter((field) => valueAt(old, field.split(".")) !== undefined));
}

/** A `validate` for a kind whose only rule is that these fields are fixed. */
export function fixed(...fields: string[]): (object: KubeObject, old: KubeObject | undefined) => Causes {
  return (object, old) => fixedCauses(object, old, ...fields);
}

/** A copy for comparison, in which these fields do not count. */
export function without(object: object | undefined, ...fields: readonly string[]): object {
  return { ...object, ...Object.fromEntries(fields.map((field) => [field, undefined])) };
}

export function requiredName(field: string, name: string | undefined, rule?: NameRule): Causes {
  if (!name) return [required(field)];
  return rule ? nameCause(field, name, rule) : NO_CAUSES;
}

/** The name of a list's item. It is added to `seen`. */
export function uniqueName(field: string, name: string | undefined, seen: Set<string>, rule?: NameRule): Causes {
  const causes = requiredName(field, name, rule);
  if (name && seen.has(name)) return [...causes, duplicate(field, name)];
  if (name) seen.add(name);
  return causes;
}

export function* choiceCauses(field: string, value: string | undefined, choices: readonly string[]): Causes {
  if (value !== undefined && !choices.includes(value)) yield notSupported(field, value, choices);
}

export function exactlyOne(field: string, given: readonly string[], what: string): Causes {
  if (given.length === 0) return [required(field, `give one ${what}`)];
  return given.slice(1).map((extra) => forbiddenField(`${field}.${extra}`, `only one ${what} can be given`));
}

export function givenFields(object: object | undefined): string[] {
  return Object.keys(object ?? {}).filter((field) => (object as JsonObject)[field] !== undefined);
}

export function* tokenLifetimeCauses(field: string, seconds: number | undefined): Causes {
  if (seconds === undefined || (seconds >= SHORTEST_TOKEN_SECONDS && seconds <= LONGEST_TOKEN_SECONDS)) return;
  yield invalidValue(field, seconds, `must be between ${SHORTEST_TOKEN_SECONDS} (10 minutes) and 2^32`);
}

/** For a subresource whose permission must not be enough to relabel an object, or to hold or release it. */
export function keepMetadata(result: KubeObject, _sent: KubeObject, old: KubeObject): void {
  const { labels, annotations, finalizers, ownerReferences, deletionTimestamp } = cloneJson(old.metadata);
  result.metadata = { ...result.metadata, labels, annotations, finalizers, ownerReferences, deletionTimestamp };
}
