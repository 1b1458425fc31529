// Sets of field paths, held as the `fieldsV1` trees in which they are stored. Undefined is the empty set.
// Upstream: sigs.k8s.io/structured-merge-diff/v6/fieldpath/set.go.
import { isJsonObject } from "../../base/json.ts";

/**
 * A key is one step: `f:NAME`, `k:{KEYS}`, `v:VALUE` or `i:INDEX`, so it is never a property of `Object.prototype`.
 * A path is in the set if its node is empty or has the key `.`. Nodes are shared, and never changed.
 */
export type FieldSet = { readonly [step: string]: FieldSet };
export type Steps = Record<string, FieldSet>;

const SELF = ".";
export const LEAF: FieldSet = Object.freeze({});

export function isMember(set: FieldSet | undefined): boolean {
  return set !== undefined && (SELF in set || hasNoKeys(set));
}

function hasNoKeys(set: FieldSet): boolean {
  for (const _ in set) return false;
  return true;
}

/** The result keeps `steps`, so the caller must not change it afterwards. */
export function fieldSet(member: boolean, steps: Steps): FieldSet | undefined {
  if (hasNoKeys(steps)) return member ? LEAF : undefined;
  if (member) steps[SELF] = LEAF;
  return steps;
}

function stepsOf(set: FieldSet): [string, FieldSet][] {
  return Object.entries(set).filter(([step]) => step !== SELF);
}

export function union(sets: readonly (FieldSet | undefined)[]): FieldSet | undefined {
  const given = sets.filter((set) => set !== undefined);
  if (given.length < 2) return given[0];
  const byStep = new Map<string, FieldSet[]>();
  for (const [step, child] of given.flatMap(stepsOf)) {
    if (!byStep.get(step)?.push(child)) byStep.set(step, [child]);
  }
  const steps: Steps = {};
  for (const [step, children] of byStep) steps[step] = union(children) as FieldSet;
  return fieldSet(given.some(isMember), steps);
}

export function difference(set: FieldSet | undefined, other: FieldSet | undefined): FieldSet | undefined {
  return set && other ? combineSets(set, other, isMember(set) && !isMember(other), difference) : set;
}

export function intersection(set: FieldSet | undefined, other: FieldSet | undefined): FieldSet | undefined {
  return set && other && combineSets(set, other, isMember(set) && isMember(other), intersection);
}

function combineSets(
  set: FieldSet,
  other: FieldSet,
  member: boolean,
  combine: typeof difference,
): FieldSet | undefined {
  const steps: Steps = {};
  for (const step in set) {
    const child = step === SELF ? undefined : combine(set[step], other[step]);
    if (child) steps[step] = child;
  }
  return fieldSet(member, steps);
}

/** As in `.spec.containers[name="web"].image`. */
export function* pathsOf(set: FieldSet, prefix = ""): Iterable<string> {
  if (isMember(set)) yield prefix;
  for (const [step, child] of stepsOf(set).sort(([a], [b]) => (a < b ? -1 : 1)))
    yield* pathsOf(child, prefix + stepText(step));
}

function stepText(step: string): string {
  const text = step.slice(2);
  if (step.startsWith("f:")) return `.${text}`;
  if (!step.startsWith("k:")) return step.startsWith("v:") ? `[=${text}]` : `[${text}]`;
  const keys = Object.entries(JSON.parse(text)).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
  return `[${keys.join(",")}]`;
}

/** Reads a `fieldsV1` that a client may have written, into the one spelling of each step. Null if it is none. */
export function parseFieldSet(value: unknown): FieldSet | null {
  if (!isJsonObject(value)) return null;
  const steps: Steps = {};
  for (const key of Object.keys(value)) {
    if (key === SELF) continue;
    const step = canonicalStep(key);
    const child = parseFieldSet(value[key]);
    if (step === undefined || child === null) return null;
    steps[step] = child;
  }
  return fieldSet(SELF in value, steps) ?? LEAF;
}

function canonicalStep(step: string): string | undefined {
  if (step.startsWith("f:") || /^i:\d+$/.test(step)) return step;
  try {
    const value: unknown = JSON.parse(step.slice(2));
    const isStep = step.startsWith("v:") || (step.startsWith("k:") && isJsonObject(value));
    return isStep ? step.slice(0, 2) + sortedJson(value) : undefined;
  } catch {
    return undefined;
  }
}

/** JSON in which equal values have the same text. */
export function sortedJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(sortedJson).join(",")}]`;
  if (!isJsonObject(value)) return JSON.stringify(value);
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  const members = keys.sort().map((key) => `${JSON.stringify(key)}:${sortedJson(value[key])}`);
  return `{${members.join(",")}}`;
}
