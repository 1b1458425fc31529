// Which violations a change adds. A subject that already broke a rule in one namespace breaks it anew in another.
import type { AccessModel } from "../shared/access-model.ts";
import { type CheckOptions, check } from "./check.ts";
import { matchesPattern } from "./patterns.ts";
import type { AccessRules, CheckAnswer, Rule, Violation } from "./rules.ts";

export interface Baseline {
  readonly answer: CheckAnswer;
  /** Of the violations of a later model, those that the baseline did not have. */
  findNew(model: AccessModel, violations: readonly Violation[]): Violation[];
}

/** The same rules judge both sides. */
export function checkBaseline(before: AccessModel, rules: AccessRules | undefined, options: CheckOptions): Baseline {
  const answer = check(before, rules, options);
  const oldKeys = new Set(answer.violations.map(({ key }) => key));
  const findNew = (model: AccessModel, violations: readonly Violation[]): Violation[] => {
    const brokenBefore = new Set(violations.filter(({ key }) => oldKeys.has(key)).map(({ rule }) => rule));
    const split = (rules?.rules ?? [])
      .filter(({ name }) => brokenBefore.has(name))
      .flatMap((rule) => splitByNamespace(rule, model));
    const widened = new Map<string, Violation>();
    if (split.length > 0) {
      const violationsOf = (side: AccessModel) => check(side, { ...rules, rules: split }, options).violations;
      const had = new Set(violationsOf(before).map(placedKey));
      for (const each of violationsOf(model))
        if (!had.has(placedKey(each)) && !widened.has(each.key)) widened.set(each.key, each);
    }
    return violations.flatMap((each) => (oldKeys.has(each.key) ? (widened.get(each.key) ?? []) : each));
  };
  return { answer, findNew };
}

/** Empty for a rule that is about the whole cluster, or about one namespace only. */
function splitByNamespace(rule: Rule, model: AccessModel): Rule[] {
  if (rule.goal === "cluster-admin" || rule.goal === "node") return [];
  const names = model
    .namespaces()
    .filter((name) => rule.namespaces?.some((pattern) => matchesPattern(pattern, name)) ?? true);
  return names.length > 1 ? names.map((name) => ({ ...rule, namespaces: [name] })) : [];
}

function placedKey({ key, namespaces }: Violation): string {
  return `${key} in ${namespaces}`;
}
