// Keeps the stored ValidatingAdmissionPolicies paired with their bindings.
// Upstream: k8s.io/apiserver/pkg/admission/plugin/policy/generic/policy_source.go.
import {
  ADMISSION_POLICIES,
  ADMISSION_POLICY_BINDINGS,
  type Policy,
  type PolicyBinding,
} from "../../../model/types/admission-policy.ts";
import type { Feed } from "../../../store/cluster.ts";

/** Exempt so that a bad policy can always be removed, and cannot block the reviews that other servers depend on. */
export const EXEMPT_RESOURCES: ReadonlySet<string> = new Set([
  ADMISSION_POLICIES,
  ADMISSION_POLICY_BINDINGS,
  "mutatingadmissionpolicies.admissionregistration.k8s.io",
  "mutatingadmissionpolicybindings.admissionregistration.k8s.io",
  "tokenreviews.authentication.k8s.io",
  "selfsubjectreviews.authentication.k8s.io",
  "subjectaccessreviews.authorization.k8s.io",
  "localsubjectaccessreviews.authorization.k8s.io",
  "selfsubjectaccessreviews.authorization.k8s.io",
  "selfsubjectrulesreviews.authorization.k8s.io",
]);

export interface BoundPolicy {
  readonly policy: Policy;
  readonly bindings: readonly PolicyBinding[];
}

/** A policy takes effect with the write that gives it a binding, or that creates it for an existing binding. */
export class PolicyIndex {
  readonly #policies = new Map<string, Policy>();
  readonly #bindings = new Map<string, PolicyBinding>();
  #bound: readonly BoundPolicy[] | undefined;

  constructor(feed: Feed) {
    feed.follow(ADMISSION_POLICIES, ({ name, after }) => this.#update(this.#policies, name, after));
    feed.follow(ADMISSION_POLICY_BINDINGS, ({ name, after }) => this.#update(this.#bindings, name, after));
  }

  /** Policies and their bindings are in the order of their names. Any change makes a new array. */
  get bound(): readonly BoundPolicy[] {
    this.#bound ??= this.#pairWithBindings();
    return this.#bound;
  }

  #update<T>(objects: Map<string, T>, name: string, object: T | undefined): void {
    if (object) objects.set(name, object);
    else objects.delete(name);
    this.#bound = undefined;
  }

  #pairWithBindings(): BoundPolicy[] {
    const pairs = new Map<string | undefined, { policy: Policy; bindings: PolicyBinding[] }>(
      sortByName(this.#policies).map((policy) => [policy.metadata.name, { policy, bindings: [] }]),
    );
    for (const binding of sortByName(this.#bindings)) pairs.get(binding.spec.policyName)?.bindings.push(binding);
    return [...pairs.values()].filter(({ bindings }) => bindings.length > 0);
  }
}

function sortByName<T>(objects: ReadonlyMap<string, T>): T[] {
  return [...objects].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, object]) => object);
}
