// Paths: every grant that allows a request, where an authorizer stops at the first.

import type { Evidence, RbacEvidence } from "../../authz/evidence.ts";
import { uncoveredRules } from "../../authz/rbac/coverage.ts";
import type { Grant } from "../../authz/rbac/grants.ts";
import { ruleAllows } from "../../authz/rbac/rule-matching.ts";
import { grouped } from "../../base/collections.ts";
import type { Attributes } from "../../model/attributes.ts";
import { EVERYTHING, type PolicyRule, ROLE_BINDINGS } from "../../model/types/rbac.ts";
import { MASTERS, type UserInfo } from "../../model/users.ts";
import type { Origin } from "../../sources/inventory/inventory.ts";
import type { AccessModel } from "./access-model.ts";
import { withName } from "./question.ts";

export type Path = Evidence & {
  /** Set where no name was asked, and this path allows only these. */
  readonly names?: readonly string[];
  /** Set where it does not allow the verb that was asked, but this one, which gives a client the same. */
  readonly verb?: string;
  /** Where the parts of an RBAC path are written. */
  readonly origins?: { readonly binding?: Origin; readonly role?: Origin; readonly rule?: Origin };
};

export interface Access {
  /** Set where every path is limited to names: all those names, sorted. */
  readonly names?: readonly string[];
  readonly paths: readonly Path[];
}

export function accessOf(paths: readonly Path[]): Access {
  if (paths.some(({ names }) => !names)) return { paths };
  return { names: [...new Set(paths.flatMap(({ names }) => names ?? []))].sort(), paths };
}

/** A path for each of the grant's rules that allows the request, or that would allow it with a name if it has none. */
export function grantPaths(
  model: AccessModel,
  grant: Grant,
  attributes: Attributes,
  rules = rulesOfGrant(model, grant),
): Path[] {
  return rules.flatMap((rule): Path[] => {
    if (allows(grant, rule, attributes)) return [rulePath(model, grant, rule)];
    const names = allowedNames(grant, rule, attributes);
    return names.length > 0 ? [{ ...rulePath(model, grant, rule), names }] : [];
  });
}

/** Like `grantPaths`, and also the rules that allow only the other verb, marked with it. */
export function grantPathsByEither(model: AccessModel, grant: Grant, attributes: Attributes, verb?: string): Path[] {
  const asked = grantPaths(model, grant, attributes);
  if (verb === undefined) return asked;
  const rules = new Set(asked.map((path) => path.by === "rbac" && path.rule));
  const further = grantPaths(model, grant, { ...attributes, verb }).filter(
    (path) => path.by === "rbac" && !rules.has(path.rule),
  );
  return [...asked, ...further.map((path) => ({ ...path, verb }))];
}

export function rulesOfGrant(model: AccessModel, { role }: Grant): readonly PolicyRule[] {
  return model.rbac.effectiveRules(role)?.rules ?? [];
}

export function rulePath(model: AccessModel, grant: Grant, rule: PolicyRule): Path {
  const aggregatedFrom = model.rbac.effectiveRules(grant.role)?.origins?.get(rule);
  const evidence: RbacEvidence = { by: "rbac", ...grant, rule, aggregatedFrom };
  const binding = withoutRuleLines(model.find(grant.binding)?.origin);
  const role = withoutRuleLines(model.find(grant.role)?.origin);
  return { ...evidence, origins: { binding, role, rule: model.originOfRule(evidence) } };
}

/** A RoleBinding counts only for a request in its own namespace. */
export function holdsFor({ binding }: Grant, attributes: Attributes): boolean {
  return binding.namespace === "" || (attributes.path === undefined && binding.namespace === attributes.namespace);
}

/** The user's grants in the whole cluster, the cluster-wide ones first. */
export function grantsOfUser(model: AccessModel, user: UserInfo): Grant[] {
  const grants = new Set<Grant>();
  for (const namespace of new Set(["", ...model.all(ROLE_BINDINGS).map(({ metadata }) => metadata.namespace ?? "")])) {
    model.rbac.findGrant(user, namespace, (grant) => void grants.add(grant));
  }
  return [...grants];
}

/** Collects values under their keys, and gives the keys in order. */
export function sortedGroups<T>(items: Iterable<T>, keyOf: (item: T) => string): [string, [T, ...T[]]][] {
  const groups = grouped(items, keyOf) as Map<string, [T, ...T[]]>;
  return [...groups].sort(([a], [b]) => (a < b ? -1 : 1));
}

function allows(grant: Grant, rule: PolicyRule, attributes: Attributes): boolean {
  return holdsFor(grant, attributes) && ruleAllows(rule, attributes);
}

/** Besides the rule's names, a RoleBinding can allow its own Namespace object. */
function allowedNames(grant: Grant, rule: PolicyRule, attributes: Attributes): string[] {
  if (attributes.path !== undefined || attributes.name !== "") return [];
  // Most rules are about something else, and no name changes that.
  if (!ruleAllows(rule, rule.resourceNames?.[0] ? { ...attributes, name: rule.resourceNames[0] } : attributes))
    return [];
  const candidates = rule.resourceNames?.length ? new Set(rule.resourceNames) : [grant.binding.namespace];
  return [...candidates].filter((name) =>
    allows(grant, { ...rule, resourceNames: [name] }, withName(attributes, name)),
  );
}

function withoutRuleLines(origin: Origin | undefined): Origin | undefined {
  return origin?.from === "file" ? { from: "file", file: origin.file, line: origin.line } : origin;
}

/** What makes a user cluster-admin: the group system:masters, and one rule of each binding that allows everything. */
export function adminPaths(model: AccessModel, user: UserInfo): Path[] {
  const paths: Path[] = user.groups.includes(MASTERS) ? [{ by: "masters" }] : [];
  model.rbac.findGrant(user, "", (grant) => {
    const rule = rulesOfGrant(model, grant).find((each) => coversEverything([each]));
    if (rule) paths.push(rulePath(model, grant, rule));
  });
  return paths;
}

/**
 * Whether the rules allow every verb on every resource. Non-resource URLs are ignored, since such a subject can bind
 * them to itself.
 */
export function coversEverything(rules: readonly PolicyRule[]): boolean {
  const forAnyVerb = rules.filter(({ verbs }) => verbs?.includes("*"));
  return forAnyVerb.length > 0 && [...uncoveredRules(forAnyVerb, EVERYTHING.slice(0, 1))].length === 0;
}
