// From what a run did to the roles that it needs.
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
import type { Granted, Usage } from "./activity.ts";

export interface LearnedRoles {
  /** In an order that kubectl can apply. */
  readonly objects: readonly KubeObject[];
  readonly warnings: readonly string[];
}

export interface Setting {
  readonly user: UserInfo;
  /** Those that were there before the run. */
  readonly namespaces: ReadonlySet<string>;
  readonly anyName: boolean;
  /** What access reviews were told that the user may do. */
  readonly reviewed: readonly Attributes[];
}

const ANYBODY = { username: "", groups: [AUTHENTICATED] };

/** The roles stand alone: they count on nothing but what Kubernetes gives every user by default. */
export function learnedRoles(usage: Usage, { user, namespaces, anyName, reviewed }: Setting): LearnedRoles {
  const actions = beyondAnybody(new AccessModel(buildInventory([])), usage.actions);
  const held = usage.granted.filter((granted) => !obstacleTo(granted)).flatMap(rulesToHold);
  const wanted = [...(anyName ? actions.map(withoutName) : actions), ...held];
  const { objects, inexpressible } = smallestRoles(wanted, subjectOf({ kind: "User", name: user.username }), "learned");
  const absent = [...new Set(objects.flatMap(({ metadata }) => metadata.namespace ?? []))].filter(
    (name) => !namespaces.has(name),
  );
  const warnings = [
    ...usage.granted.flatMap((granted) => gapIn(granted) ?? []),
    ...inexpressible.map((action) => `left out, because no rule allows just that: ${placedActionText(action)}`),
    ...absent.map((name) => `the namespace ${name} was not there before the run; the file makes it, to hold a Role`),
    ...refusedReviews(reviewed, user, objects).map(
      (action) =>
        `a review was told that it may ${placedActionText(action)}; no request needed that, so the roles say no`,
    ),
  ];
  const homes = absent.map((name) => ({ apiVersion: "v1", kind: "Namespace", metadata: { name } }));
  return { objects: [...homes, ...objects], warnings: [...new Set(warnings)] };
}

/** For a caller who cannot be warned of a gap, so these have `escalate` or `bind` where nothing else would do. */
export function sufficientRoles(usage: Usage, model: AccessModel, username: string): readonly KubeObject[] {
  const forWrites = usage.granted.flatMap((granted): (Attributes | ScopedRule)[] =>
    granted.waived && obstacleTo(granted) ? [granted.bypassPermission] : rulesToHold(granted),
  );
  const wanted = [...beyondAnybody(model, usage.actions), ...forWrites];
  return structuredClone(smallestRoles(wanted, subjectOf({ kind: "User", name: username })).objects);
}

function beyondAnybody(model: AccessModel, actions: readonly Attributes[]): Attributes[] {
  return actions.filter((action) => model.decide({ user: ANYBODY, action }).decision !== "allow");
}

/** A name that says whom to act as, for which signer or which namespace is the point of its rule. */
function withoutName(action: Attributes): Attributes {
  const keepsName =
    action.path !== undefined || action.verb === "impersonate" || ["signers", "namespaces"].includes(action.resource);
  return keepsName ? action : { ...action, name: "" };
}

function rulesToHold({ rules = [], bypassPermission: waiver }: Granted): ScopedRule[] {
  return rules.map((rule) => ({ namespace: waiver.namespace, rule }));
}

function gapIn(granted: Granted): string | undefined {
  const obstacle = obstacleTo(granted);
  if (!obstacle) return undefined;
  return `the roles do not let it write ${objectText(granted.object)}: ${obstacle}. That takes ${placedActionText(granted.bypassPermission)}`;
}

function obstacleTo({ aggregates, rules }: Granted): string | undefined {
  if (aggregates) return "it aggregates, and so can come to hold any rule";
  if (!rules) return "its role did not exist yet";
  if (rules.some(grantsWaiver)) return "it grants escalate or bind, by name or by a wildcard";
  return coverageCost(rules, rules) > MAX_COVERAGE_COST ? "it makes too many single grants to compare" : undefined;
}

function grantsWaiver(rule: PolicyRule): boolean {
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
