// The roles that an identity's requests needed, and the grants that they did not.
import type { ObjectName } from "../../authz/evidence.ts";
import { breakDownRule } from "../../authz/rbac/coverage.ts";
import type { Grant } from "../../authz/rbac/grants.ts";
import { ruleAllows } from "../../authz/rbac/rule-matching.ts";
import { grouped, memoized } from "../../base/collections.ts";
import type { Attributes } from "../../model/attributes.ts";
import type { BindingSubject, PolicyRule } from "../../model/types/rbac.ts";
import {
  ANONYMOUS,
  AUTHENTICATED,
  MASTERS,
  SERVICE_ACCOUNTS_GROUP,
  UNAUTHENTICATED,
  type UserInfo,
} from "../../model/users.ts";
import { isUnchangedRule } from "../check/built-in.ts";
import type { AccessModel } from "../shared/access-model.ts";
import { rulesOfGrant } from "../shared/paths.ts";
import { mergePermissions } from "../shared/scoped-rules.ts";
import { type SmallestRoles, smallestRoles } from "../shared/smallest-roles.ts";
import { subjectOf } from "../shared/subjects.ts";

export interface UnusedGrant {
  readonly binding: ObjectName;
  /** A group here means that others may need the grant. */
  readonly subject: BindingSubject;
  readonly role: ObjectName;
  /** The permissions that no request used. */
  readonly rules: PolicyRule[];
  /** Wildcards of which the requests used a part. */
  readonly wildcards: PolicyRule[];
}

export interface LeastPrivilege extends SmallestRoles {
  readonly warnings: string[];
}

const WRITES = ["create", "update", "patch"];

/** Builds the smallest roles for the requests, leaving out what the model allows everybody. */
export function leastPrivilege(model: AccessModel, user: UserInfo, requests: readonly Attributes[]): LeastPrivilege {
  const anybody = { username: "", groups: [groupOfEverybody(user)] };
  const own = requests.filter((attributes) => model.decide({ user: anybody, action: attributes }).decision !== "allow");
  const roles = smallestRoles(own.map(withoutStarName), subjectOf({ kind: "User", name: user.username }));
  return { ...roles, warnings: [...warningsAbout(user, own)] };
}

/** This verb is only ever asked with the name `*`, so a rule with no names allows the same and misleads nobody. */
function withoutStarName(attributes: Attributes): Attributes {
  const isStar = attributes.path === undefined && attributes.verb === "impersonate:associated-node";
  return isStar ? { ...attributes, name: "" } : attributes;
}

function groupOfEverybody({ username }: UserInfo): string {
  return username === ANONYMOUS ? UNAUTHENTICATED : AUTHENTICATED;
}

/** The server makes some checks while it serves a request, and logs none of them. */
function* warningsAbout(user: UserInfo, requests: readonly Attributes[]): Iterable<string> {
  const wrote = (pattern: RegExp): boolean =>
    requests.some(
      (each) =>
        each.path === undefined && WRITES.includes(each.verb) && pattern.test(`${each.resource}/${each.subresource}`),
    );
  if (wrote(/^(?:cluster)?role(?:binding)?s\/$/))
    yield 'it wrote roles or bindings, and a log does not show the right to grant them: add what "kubevouch preflight" gives';
  if (wrote(/^certificatesigningrequests\/./))
    yield "it approved or signed certificates, and a log does not show the check on the signer: add approve or sign on signers";
  if (wrote(/^namespaces\/$/)) yield "it wrote namespaces: a Role can be applied only while its namespace exists";
  if (user.groups.includes(MASTERS)) yield `it is in ${MASTERS}, which no role limits`;
}

/** A binding of the user's, with the rules that it gives. */
export interface OwnGrant {
  readonly grant: Grant;
  readonly rules: readonly PolicyRule[];
}

const scopesOf = memoized((model: AccessModel) => ["", ...model.namespaces()]);

/** The user's bindings, without those to everybody, and without what Kubernetes gives every service account. */
export function ownGrants(model: AccessModel, user: UserInfo): OwnGrant[] {
  const own = { ...user, groups: user.groups.filter((group) => group !== groupOfEverybody(user)) };
  const grants = new Map<ObjectName, Grant>();
  for (const namespace of scopesOf(model)) {
    model.rbac.findGrant(own, namespace, (grant) => void grants.set(grant.binding, grants.get(grant.binding) ?? grant));
  }
  return Array.from(grants.values(), (grant) => {
    const rules = rulesOfGrant(model, grant);
    if (grant.subject.kind !== "Group" || grant.subject.name !== SERVICE_ACCOUNTS_GROUP) return { grant, rules };
    return { grant, rules: rules.filter((rule) => !isUnchangedRule(model, { by: "rbac", ...grant, rule })) };
  });
}

/** For each of the user's own bindings, what none of the requests needed. */
export function unusedGrants(model: AccessModel, user: UserInfo, requests: readonly Attributes[]): UnusedGrant[] {
  return unusedParts(ownGrants(model, user), requests);
}

export function unusedParts(grants: readonly OwnGrant[], requests: readonly Attributes[]): UnusedGrant[] {
  const byNamespace = grouped(requests, (attributes) => (attributes.path === undefined ? attributes.namespace : ""));
  return grants
    .map(({ grant, rules }) => {
      const { namespace } = grant.binding;
      return { ...grant, ...findUnused(rules, namespace ? (byNamespace.get(namespace) ?? []) : requests) };
    })
    .filter(({ rules, wildcards }) => rules.length + wildcards.length > 0);
}

function findUnused(
  rules: readonly PolicyRule[],
  requests: readonly Attributes[],
): Pick<UnusedGrant, "rules" | "wildcards"> {
  const [unused, wildcards]: [PolicyRule[], PolicyRule[]] = [[], []];
  for (const rule of rules) {
    const allowed = requests.filter((attributes) => ruleAllows(rule, attributes));
    for (const piece of breakDownRule(rule)) {
      if (!allowed.some((attributes) => ruleAllows(piece, attributes))) unused.push(piece);
      else if (hasWildcard(piece)) wildcards.push(piece);
    }
  }
  return { rules: mergeRules(unused), wildcards: mergeRules(wildcards) };
}

function hasWildcard({ verbs, apiGroups, resources, nonResourceURLs }: PolicyRule): boolean {
  const words = [verbs?.[0], apiGroups?.[0], resources?.[0]?.split("/")[0]];
  return words.includes("*") || Boolean(nonResourceURLs?.[0]?.endsWith("*"));
}

export function mergeRules(rules: readonly PolicyRule[]): PolicyRule[] {
  return mergePermissions(rules.map((rule) => ({ namespace: "", rule }))).map(({ rule }) => rule);
}
