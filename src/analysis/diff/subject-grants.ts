// Each subject's grants on one side of a diff, and a quick way to tell which of them are unchanged.
import { buildGrants, type Grant } from "../../authz/rbac/grants.ts";
import { CLUSTER_ROLE_BINDINGS, type PolicyRule, ROLE_BINDINGS } from "../../model/types/rbac.ts";
import { type AccessModel, nameOf } from "../shared/access-model.ts";
import { type Subject, subjectOf, subjectText } from "../shared/subjects.ts";

export interface GrantWithRules extends Grant {
  readonly rules: readonly PolicyRule[];
}

export interface SubjectGrants {
  readonly subject: Subject;
  /** The bindings that name the subject itself, the cluster-wide ones first. */
  readonly held: GrantWithRules[];
}

/** By `subjectText`. */
export function grantsBySubject(model: AccessModel): Map<string, SubjectGrants> {
  const all = new Map<string, SubjectGrants>();
  for (const binding of [...model.all(CLUSTER_ROLE_BINDINGS), ...model.all(ROLE_BINDINGS)]) {
    for (const grant of buildGrants(nameOf(binding), binding)) {
      const subject = subjectOf(grant.subject);
      const entry = all.get(subjectText(subject)) ?? { subject, held: [] };
      entry.held.push({ ...grant, rules: model.rbac.effectiveRules(grant.role)?.rules ?? [] });
      all.set(subjectText(subject), entry);
    }
  }
  return all;
}

/** A URL is in no namespace, so a RoleBinding does not grant it. */
export function rulesInForce({ binding, rules }: GrantWithRules): readonly PolicyRule[] {
  return binding.namespace === "" ? rules : rules.filter((rule) => !rule.nonResourceURLs?.length);
}

/** Short keys for grants. Two are equal if the same rules are bound in the same namespace. */
export class Fingerprints {
  readonly #byText = new Map<string, number>();
  readonly #byRules = new Map<readonly PolicyRule[], number>();

  of({ binding, rules }: GrantWithRules): string {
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
