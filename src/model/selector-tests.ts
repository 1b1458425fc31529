// Selectors made ready to be tried on many objects, at a cost that follows the object and not the selector.
import { own } from "../base/json.ts";
import type { StringMap } from "./objects.ts";
import { holds, isInteger, matchesLabels, type Requirement } from "./selectors.ts";

type ValueTest = (value: string | undefined) => boolean;

/** Up to this many requirements and values are quickest to try one by one. */
const FEW = 8;

/** Says what `matchesLabels` says. */
export function labelsTest(requirements: readonly Requirement[]): (labels: StringMap | undefined) => boolean {
  if (areFew(requirements)) return (labels) => matchesLabels(requirements, labels);
  const tests = valueTests(requirements);
  const needed = [...tests.keys()].filter((key) => !tests.get(key)?.(undefined));
  return (labels = {}) =>
    needed.every((key) => own(labels, key) !== undefined) &&
    Object.keys(labels).every((key) => tests.get(key)?.(labels[key]) ?? true);
}

/** For each key, whether all of its requirements hold. */
export function valueTests(requirements: readonly Requirement[]): Map<string, ValueTest> {
  const byKey = new Map<string, Requirement[]>();
  for (const requirement of requirements) {
    const group = byKey.get(requirement.key);
    if (group) group.push(requirement);
    else byKey.set(requirement.key, [requirement]);
  }
  const tests = new Map<string, ValueTest>();
  for (const [key, group] of byKey) tests.set(key, areFew(group) ? plainTest(group) : mergedTest(group));
  return tests;
}

function areFew(requirements: readonly Requirement[]): boolean {
  return requirements.length <= FEW && requirements.every(({ values = [] }) => values.length <= FEW);
}

function plainTest(requirements: readonly Requirement[]): ValueTest {
  return (value) => requirements.every((requirement) => holds(requirement, value));
}

function mergedTest(requirements: readonly Requirement[]): ValueTest {
  let allowed: Set<string | undefined> | undefined;
  const denied = new Set<string | undefined>();
  const strictest = new Map<string, Requirement>();
  for (const requirement of requirements) {
    const { operator, values = [] } = requirement;
    if (operator === "In") allowed = new Set(values.filter((value) => allowed?.has(value) ?? true));
    else if (operator === "NotIn") for (const value of values) denied.add(value);
    else if (isStricter(requirement, strictest.get(operator))) strictest.set(operator, requirement);
  }
  const rest = plainTest([...strictest.values()]);
  return (value) => (allowed?.has(value) ?? true) && !denied.has(value) && rest(value);
}

/** Of two with one operator. A bound is stricter if it meets the other itself, or is no number and so allows nothing. */
function isStricter({ values = [] }: Requirement, other: Requirement | undefined): boolean {
  return !other || !isInteger(values[0]) || holds(other, values[0]);
}
