// Every way in which a request is allowed, where an authorizer stops at the first.
import type { Evidence, RbacEvidence } from "../../authz/evidence.ts";
import type { Grant } from "../../authz/rbac/grants.ts";
import { ruleAllows } from "../../authz/rbac/rule-matching.ts";
import { grouped } from "../../base/collections.ts";
import type { Attributes } from "../../model/attributes.ts";
import { type PolicyRule, ROLE_BINDINGS } from "../../model/types/rbac.ts";
import type { UserInfo } from "../../model/users.ts";
import type { Origin } from "../../sources/inventory/inventory.ts";
import type { AccessModel } from "./access-model.ts";
import { withName } from "./question.ts";

export type Path = Evidence & {
  /** Set where no name was asked, and this path allows only these. */
  readonly names?: readonly string[];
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

/** The grant's rules that allow the action, or that would allow it with a name if it has none. */
export function grantPaths(model: AccessModel, grant: Grant, action: Attributes): Path[] {
  return rulesOfGrant(model, grant).flatMap((rule): Path[] => {
    if (allows(grant, rule, action)) return [rulePath(model, grant, rule)];
    const names = allowedNames(grant, rule, action);
    return names.length > 0 ? [{ ...rulePath(model, grant, rule), names }] : [];
  });
}

export function rulesOfGrant(model: AccessModel, { role }: Grant): readonly PolicyRule[] {
  return model.rbac.effectiveRules(role)?.rules ?? [];
}

export function rulePath(model: AccessModel, grant: Grant, rule: PolicyRule): Path {
  const aggregatedFrom = model.rbac.effectiveRules(grant.role)?.origins?.get(rule);
  const evidence: RbacEvidence = { by: "rbac", ...grant, rule, aggregatedFrom };
  const binding = placeOnly(model.find(grant.binding)?.origin);
  const role = placeOnly(model.find(grant.role)?.origin);
  return { ...evidence, origins: { binding, role, rule: model.originOfRule(evidence) } };
}

/** A RoleBinding counts only for a request in its own namespace. */
export function holdsFor({ binding }: Grant, action: Attributes): boolean {
  return binding.namespace === "" || (action.path === undefined && binding.namespace === action.namespace);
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

function allows(grant: Grant, rule: PolicyRule, action: Attributes): boolean {
  return holdsFor(grant, action) && ruleAllows(rule, action);
}

/** Besides the rule's names, a RoleBinding can allow its own Namespace object. */
function allowedNames(grant: Grant, rule: PolicyRule, action: Attributes): string[] {
  if (action.path !== undefined || action.name !== "") return [];
  // Most rules are about something else, and no name changes that.
  if (!ruleAllows(rule, rule.resourceNames?.[0] ? { ...action, name: rule.resourceNames[0] } : action)) return [];
  const candidates = rule.resourceNames?.length ? new Set(rule.resourceNames) : [grant.binding.namespace];
  return [...candidates].filter((name) => allows(grant, { ...rule, resourceNames: [name] }, withName(action, name)));
}

function placeOnly(origin: Origin | undefined): Origin | undefined {
  return origin?.from === "file" ? { from: "file", file: origin.file, line: origin.line } : origin;
}
