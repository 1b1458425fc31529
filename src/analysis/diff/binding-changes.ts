// What RBAC allows on one side and not on the other.
import type { PolicyRule } from "../../model/types/rbac.ts";
import { MASTERS, type UserInfo } from "../../model/users.ts";
import type { AccessModel } from "../shared/access-model.ts";
import { type Subject, subjectText, userOf } from "../shared/subjects.ts";
import type { AccessChange, BindingCause, ScopedRule } from "./change.ts";
import { mergeRules, overlap, subtract } from "./rule-algebra.ts";
import {
  Fingerprints,
  type GrantWithRules,
  grantsBySubject,
  rulesInForce,
  type SubjectGrants,
} from "./subject-grants.ts";

export function* bindingChanges(side: AccessModel, other: AccessModel): Iterable<AccessChange> {
  const [otherRules, fingerprints] = [grantsBySubject(other), new Fingerprints()];
  for (const [text, { subject, held }] of grantsBySubject(side)) {
    // Members of this group are allowed everything before RBAC is asked.
    if (userOf(subject).groups.includes(MASTERS)) continue;
    const otherHeld = otherRules.get(text)?.held ?? [];
    const unchanged = new Set(otherHeld.map((each) => fingerprints.of(each)));
    const changed = held.filter((each) => !unchanged.has(fingerprints.of(each)));
    if (changed.length === 0) continue;
    const otherBindings = new Set(otherHeld.map(bindingKey));
    yield* changesOf(subject, changed, rulesByNamespace(otherRules, subject), side, otherBindings);
  }
}

type RulesByNamespace = Map<string, PolicyRule[]>;

function* changesOf(
  subject: Subject,
  changed: readonly GrantWithRules[],
  otherRules: RulesByNamespace,
  side: AccessModel,
  otherBindings: ReadonlySet<string>,
): Iterable<AccessChange> {
  const reported: RulesByNamespace = new Map();
  for (const boundGrant of changed) {
    const { namespace } = boundGrant.binding;
    const ofGroups = side.rbac.rulesFor(impliedGroupsUser(subject), namespace).rules;
    for (const written of rulesInForce(boundGrant)) {
      for (const rule of subtract(written, [
        ...inForce(otherRules, namespace),
        ...ofGroups,
        ...inForce(reported, namespace),
      ])) {
        const except = exceptions({ namespace, rule }, otherRules);
        yield { subject, namespace, rule, except, because: causeOf(side, boundGrant, written, otherBindings) };
      }
      appendRules(reported, namespace, [written]);
    }
  }
}

/** A user who has only the groups that the subject implies. What those allow is reported for the groups themselves. */
function impliedGroupsUser(subject: Subject): UserInfo {
  const groups = userOf(subject).groups.filter((group) => subject.kind !== "Group" || group !== subject.name);
  return { username: "", groups };
}

/** All the subject's rules, including those of its groups. */
function rulesByNamespace(all: ReadonlyMap<string, SubjectGrants>, subject: Subject): RulesByNamespace {
  const groups = impliedGroupsUser(subject).groups.map((name): Subject => ({ kind: "Group", name }));
  const rules: RulesByNamespace = new Map();
  for (const boundGrant of [subject, ...groups].flatMap((each) => all.get(subjectText(each))?.held ?? [])) {
    appendRules(rules, boundGrant.binding.namespace, rulesInForce(boundGrant));
  }
  return rules;
}

function appendRules(all: RulesByNamespace, namespace: string, rules: readonly PolicyRule[]): void {
  const list = all.get(namespace) ?? [];
  for (const rule of rules) list.push(rule);
  all.set(namespace, list);
}

function inForce(all: RulesByNamespace, namespace: string): PolicyRule[] {
  return [...new Set(["", namespace])].flatMap((each) => all.get(each) ?? []);
}

/** The parts of a rule that the other side allows too. For a cluster-wide rule, they can lie in single namespaces. */
function exceptions({ namespace, rule }: ScopedRule, otherRules: RulesByNamespace): ScopedRule[] {
  const overlaps = (rules: readonly PolicyRule[]): PolicyRule[] => rules.flatMap((each) => overlap(rule, each) ?? []);
  const placed = (scope: string, rules: readonly PolicyRule[]): ScopedRule[] =>
    mergeRules(rules).map((each) => ({ namespace: scope, rule: each }));
  const throughout = overlaps(inForce(otherRules, namespace));
  const local = (namespace === "" ? [...otherRules] : []).flatMap(([scope, rules]) => {
    const further = scope === "" ? [] : overlaps(rules).flatMap((each) => subtract(each, throughout));
    return placed(scope, further);
  });
  return [...placed(namespace, throughout), ...local];
}

function causeOf(
  model: AccessModel,
  grant: GrantWithRules,
  rule: PolicyRule,
  otherBindings: ReadonlySet<string>,
): BindingCause {
  const { binding, role } = grant;
  const aggregatedFrom = model.rbac.effectiveRules(role)?.origins?.get(rule);
  const ruleOrigin = model.originOfRule({ role, rule, aggregatedFrom });
  const changed = otherBindings.has(bindingKey(grant)) ? "role" : "binding";
  return { by: "rbac", binding, bindingOrigin: model.find(binding)?.origin, role, aggregatedFrom, ruleOrigin, changed };
}

function bindingKey({ binding, role }: GrantWithRules): string {
  return JSON.stringify([binding, role]);
}
