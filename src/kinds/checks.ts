// The validation helpers that several strategies share.
// Upstream: k8s.io/kubernetes/pkg/apis/core/validation.

import { cloneJson, equalJson, type JsonObject, valueAt } from "../base/json.ts";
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

const [MIN_TOKEN_SECONDS, MAX_TOKEN_SECONDS] = [600, 2 ** 32];

/** Compares strictly, because an empty object can mean something: `emptyDir: {}` is a volume's source. */
export function* validateImmutable(object: KubeObject, old: KubeObject | undefined, ...fields: string[]): Causes {
  for (const field of old ? fields : []) {
    const path = field.split(".");
    if (!equalJson(valueAt(object, path), valueAt(old, path))) yield immutable(field);
  }
}

/** For fields that may be set by a later update, and are immutable from then on. */
export function validateSetOnce(object: KubeObject, old: KubeObject | undefined, ...fields: string[]): Causes {
  return validateImmutable(object, old, ...fields.filter((field) => valueAt(old, field.split(".")) !== undefined));
}

/** A `validate` for a kind whose only rule is that these fields are immutable. */
export function immutableFields(...fields: string[]): (object: KubeObject, old: KubeObject | undefined) => Causes {
  return (object, old) => validateImmutable(object, old, ...fields);
}

/** A copy for comparison, in which these fields do not count. */
export function without(object: object | undefined, ...fields: readonly string[]): object {
  return { ...object, ...Object.fromEntries(fields.map((field) => [field, undefined])) };
}

export function validateRequiredName(field: string, name: string | undefined, rule?: NameRule): Causes {
  if (!name) return [required(field)];
  return rule ? nameCause(field, name, rule) : NO_CAUSES;
}

/** Requires a list item to have a name that is not in `seen`, and adds it there. */
export function validateUniqueName(
  field: string,
  name: string | undefined,
  seen: Set<string>,
  rule?: NameRule,
): Causes {
  const causes = validateRequiredName(field, name, rule);
  if (name && seen.has(name)) return [...causes, duplicate(field, name)];
  if (name) seen.add(name);
  return causes;
}

export function* validateEnum(field: string, value: string | undefined, choices: readonly string[]): Causes {
  if (value !== undefined && !choices.includes(value)) yield notSupported(field, value, choices);
}

export function validateExactlyOne(field: string, given: readonly string[], what: string): Causes {
  if (given.length === 0) return [required(field, `give one ${what}`)];
  return given.slice(1).map((extra) => forbiddenField(`${field}.${extra}`, `only one ${what} can be given`));
}

export function givenFields(object: object | undefined): string[] {
  return Object.keys(object ?? {}).filter((field) => (object as JsonObject)[field] !== undefined);
}

export function validateTokenLifetime(field: string, seconds: number | undefined): Causes {
  if (seconds === undefined || (seconds >= MIN_TOKEN_SECONDS && seconds <= MAX_TOKEN_SECONDS)) return NO_CAUSES;
  return [invalidValue(field, seconds, `must be between ${MIN_TOKEN_SECONDS} (10 minutes) and 2^32`)];
}

/** Restores the old metadata, so that permission on a subresource cannot change labels, finalizers or owners. */
export function keepMetadata(result: KubeObject, _sent: KubeObject, old: KubeObject): void {
  const { labels, annotations, finalizers, ownerReferences, deletionTimestamp } = cloneJson(old.metadata);
  result.metadata = { ...result.metadata, labels, annotations, finalizers, ownerReferences, deletionTimestamp };
}

const QUANTITY_PATTERN = /^([+-]?[\d.]+)(?:([KMGTPE])i|[eE]([+-]?\d+)|([numkMGTPE]?))$/;
const DECIMAL_SUFFIXES = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];

/** A decoded quantity as the nearest double, for comparing. An absent one is 0. */
export function approximateQuantity(quantity: string | undefined): number {
  const [, digits = "0", binary, power, decimal = ""] = QUANTITY_PATTERN.exec(quantity ?? "") ?? [];
  if (binary) return Number(digits) * 1024 ** ("KMGTPE".indexOf(binary) + 1);
  return Number(`${digits}e${power ?? DECIMAL_SUFFIXES.indexOf(decimal) * 3 - 9}`);
}
