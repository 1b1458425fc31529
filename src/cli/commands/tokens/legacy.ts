// Runs `kubevouch tokens legacy`: lists the token Secrets, and what the legacy token cleaner will do with each.
import { systemClock, timestamp } from "../../../base/clock.ts";
import { own } from "../../../base/json.ts";
import { firstFew } from "../../../base/phrases.ts";
import { UsageError } from "../../../base/usage-error.ts";
import { dnsLabel } from "../../../model/names.ts";
import { type CleanUp, type KeptBecause, type Schedule, scheduleCleanUp } from "../../../tokens/legacy-schedule.ts";
import {
  dayOf,
  INVALID_SINCE,
  isAutomatic,
  LAST_USED,
  serviceAccountNameOf,
  TRACKING_CONFIG_MAP,
} from "../../../tokens/legacy-secret.ts";
import { type ConnectionFlags, connect } from "../../shared/connection.ts";
import { printJson, printLines, printNote, table } from "../../shared/report.ts";
import { type FoundToken, findTokens, readTracking } from "./legacy-read.ts";

interface LegacyFlags extends ConnectionFlags {
  readonly namespace?: string;
  readonly cleanUpPeriod: number;
  readonly output: "text" | "json";
}

/** An item of `-o json`. */
interface Row {
  readonly namespace: string;
  readonly secret: string;
  readonly account: string;
  readonly automatic: boolean;
  readonly lastUsed: string | null;
  readonly invalidSince: string | null;
  readonly mountedBy: readonly string[];
  readonly next: Schedule["next"];
  readonly because: KeptBecause | null;
  readonly invalidateAt: string | null;
  readonly deleteAt: string | null;
}

const HEADINGS = ["NAMESPACE", "SECRET", "ACCOUNT", "LAST USED", "MOUNTED BY", "WHAT WILL HAPPEN"];
const MAX_PODS_SHOWN = 3;
const KEPT_REASONS: Readonly<Record<KeptBecause, string>> = {
  "being-deleted": "is being deleted",
  "no-account": "will be deleted: its account is gone",
  "hand-made": "stays: made by hand",
  untracked: "stays: use is not tracked",
  "unreadable-date": "stays: its last use is not a date",
  mounted: "stays while it is mounted",
};

export async function listLegacyTokens(flags: LegacyFlags): Promise<void> {
  const fault = flags.namespace === undefined ? undefined : dnsLabel(flags.namespace);
  if (fault) throw new UsageError(`--namespace ${fault}`);
  const endpoint = await connect(flags);
  const [tokens, tracking] = await Promise.all([findTokens(endpoint, flags.namespace), readTracking(endpoint)]);
  const since = tracking === "forbidden" ? undefined : tracking.since;
  const trackedSince = tracking === "forbidden" ? dayOf(0) : since;
  const rows = tokens.map((token) =>
    buildRow(token, { trackedSince, period: flags.cleanUpPeriod, now: systemClock.now() }),
  );
  if (tracking === "forbidden")
    printNote(
      `you may not read the ConfigMap ${TRACKING_CONFIG_MAP.namespace}/${TRACKING_CONFIG_MAP.name}, so these dates may be too early`,
    );
  if (flags.output === "json") printJson({ server: endpoint.server, trackedSince: since ?? null, tokens: rows });
  else if (rows.length === 0)
    printNote(`no legacy tokens in ${flags.namespace ?? "any namespace"} of ${endpoint.server}`);
  else printTable(rows, since);
}

function buildRow({ secret, account, pods }: FoundToken, cleanUp: CleanUp): Row {
  const { namespace = "", name = "", labels } = secret.metadata;
  const schedule = scheduleCleanUp({ secret, account, isMounted: () => pods.length > 0 }, cleanUp);
  return {
    namespace,
    secret: name,
    account: serviceAccountNameOf(secret),
    automatic: account !== undefined && isAutomatic(secret, account),
    lastUsed: own(labels, LAST_USED) ?? null,
    invalidSince: own(labels, INVALID_SINCE) || null,
    mountedBy: pods,
    next: schedule.next,
    because: schedule.next === "keep" ? schedule.because : null,
    invalidateAt: schedule.next === "invalidate" ? timestamp(Math.max(schedule.invalidateAt, cleanUp.now)) : null,
    deleteAt: schedule.next === "keep" ? null : timestamp(Math.max(schedule.deleteAt, cleanUp.now)),
  };
}

function printTable(rows: readonly Row[], since: string | undefined): void {
  const cells = rows.map((row) => {
    const { namespace, secret, account, lastUsed, mountedBy } = row;
    return [
      namespace,
      secret,
      account,
      lastUsed ?? "not recorded",
      firstFew(mountedBy, MAX_PODS_SHOWN, ",") || "-",
      scheduleText(row),
    ];
  });
  printLines(table(HEADINGS, cells));
  if (since) printNote(`use has been recorded since ${since}`);
  if (rows.some(({ next }) => next !== "keep"))
    printNote("dates are the earliest, if a token stays unused and the cluster's period is that of --clean-up-period");
}

function scheduleText({ invalidSince, because, invalidateAt, deleteAt }: Row): string {
  const steps = [
    invalidSince && `refused since ${invalidSince}`,
    because && KEPT_REASONS[because],
    invalidateAt && `invalidated on ${invalidateAt.slice(0, 10)}`,
    deleteAt && `deleted on ${deleteAt.slice(0, 10)}`,
  ];
  return steps.filter(Boolean).join(", ");
}
