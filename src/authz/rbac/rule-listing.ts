// The rules that a SelfSubjectRulesReview lists for RBAC.
// Upstream: k8s.io/kubernetes/pkg/registry/rbac/validation/rule.go.
import type { PolicyRule } from "../../model/types/rbac.ts";
import type { UserInfo } from "../../model/users.ts";
import type { HeldRules } from "../authorizer.ts";
import type { RbacIndex } from "./rbac-index.ts";
import type { RuleSet } from "./rule-set.ts";

export const MAX_LISTED_BYTES = 1024 * 1024;
/** Kubernetes repeats a role for each binding. Past this share of the limit, the repeats are left out. */
const SHARE_WITH_REPEATS = 1 / 16;
const MAX_LISTED_MISSING_ROLES = 100;

/** A role that does not fit is left out whole, and the list is then marked incomplete. */
export function listRules(index: RbacIndex, user: UserInfo, namespace: string, maxBytes: number): HeldRules {
  const bound: RuleSet[] = [];
  const problems: string[] = [];
  let missing = 0;
  for (const role of index.boundRoles(user, namespace)) {
    const rules = index.effectiveRules(role);
    if (rules) bound.push(rules);
    else if (++missing <= MAX_LISTED_MISSING_ROLES)
      problems.push(`a binding names the missing ${role.kind} ${JSON.stringify(role.name)}`);
  }
  if (missing > problems.length) problems.push(`${missing - problems.length} more bindings name a missing role`);
  const withRepeats = bound.reduce((sum, { bytes }) => sum + bytes, 0) <= maxBytes * SHARE_WITH_REPEATS;
  const rules: PolicyRule[] = [];
  let [left, leftOut] = [maxBytes, 0];
  for (const role of withRepeats ? bound : new Set(bound)) {
    if (role.bytes > left) leftOut++;
    else {
      left -= role.bytes;
      for (const rule of role.rules) rules.push(rule);
    }
  }
  if (leftOut > 0) problems.push(`the rules are too many to list, so those of ${leftOut} of the roles are left out`);
  return { rules, incomplete: leftOut > 0, problems };
}
