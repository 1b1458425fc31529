// Every service account, ranked by the dangerous access that it never used.
import { distinct, grouped } from "../../base/collections.ts";
import { SERVICE_ACCOUNTS } from "../../model/types/core.ts";
import { parseServiceAccountUsername, serviceAccountUsername, withImpliedGroups } from "../../model/users.ts";
import type { Activity, LoggedActivity } from "../../sources/audit-log/activity-types.ts";
import { isBuiltInGrant } from "../check/built-in.ts";
import type { AccessModel } from "../shared/access-model.ts";
import { subjectOf, userOf } from "../shared/subjects.ts";
import { countBySeverity, SEVERITIES, type Severity, type UnusedRight, unusedDangerousRights } from "./danger.ts";
import { ownGrants, type UnusedGrant, unusedParts } from "./least-privilege.ts";
import { hiddenChecks, splitUndetermined } from "./undetermined.ts";
import { findUsage, type Reviewed } from "./usage.ts";

export interface RankedAccount {
  readonly username: string;
  readonly requests: Activity["requests"];
  readonly reviewed: Reviewed;
  /** How many of the rights in `dangerous` have each severity. The rank follows from these. */
  readonly score: Record<Severity, number>;
  readonly dangerous: readonly UnusedRight[];
  readonly unused: readonly UnusedGrant[];
  readonly undetermined: readonly UnusedGrant[];
}

const NO_ACTIVITY: Activity = {
  actions: [],
  reviews: [],
  groups: [],
  requests: { allowed: 0, refused: 0, unknown: 0 },
};

/** The accounts that only Kubernetes' own bindings name, which are its controllers'. Their roles are not for trimming. */
export function controllerAccounts(model: AccessModel): Set<string> {
  const byUser = grouped(model.rbac.allGrants(), ({ subject }) => userOf(subjectOf(subject)).username);
  const own = [...byUser].filter(([, grants]) =>
    grants.every(({ binding, role, subject }) => isBuiltInGrant(model, binding, role, subjectOf(subject))),
  );
  return new Set(own.map(([username]) => username).filter(parseServiceAccountUsername));
}

/** The accounts of the model and of the log, worst first. One that the log never shows has used nothing. */
export function rankAccounts(model: AccessModel, log: LoggedActivity): RankedAccount[] {
  const declared = model
    .all(SERVICE_ACCOUNTS)
    .map(({ metadata: { namespace = "", name = "" } }) => serviceAccountUsername(namespace, name));
  const bound = model.rbac.allGrants().map(({ subject }) => userOf(subjectOf(subject)).username);
  const controllers = controllerAccounts(model);
  return distinct([...declared, ...bound, ...log.users.keys()])
    .filter((username) => parseServiceAccountUsername(username) && !controllers.has(username))
    .map((username) => judgeAccount(model, username, log))
    .sort(byDanger);
}

export function byDanger(a: RankedAccount, b: RankedAccount): number {
  const differences = [...SEVERITIES.map((each) => b.score[each] - a.score[each]), b.unused.length - a.unused.length];
  return differences.find(Boolean) ?? (a.username < b.username ? -1 : Number(a.username > b.username));
}

/** An account's groups are fixed. Any other that the log has for it came from somebody who impersonated it. */
function judgeAccount(model: AccessModel, username: string, { users, hidesReviews }: LoggedActivity): RankedAccount {
  const [user, activity] = [withImpliedGroups(username, []), users.get(username) ?? NO_ACTIVITY];
  const { checks, reviewed } = findUsage(model, user, activity);
  const grants = ownGrants(model, user).filter(
    ({ grant: { binding, role, subject } }) => !isBuiltInGrant(model, binding, role, subjectOf(subject)),
  );
  const isHidden = hiddenChecks(activity.actions, hidesReviews);
  const dangerous = unusedDangerousRights(model, grants, checks, isHidden);
  const parts = splitUndetermined(unusedParts(grants, checks), isHidden);
  return { username, requests: activity.requests, reviewed, score: countBySeverity(dangerous), dangerous, ...parts };
}
