import { type Grant, grantsOf } from "../../authz/rbac/grants.ts";
import { CLUSTER_ROLE_BINDINGS, type PolicyRule, ROLE_BINDINGS } from "../../model/types/rbac.ts";
import { type AccessModel, nameOf } from "../shared/access-model.ts";
import { type Subject, subjectOf, subjectText } from "../shared/subjects.ts";

export interface Holding extends Grant {
  readonly rules: readonly PolicyRule[];
}

export interface Holdings {
  readonly holder: Subject;
  /** The bindings that name the holder itself, the cluster-wide ones first. */
  readonly held: Holding[];
}

/** By the holder's text. */
export function holdingsIn(model: AccessModel): Map<string, Holdings> {
  const all = new Map<string, Holdings>();
  for (const binding of [...model.all(CLUSTER_ROLE_BINDINGS), ...model.all(ROLE_BINDINGS)]) {
    for (const grant of grantsOf(nameOf(binding), binding)) {
      const holder = subjectOf(grant.subject);
      const entry = all.get(subjectText(holder)) ?? { holder, held: [] };
      entry.held.push({ ...grant, rules: model.rbac.effectiveRules(grant.role)?.rules ?? [] });
      all.set(subjectText(holder), entry);
    }
  }
  return all;
}

/** A URL is in no namespace, so a RoleBinding does not grant it. */
export function rulesInForce({ binding, rules }: Holding): readonly PolicyRule[] {
  return binding.namespace === "" ? rules : rules.filter((rule) => !rule.nonResourceURLs?.length);
}

/** Numbers for holdings, which are equal where the same rules hold in the same place. */
export class Fingerprints {
  readonly #byText = new Map<string, number>();
  readonly #byRules = new Map<readonly PolicyRule[], number>();

  of({ binding, rules }: Holding): string {
    return `${this.#byRules.get(rules) ?? this.#add(rules)} ${binding.namespace}`;
  }

  #add(rules: readonly PolicyRule[]): number {
    const text = JSON.stringify(rules);
    const number = this.#byText.get(text) ?? this.#byText.size;
    this.#byText.set(text, number);
    this.#byRules.set(rules, number);
    return number;
  }
}
