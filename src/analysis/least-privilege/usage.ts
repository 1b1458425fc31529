// From what a log shows of a user to the permissions that were used.
import { distinct } from "../../base/collections.ts";
import type { Attributes } from "../../model/attributes.ts";
import { CLUSTER_ROLES, ROLES } from "../../model/types/rbac.ts";
import type { UserInfo } from "../../model/users.ts";
import type { Activity } from "../../sources/audit-log/activity-types.ts";
import type { AccessModel } from "../shared/access-model.ts";
import { checksOfLoggedRequest } from "../shared/equivalent-verbs.ts";

/** What other servers asked about a user. */
export interface Reviewed {
  /** These count as used. */
  readonly allowed: Attributes[];
  /** Neither the log nor the model allows these. */
  readonly notAllowed: Attributes[];
}

export interface Usage {
  /** Every check that the user passed, the allowed reviews too. */
  readonly checks: Attributes[];
  readonly reviewed: Reviewed;
}

/**
 * Whoever asks a review chooses its groups, and could get a yes for system:masters. So the log's answer holds only if
 * the user is known to have those groups. For any other review that was not refused, the model answers.
 */
export function findUsage(model: AccessModel, user: UserInfo, { actions, reviews }: Activity): Usage {
  const [allowed, others] = [new Map<string, Attributes>(), new Map<string, Attributes>()];
  for (const review of reviews) {
    const { action } = review;
    const isShown = review.allowed && review.user.groups.every((group) => user.groups.includes(group));
    const counts = isShown || (review.allowed !== false && model.decide({ user, action }).decision === "allow");
    (counts ? allowed : others).set(JSON.stringify(action), action);
  }
  const notAllowed = [...others].flatMap(([key, action]) => (allowed.has(key) ? [] : action));
  return {
    checks: [...actions.flatMap((action) => checksOfLoggedRequest(model, action)), ...allowed.values()],
    reviewed: { allowed: [...allowed.values()], notAllowed },
  };
}

/** The user with the groups of its logged requests. */
export function withLoggedGroups({ username, groups }: UserInfo, activity: Activity): UserInfo {
  return { username, groups: distinct([...groups, ...activity.groups]) };
}

/** Two requests that differ only in a name are decided alike, unless it is one of these. */
export function namesInRules(models: readonly AccessModel[]): Set<string> {
  const roles = models.flatMap((model) => [...model.all(CLUSTER_ROLES), ...model.all(ROLES)]);
  return new Set(roles.flatMap(({ rules }) => rules ?? []).flatMap(({ resourceNames }) => resourceNames ?? []));
}
