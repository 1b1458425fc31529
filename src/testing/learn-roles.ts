// Derives the smallest roles that allow what a user did during a run.
import { AccessModel } from "../analysis/shared/access-model.ts";
import { placedActionText } from "../analysis/shared/question.ts";
import { objectText } from "../analysis/shared/rule-text.ts";
import type { ScopedRule } from "../analysis/shared/scoped-rules.ts";
import { smallestRoles } from "../analysis/shared/smallest-roles.ts";
import { subjectOf } from "../analysis/shared/subjects.ts";
import { coverageCost } from "../authz/rbac/coverage.ts";
import { MAX_COVERAGE_COST } from "../authz/rbac/escalation-check.ts";
import { ruleAllows } from "../authz/rbac/rule-matching.ts";
import { type Attributes, resourceAttributesFor } from "../model/attributes.ts";
import type { KubeObject } from "../model/objects.ts";
import { type PolicyRule, RBAC_GROUP } from "../model/types/rbac.ts";
import { AUTHENTICATED, type UserInfo } from "../model/users.ts";
import { buildInventory } from "../sources/inventory/builder.ts";
import type { RbacWrite, Usage } from "./activity.ts";

export interface LearnedRoles {
  /** In an order that kubectl can apply. */
  readonly objects: readonly KubeObject[];
  readonly warnings: readonly string[];
}

export interface LearnOptions {
  readonly user: UserInfo;
  /** Those that were there before the run. */
  readonly namespaces: ReadonlySet<string>;
  readonly anyName: boolean;
  /** What access reviews were told that the user may do. */
  readonly reviewed: readonly Attributes[];
}

const ANY_AUTHENTICATED_USER = { username: "", groups: [AUTHENTICATED] };

/** The roles stand alone: they count on nothing but what Kubernetes gives every user by default. */
export function learnedRoles(usage: Usage, { user, namespaces, anyName, reviewed }: LearnOptions): LearnedRoles {
  const actions = withoutDefaultPermissions(new AccessModel(buildInventory([])), usage.actions);
  const held = usage.rbacWrites.filter((write) => !whyBypassIsNeeded(write)).flatMap(rulesToHold);
  const wanted = [...(anyName ? actions.map(withoutName) : actions), ...held];
  const { objects, inexpressible } = smallestRoles(wanted, subjectOf({ kind: "User", name: user.username }), "learned");
  const absent = [...new Set(objects.flatMap(({ metadata }) => metadata.namespace ?? []))].filter(
    (name) => !namespaces.has(name),
  );
  const warnings = [
    ...usage.rbacWrites.flatMap((write) => unwritableWarning(write) ?? []),
    ...inexpressible.map((action) => `left out, because no rule allows just that: ${placedActionText(action)}`),
    ...absent.map((name) => `the namespace ${name} was not there before the run; the file makes it, to hold a Role`),
    ...refusedReviews(reviewed, user, objects).map(
      (action) =>
        `a review was told that it may ${placedActionText(action)}; no request needed that, so the roles say no`,
    ),
  ];
  const newNamespaces = absent.map((name) => ({ apiVersion: "v1", kind: "Namespace", metadata: { name } }));
  return { objects: [...newNamespaces, ...objects], warnings: [...new Set(warnings)] };
}

/** The caller gets no warnings, so these roles have `escalate` or `bind` where nothing else would do. */
export function sufficientRoles(usage: Usage, model: AccessModel, username: string): readonly KubeObject[] {
  const forWrites = usage.rbacWrites.flatMap((write): (Attributes | ScopedRule)[] =>
    write.bypassed && whyBypassIsNeeded(write) ? [write.bypassPermission] : rulesToHold(write),
  );
  const wanted = [...withoutDefaultPermissions(model, usage.actions), ...forWrites];
  return structuredClone(smallestRoles(wanted, subjectOf({ kind: "User", name: username })).objects);
}

function withoutDefaultPermissions(model: AccessModel, actions: readonly Attributes[]): Attributes[] {
  return actions.filter((action) => model.decide({ user: ANY_AUTHENTICATED_USER, action }).decision !== "allow");
}

/** The name of an impersonated user, a signer or a namespace stays: without it the rule would grant far more. */
function withoutName(action: Attributes): Attributes {
  const keepsName =
    action.path !== undefined || action.verb === "impersonate" || ["signers", "namespaces"].includes(action.resource);
  return keepsName ? action : { ...action, name: "" };
}

function rulesToHold({ rules = [], bypassPermission }: RbacWrite): ScopedRule[] {
  return rules.map((rule) => ({ namespace: bypassPermission.namespace, rule }));
}

function unwritableWarning(write: RbacWrite): string | undefined {
  const reason = whyBypassIsNeeded(write);
  if (!reason) return undefined;
  return `the roles do not let it write ${objectText(write.object)}: ${reason}. That takes ${placedActionText(write.bypassPermission)}`;
}

function whyBypassIsNeeded({ aggregates, rules }: RbacWrite): string | undefined {
  if (aggregates) return "it aggregates, and so can come to hold any rule";
  if (!rules) return "its role did not exist yet";
  if (rules.some(grantsEscalateOrBind)) return "it grants escalate or bind, by name or by a wildcard";
  return coverageCost(rules, rules) > MAX_COVERAGE_COST ? "it makes too many single grants to compare" : undefined;
}

function grantsEscalateOrBind(rule: PolicyRule): boolean {
  const asked = { group: RBAC_GROUP, name: rule.resourceNames?.[0] ?? "" };
  return ["escalate", "bind"].some((verb) =>
    ["roles", "clusterroles"].some((resource) => ruleAllows(rule, resourceAttributesFor(verb, resource, asked))),
  );
}

function refusedReviews(reviewed: readonly Attributes[], user: UserInfo, roles: readonly KubeObject[]): Attributes[] {
  if (reviewed.length === 0) return [];
  const model = new AccessModel(buildInventory(roles.map((object) => ({ object, file: "", line: 0 }))));
  return reviewed.filter((action) => model.decide({ user, action }).decision !== "allow");
}
