// What an identity was granted and a run did not need.

import { type UnusedGrant, unusedGrants } from "../analysis/least-privilege/least-privilege.ts";
import type { AccessModel } from "../analysis/shared/access-model.ts";
import { breakDownRule, uncoveredRules } from "../authz/rbac/coverage.ts";
import { type Attributes, resourceAttributesFor } from "../model/attributes.ts";
import type { PolicyRule } from "../model/types/rbac.ts";
import type { UserInfo } from "../model/users.ts";
import type { Usage } from "./activity.ts";

/** Writing a role uses `escalate` or `bind` if the identity has it, and otherwise each of the rules that the role grants. */
export function unusedInRun(model: AccessModel, user: UserInfo, { actions, rbacWrites }: Usage): UnusedGrant[] {
  const held = rbacWrites.filter(
    ({ bypassPermission }) => model.decide({ user, action: bypassPermission }).decision !== "allow",
  );
  const used = [
    ...actions,
    ...rbacWrites.map(({ bypassPermission }) => bypassPermission),
    ...held.flatMap(({ rules = [], bypassPermission }) =>
      rules.flatMap((rule) => actionsOf(rule, bypassPermission.namespace)),
    ),
  ];
  const passedOn = held.flatMap(({ rules = [] }) => rules);
  const isPartlyUsed = (rule: PolicyRule): boolean => [...uncoveredRules(passedOn, [rule])].length > 0;
  return unusedGrants(model, user, used)
    .map((grant) => ({ ...grant, wildcards: grant.wildcards.filter(isPartlyUsed) }))
    .filter(({ rules, wildcards }) => rules.length + wildcards.length > 0);
}

function actionsOf(rule: PolicyRule, namespace: string): Attributes[] {
  return Array.from(breakDownRule(rule), ({ verbs, apiGroups, resources, resourceNames, nonResourceURLs }) => {
    const verb = verbs?.[0] ?? "";
    if (nonResourceURLs?.[0]) return { verb, path: nonResourceURLs[0] };
    const [resource = "", subresource = ""] = resources?.[0]?.split("/") ?? [];
    const [group = "", name = ""] = [apiGroups?.[0], resourceNames?.[0]];
    return resourceAttributesFor(verb, resource, { group, subresource, namespace, name });
  });
}
