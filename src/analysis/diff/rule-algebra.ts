// Rules as sets of requests. Whether one covers another is left to the authorizer's own matching.

import { coverageCost, uncoveredRules } from "../../authz/rbac/coverage.ts";
import type { PolicyRule } from "../../model/types/rbac.ts";
import { joinRulesAlong } from "../shared/scoped-rules.ts";

type Field = keyof PolicyRule;

const FIELDS: readonly Field[] = ["verbs", "resourceNames", "resources", "nonResourceURLs", "apiGroups"];
const MAX_SUBTRACT_COST = 200_000_000;

/** The parts of a rule that no `held` rule covers in full. A rule that is too large to split is returned whole. */
export function subtract(rule: PolicyRule, held: readonly PolicyRule[]): PolicyRule[] {
  const touching = held.filter((each) => overlap(rule, each));
  if (touching.length === 0 || coverageCost(touching, [rule]) > MAX_SUBTRACT_COST) return [rule];
  return mergeRules([...uncoveredRules(touching, [rule])]);
}

/** The requests that both rules allow, or undefined if there are none. */
export function overlap(a: PolicyRule, b: PolicyRule): PolicyRule | undefined {
  const fields: Field[] = a.nonResourceURLs?.length
    ? ["nonResourceURLs", "verbs"]
    : ["apiGroups", "resources", "verbs"];
  if (a.resourceNames?.length || b.resourceNames?.length) fields.push("resourceNames");
  const both: PolicyRule = {};
  for (const field of fields) {
    const words = sharedWords(field, a[field] ?? [], b[field] ?? []);
    if (words.length === 0) return undefined;
    both[field] = words;
  }
  return both;
}

/** Of two words, either one covers the other or they have no request in common. */
function sharedWords(field: Field, a: readonly string[], b: readonly string[]): string[] {
  return [...new Set([...coveredWords(field, a, b), ...coveredWords(field, b, a)])];
}

function coveredWords(field: Field, words: readonly string[], by: readonly string[]): readonly string[] {
  if (by.length === 0) return field === "resourceNames" ? words : [];
  const [listed, stars] = [new Set(by), by.filter((word) => word.includes("*"))];
  const underStar = (word: string): boolean =>
    [...uncoveredRules([only(field, stars)], [only(field, [word])])].length === 0;
  return words.filter((word) => listed.has(word) || (stars.length > 0 && underStar(word)));
}

/** A rule that this field alone limits. */
function only(field: Field, words: string[]): PolicyRule {
  const open = field === "nonResourceURLs" ? {} : { apiGroups: ["*"], resources: ["*"] };
  return { verbs: ["*"], ...open, [field]: words };
}

/** The same requests in fewer rules: those that differ in one field only become one. */
export function mergeRules(rules: readonly PolicyRule[]): PolicyRule[] {
  return FIELDS.reduce<PolicyRule[]>(joinRulesAlong, [...rules]);
}
