// Compiles selectors for matching many objects, so that the cost of a match depends on the object and not on the
// selector.
import { own } from "../base/json.ts";
import type { StringMap } from "../model/objects.ts";
import { isInteger, matchesLabels, matchesRequirement, type Requirement } from "../model/selectors.ts";

type ValueMatcher = (value: string | undefined) => boolean;

/** Up to this many requirements and values are quickest to try one by one. */
const MAX_LINEAR_SCAN = 8;

/** The matcher gives the same answers as `matchesLabels`. */
export function compileLabelMatcher(requirements: readonly Requirement[]): (labels: StringMap | undefined) => boolean {
  if (areFew(requirements)) return (labels) => matchesLabels(requirements, labels);
  const byKey = groupByKey(requirements);
  const needed = [
    ...new Set(requirements.filter((each) => !matchesRequirement(each, undefined)).map(({ key }) => key)),
  ];
  // A large selector names far more keys than any object has, so a key is compiled when it is first met.
  const matchers = new Map<string, ValueMatcher>();
  const passes = (key: string, value: string | undefined): boolean => {
    const group = byKey.get(key);
    if (group && !matchers.has(key)) matchers.set(key, buildMatcher(group));
    return matchers.get(key)?.(value) ?? true;
  };
  return (labels = {}) =>
    needed.every((key) => own(labels, key) !== undefined) &&
    Object.keys(labels).every((key) => passes(key, labels[key]));
}

/** For each key, whether all of its requirements hold. */
export function compileValueMatchers(requirements: readonly Requirement[]): Map<string, ValueMatcher> {
  return new Map(Array.from(groupByKey(requirements), ([key, group]) => [key, buildMatcher(group)]));
}

function groupByKey(requirements: readonly Requirement[]): Map<string, Requirement[]> {
  const byKey = new Map<string, Requirement[]>();
  for (const requirement of requirements) {
    const group = byKey.get(requirement.key);
    if (group) group.push(requirement);
    else byKey.set(requirement.key, [requirement]);
  }
  return byKey;
}

function buildMatcher(requirements: readonly Requirement[]): ValueMatcher {
  return areFew(requirements) ? buildLinearMatcher(requirements) : buildMergedMatcher(requirements);
}

function areFew(requirements: readonly Requirement[]): boolean {
  return (
    requirements.length <= MAX_LINEAR_SCAN && requirements.every(({ values = [] }) => values.length <= MAX_LINEAR_SCAN)
  );
}

function buildLinearMatcher(requirements: readonly Requirement[]): ValueMatcher {
  return (value) => requirements.every((requirement) => matchesRequirement(requirement, value));
}

function buildMergedMatcher(requirements: readonly Requirement[]): ValueMatcher {
  let allowed: Set<string | undefined> | undefined;
  const denied = new Set<string | undefined>();
  const strictest = new Map<string, Requirement>();
  for (const requirement of requirements) {
    const { operator, values = [] } = requirement;
    if (operator === "In") allowed = new Set(values.filter((value) => allowed?.has(value) ?? true));
    else if (operator === "NotIn") for (const value of values) denied.add(value);
    else if (isStricter(requirement, strictest.get(operator))) strictest.set(operator, requirement);
  }
  const rest = buildLinearMatcher([...strictest.values()]);
  return (value) => (allowed?.has(value) ?? true) && !denied.has(value) && rest(value);
}

/** Compares requirements with the same operator. A bound is stricter if it satisfies the other, or is not a number. */
function isStricter({ values = [] }: Requirement, other: Requirement | undefined): boolean {
  return !other || !isInteger(values[0]) || matchesRequirement(other, values[0]);
}
