// What the identities that a search holds may do between them. The indexes here only narrow down whom to ask: the
// authorizers make every decision.

import type { ObjectName } from "../../authz/evidence.ts";
import { ruleAllows } from "../../authz/rbac/rule-matching.ts";
import { append, firstOf, memoized } from "../../base/collections.ts";
import { type ResourceAttributes, resourceAttributesFor } from "../../model/attributes.ts";
import { CERTIFICATES_GROUP } from "../../model/types/certificates.ts";
import type { PolicyRule, RoleBinding } from "../../model/types/rbac.ts";
import { nodeNameOf } from "../../model/users.ts";
import { roleOf } from "../shared/access-model.ts";
import { REQUEST_VERBS } from "../shared/question.ts";
import { subjectOf, subjectText } from "../shared/subjects.ts";
import type { ClusterIndex } from "./cluster-index.ts";
import type { IdentityGain, Need } from "./steps.ts";

/** An identity that the attacker can act as. */
export interface HeldIdentity extends IdentityGain {
  /** The step that gained it. Absent for the starting subject. */
  readonly since?: number;
  /** Under a constrained impersonation, who sends the requests. `user` is then the impersonated user. */
  readonly caller?: HeldIdentity;
}

/** One authorization check. It passes if any one of the verbs is allowed. */
export interface Check {
  readonly verbs: readonly string[];
  /** Such as `deployments.apps` or `pods/exec`. */
  readonly resource: string;
  readonly namespace: string;
  /** A token audience. It replaces `resource`, and is not split at dots or slashes. */
  readonly audience?: string;
  /** Absent if the check must pass for every name. "" is a request that has no name. */
  readonly name?: string;
}

/** Any one of the verbs on a resource, whether or not it is limited by `resourceNames`. */
export type VerbsOnResource = Pick<Check, "verbs" | "resource">;

type RulesTest = (rules: readonly PolicyRule[]) => boolean;

/** The rules of one binding, with the held identities that it applies to. */
export interface BoundRules {
  readonly rules: readonly PolicyRule[];
  /** In the order in which they were gained. */
  readonly identities: readonly HeldIdentity[];
  readonly role?: ObjectName;
  /** The step that gained these rules. Absent for a binding that the cluster already has. */
  readonly step?: number;
}

type IdentityFilter = (identity: HeldIdentity) => boolean;

/** No object has this name, so only a rule without names matches it. */
const ANY_NAME = "%/any";
/** What the Node authorizer gives every node without a binding, as far as the moves look for it in the indexes. */
const NODE_RULES = [
  { verbs: ["create", "get"], apiGroups: [CERTIFICATES_GROUP], resources: ["certificatesigningrequests"] },
];

export class HeldPermissions {
  /** The held identities that are nodes. */
  readonly nodes: HeldIdentity[] = [];
  readonly #cluster: ClusterIndex;
  readonly #identities: HeldIdentity[] = [];
  readonly #identitiesBySubject = new Map<string, HeldIdentity[]>();
  /** All bound rules, by the binding's namespace. */
  readonly #boundRules = new Map<string, BoundRules[]>([["", [{ rules: NODE_RULES, identities: this.nodes }]]]);
  /** Only those that steps gained, which the cluster's own authorizers do not know. By namespace. */
  readonly #gainedRules = new Map<string, BoundRules[]>();
  /** The names to which a caller's rules may limit a constrained impersonation, whatever the impersonated user has. */
  readonly #constrainedNames = new Set<string>();
  /** A cache: by namespace, then by verbs and resource, then by resource name. */
  readonly #indexCache = new Map<string, Map<string, Map<string, BoundRules[]>>>();

  constructor(cluster: ClusterIndex) {
    this.#cluster = cluster;
  }

  /** In the order in which they were gained. */
  get identities(): readonly HeldIdentity[] {
    return this.#identities;
  }

  addIdentity(gained: HeldIdentity): void {
    const caller = gained.constrained && this.#identities.find(({ user }) => user === gained.user);
    const identity = gained.constrained ? { ...gained, user: gained.constrained.user, caller } : gained;
    for (const { rules } of caller ? this.boundTo(caller) : [])
      for (const name of rules.flatMap(({ resourceNames = [] }) => resourceNames)) this.#constrainedNames.add(name);
    this.#identities.push(identity);
    if (nodeNameOf(identity.user)) this.nodes.push(identity);
    const groups = identity.user.groups.map((name) => subjectText({ kind: "Group", name }));
    for (const subjectKey of [subjectText(subjectOf({ kind: "User", name: identity.user.username })), ...groups]) {
      append(this.#identitiesBySubject, subjectKey, identity);
      const identities = this.#identitiesBySubject.get(subjectKey) ?? [];
      if (identities.length === 1)
        for (const binding of this.#cluster.bindings.get(subjectKey) ?? []) this.#addBinding(binding, identities);
    }
  }

  /** Adds rules that a step gained. They apply to every held identity, since a binding's author can name them all. */
  addRules(namespace: string, gained: Omit<BoundRules, "identities">): void {
    const bound = { ...gained, identities: this.#identities };
    append(this.#gainedRules, namespace, bound);
    this.#addBoundRules(namespace, bound);
  }

  /** The rules that are bound in exactly this namespace, or for "" cluster-wide. */
  boundRulesIn(namespace: string): readonly BoundRules[] {
    return this.#boundRules.get(namespace) ?? [];
  }

  /** The rules that are bound to one identity in these namespaces, or anywhere. */
  boundTo(identity: HeldIdentity, namespaces: Iterable<string> = this.#boundRules.keys()): BoundRules[] {
    return [...new Set(namespaces)].flatMap((namespace) =>
      this.boundRulesIn(namespace).filter(({ identities }) => identities.includes(identity)),
    );
  }

  /** The namespaces in which some bound rules pass the test. "" stands for cluster-wide. */
  namespacesWhere(test: RulesTest): Set<string> {
    const found = new Set<string>();
    for (const [namespace, boundRules] of this.#boundRules)
      if (boundRules.some(({ rules }) => test(rules))) found.add(namespace);
    return found;
  }

  /** The `resourceNames` for which some rule allows the check. `undefined` comes first if a rule allows every name. */
  names(check: Check): (string | undefined)[] {
    const names = new Set(this.#indexesFor(check).flatMap((index) => [...index.keys()]));
    if (names.size > 0) for (const name of this.#constrainedNames) names.add(name);
    return names.delete(ANY_NAME) ? [undefined, ...names] : [...names];
  }

  /** The identities that have a matching rule. Only `may` and `mayAs` tell whether they are allowed. */
  candidates(check: Check): HeldIdentity[] {
    return [...new Set(this.#boundRulesFor(check).flatMap(({ identities }) => identities))];
  }

  /**
   * Finds one identity that passes all the checks, as one request must, and returns the permissions that it uses.
   * Undefined if there is none.
   */
  may(checks: readonly Check[], eligible: IdentityFilter = () => true): Need[] | undefined {
    const size = (boundRules: BoundRules[]): number =>
      boundRules.reduce((sum, { identities }) => sum + identities.length, 0);
    const [narrowest = []] = checks.map((check) => this.#boundRulesFor(check)).sort((a, b) => size(a) - size(b));
    return firstOf(narrowest, ({ identities }) =>
      firstOf(identities, (identity) => (eligible(identity) ? this.mayAs(identity, checks) : undefined)),
    );
  }

  /** Like `may`, for one given identity. */
  mayAs(identity: HeldIdentity, checks: readonly Check[]): Need[] | undefined {
    const needs = checks.map((check) => firstOf(check.verbs, (verb) => this.#needsFor(identity, verb, check)));
    return needs.every((need) => need !== undefined) ? needs.flat() : undefined;
  }

  /** A constrained impersonation limits the request itself, and not what the server checks while serving it. */
  #needsFor(identity: HeldIdentity, verb: string, check: Check): Need[] | undefined {
    const need = this.#authorize(identity, verb, check);
    const { caller, constrained } = identity;
    const isRequest = REQUEST_VERBS.includes(verb) && !check.resource.endsWith("/nodeclient");
    if (!need || !constrained || !isRequest) return need && [need];
    const consent = caller && this.#authorize(caller, `impersonate-on:${constrained.mode}:${verb}`, check);
    return consent && [consent, need];
  }

  #authorize({ holder: subject, user, since }: HeldIdentity, verb: string, check: Check): Need | undefined {
    const attributes = buildAttributes(verb, check, check.name ?? ANY_NAME);
    const verdict = this.#cluster.model.decide({ user, action: attributes });
    const evidence = verdict.decision === "allow" ? verdict.because : this.#gainedEvidence(attributes);
    return evidence && { as: subject, since, action: { ...attributes, name: check.name ?? "" }, evidence };
  }

  #gainedEvidence(attributes: ResourceAttributes): Need["evidence"] | undefined {
    const gained = ["", attributes.namespace].flatMap((namespace) => this.#gainedRules.get(namespace) ?? []);
    const step = gained.find(({ rules }) => rules.some((rule) => ruleAllows(rule, attributes)))?.step;
    return step === undefined ? undefined : { by: "step", step };
  }

  #addBinding(binding: RoleBinding, identities: readonly HeldIdentity[]): void {
    const role = roleOf(binding);
    const rules = this.#cluster.model.rbac.effectiveRules(role)?.rules ?? [];
    this.#addBoundRules(binding.metadata.namespace ?? "", { rules, identities, role });
  }

  #addBoundRules(namespace: string, bound: BoundRules): void {
    append(this.#boundRules, namespace, bound);
    this.#indexCache.delete(namespace);
  }

  #boundRulesFor(check: Check): BoundRules[] {
    const names = check.name === undefined ? [ANY_NAME] : [ANY_NAME, check.name];
    return this.#indexesFor(check).flatMap((index) => names.flatMap((name) => index.get(name) ?? []));
  }

  #indexesFor(check: Check): Map<string, BoundRules[]>[] {
    const scopes = check.namespace !== "" && this.#boundRules.has(check.namespace) ? ["", check.namespace] : [""];
    return scopes.map((scope) => {
      const key = `${check.verbs} ${check.resource}`;
      const found = this.#indexCache.get(scope) ?? new Map<string, Map<string, BoundRules[]>>();
      const index = found.get(key) ?? indexByResourceName(this.boundRulesIn(scope), check);
      this.#indexCache.set(scope, found.set(key, index));
      return index;
    });
  }
}

/**
 * Returns a test of whether a role's rules give any of the rights. Each role is tested once, however many searches meet
 * it.
 */
export function rightsTest(rights: readonly VerbsOnResource[]): RulesTest {
  const requests = rights.flatMap((right) => attributesForEachVerb({ ...right, namespace: "" }));
  return memoized((rules) => rules.some((rule) => allowsForSomeName(rule, requests)));
}

function indexByResourceName(boundRules: readonly BoundRules[], check: Check): Map<string, BoundRules[]> {
  const index = new Map<string, BoundRules[]>();
  const requests = attributesForEachVerb(check);
  for (const bound of boundRules) {
    for (const rule of bound.rules) {
      if (!allowsForSomeName(rule, requests)) continue;
      for (const name of rule.resourceNames?.length ? rule.resourceNames : [ANY_NAME]) append(index, name, bound);
    }
  }
  return index;
}

function allowsForSomeName(rule: PolicyRule, requests: readonly ResourceAttributes[]): boolean {
  const name = rule.resourceNames?.[0];
  return requests.some((attributes) => ruleAllows(rule, name ? { ...attributes, name } : attributes));
}

function attributesForEachVerb(check: Check): ResourceAttributes[] {
  return check.verbs.map((verb) => buildAttributes(verb, check, ""));
}

function buildAttributes(
  verb: string,
  { resource: text, audience, namespace }: Check,
  name: string,
): ResourceAttributes {
  const [, resource = "", group = "", subresource = ""] = /^([^./]*)\.?([^/]*)\/?(.*)$/.exec(text) ?? [];
  return resourceAttributesFor(verb, audience ?? resource, { group, subresource, namespace, name });
}

export function rights(verbs: readonly string[], ...resources: string[]): VerbsOnResource[] {
  return resources.map((resource) => ({ verbs, resource }));
}
