// What RBAC allows on one side and not on the other.
import type { PolicyRule } from "../../model/types/rbac.ts";
import { MASTERS, type UserInfo } from "../../model/users.ts";
import type { AccessModel } from "../shared/access-model.ts";
import { type Subject, subjectText, userOf } from "../shared/subjects.ts";
import type { AccessChange, BindingCause, ScopedRule } from "./change.ts";
import { Fingerprints, type Holding, type Holdings, holdingsIn, rulesInForce } from "./holdings.ts";
import { merged, overlap, subtract } from "./rule-algebra.ts";

export function* bindingChanges(side: AccessModel, other: AccessModel): Iterable<AccessChange> {
  const [theirs, fingerprints] = [holdingsIn(other), new Fingerprints()];
  for (const [text, { holder, held }] of holdingsIn(side)) {
    // Members of this group are allowed everything before RBAC is asked.
    if (userOf(holder).groups.includes(MASTERS)) continue;
    const unchanged = new Set(theirs.get(text)?.held.map((each) => fingerprints.of(each)));
    const changed = held.filter((each) => !unchanged.has(fingerprints.of(each)));
    if (changed.length > 0) yield* changesOf(holder, changed, side, rulesByNamespace(theirs, holder));
  }
}

type RulesByNamespace = Map<string, PolicyRule[]>;

function* changesOf(
  subject: Subject,
  changed: readonly Holding[],
  side: AccessModel,
  theirs: RulesByNamespace,
): Iterable<AccessChange> {
  const told: RulesByNamespace = new Map();
  for (const holding of changed) {
    const { namespace } = holding.binding;
    const ofGroups = side.rbac.rulesFor(fellowMember(subject), namespace).rules;
    for (const written of rulesInForce(holding)) {
      for (const rule of subtract(written, [...inForce(theirs, namespace), ...ofGroups, ...inForce(told, namespace)])) {
        const except = exceptions({ namespace, rule }, theirs);
        yield { subject, namespace, rule, except, because: causeOf(side, holding, written) };
      }
      append(told, namespace, [written]);
    }
  }
}

/** Somebody who has only the groups that the holder implies. What they have is told for those groups. */
function fellowMember(holder: Subject): UserInfo {
  const groups = userOf(holder).groups.filter((group) => holder.kind !== "Group" || group !== holder.name);
  return { username: "", groups };
}

/** All that the holder has, through its groups too. */
function rulesByNamespace(all: ReadonlyMap<string, Holdings>, holder: Subject): RulesByNamespace {
  const groups = fellowMember(holder).groups.map((name): Subject => ({ kind: "Group", name }));
  const rules: RulesByNamespace = new Map();
  for (const holding of [holder, ...groups].flatMap((each) => all.get(subjectText(each))?.held ?? [])) {
    append(rules, holding.binding.namespace, rulesInForce(holding));
  }
  return rules;
}

function append(all: RulesByNamespace, namespace: string, rules: readonly PolicyRule[]): void {
  const list = all.get(namespace) ?? [];
  for (const rule of rules) list.push(rule);
  all.set(namespace, list);
}

function inForce(all: RulesByNamespace, namespace: string): PolicyRule[] {
  return [...new Set(["", namespace])].flatMap((each) => all.get(each) ?? []);
}

/** Those of a cluster-wide rule can also lie in single namespaces. */
function exceptions({ namespace, rule }: ScopedRule, theirs: RulesByNamespace): ScopedRule[] {
  const overlaps = (rules: readonly PolicyRule[]): PolicyRule[] => rules.flatMap((each) => overlap(rule, each) ?? []);
  const placed = (place: string, rules: readonly PolicyRule[]): ScopedRule[] =>
    merged(rules).map((each) => ({ namespace: place, rule: each }));
  const throughout = overlaps(inForce(theirs, namespace));
  const local = (namespace === "" ? [...theirs] : []).flatMap(([place, rules]) => {
    const further = place === "" ? [] : overlaps(rules).flatMap((each) => subtract(each, throughout));
    return placed(place, further);
  });
  return [...placed(namespace, throughout), ...local];
}

function causeOf(model: AccessModel, { binding, role }: Holding, rule: PolicyRule): BindingCause {
  const aggregatedFrom = model.rbac.effectiveRules(role)?.origins?.get(rule);
  const ruleOrigin = model.originOfRule({ role, rule, aggregatedFrom });
  return { by: "rbac", binding, bindingOrigin: model.find(binding)?.origin, role, aggregatedFrom, ruleOrigin };
}
