// Runs `kubevouch least-privilege`: reads requests from audit logs, for one user or for every service account.
import { namesInRules } from "../../../analysis/least-privilege/usage.ts";
import { systemClock } from "../../../base/clock.ts";
import { UsageError } from "../../../base/usage-error.ts";
import { readActivity } from "../../../sources/audit-log/activity.ts";
import { describeCoverage } from "../../../sources/audit-log/coverage.ts";
import { askedUser } from "../../questions/question-flags.ts";
import { hasSourceFlags, loadNamedRoots } from "../../questions/role-flags.ts";
import { refuseIdleFlags, toModels } from "../../questions/source-flags.ts";
import type { LeastPrivilegeFlags } from "./answer.ts";
import { answerForUser } from "./one-user.ts";
import { parseTimeWindow } from "./time-window.ts";

export async function runLeastPrivilege(flags: LeastPrivilegeFlags): Promise<void> {
  const user = flags.allServiceAccounts ? undefined : askedUser(flags);
  const onlyRanks = !user && flags.output !== "yaml";
  if (onlyRanks && !hasSourceFlags(flags))
    throw new UsageError(
      "a ranking needs the accounts' grants: add -f, --kubeconfig or --context, or -o yaml for roles",
    );
  if (onlyRanks && flags.anyName) throw new UsageError("--any-name is for roles: add -o yaml, or leave it out");
  const window = parseTimeWindow(flags, systemClock.now());
  refuseIdleFlags(flags);
  const models = await toModels(await loadNamedRoots(flags, flags.auditLog));
  const wanted = user
    ? { word: user.username, has: (name: string) => name === user.username }
    : (await import("./all-accounts.ts")).wantedAccounts(models);
  const keptNames = flags.anyName || onlyRanks ? namesInRules(models) : undefined;
  const log = await readActivity(flags.auditLog, wanted, {
    ...window,
    includeRefused: flags.includeRefused,
    keptNames,
  });
  if (log.coverage.used === 0)
    throw new UsageError(
      `no event is in the time window (${describeCoverage(log.coverage)}); widen --since or --until`,
    );
  if (user) answerForUser(user, models, log, flags);
  else (await import("./all-accounts.ts")).answerForAccounts(models, log, flags);
}
