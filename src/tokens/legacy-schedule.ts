// What the clean-up does to a legacy token, and when. The controller acts on it, and `tokens legacy` prints it.
// Upstream: k8s.io/kubernetes/pkg/controller/serviceaccount/legacy_serviceaccount_token_cleaner.go.
import { DAY } from "../base/clock.ts";
import { own } from "../base/json.ts";
import type { KubeObject } from "../model/objects.ts";
import { podReferences } from "../model/pod-references.ts";
import { SECRETS, type ServiceAccount } from "../model/types/core.ts";
import type { Pod } from "../model/types/pod.ts";
import { belongsTo, INVALID_SINCE, isAutomatic, LAST_USED, parseDay } from "./legacy-secret.ts";

export const DEFAULT_CLEAN_UP_PERIOD = 365 * DAY;

export interface LegacyToken {
  /** Only its metadata is read. */
  readonly secret: KubeObject;
  readonly account: ServiceAccount | undefined;
  isMounted(): boolean;
}

export interface CleanUp {
  /** `since` in the tracking ConfigMap. */
  readonly trackedSince: string | undefined;
  readonly period: number;
  readonly now: number;
}

export type KeptBecause = "being-deleted" | "no-account" | "hand-made" | "untracked" | "unreadable-date" | "mounted";

/** Each time is the earliest, and holds only while the token stays unused. */
export type Schedule =
  | { readonly next: "keep"; readonly because: KeptBecause }
  | { readonly next: "invalidate"; readonly invalidateAt: number; readonly deleteAt: number }
  | { readonly next: "delete"; readonly deleteAt: number };

export function scheduleCleanUp({ secret, account, isMounted }: LegacyToken, cleanUp: CleanUp): Schedule {
  if (secret.metadata.deletionTimestamp) return { next: "keep", because: "being-deleted" };
  if (!account || !belongsTo(secret, account)) return { next: "keep", because: "no-account" };
  if (!isAutomatic(secret, account)) return { next: "keep", because: "hand-made" };
  const trackedSince = parseDay(cleanUp.trackedSince);
  if (trackedSince === undefined) return { next: "keep", because: "untracked" };
  const unusedSince = latestPossibleUse(secret, trackedSince);
  if (Number.isNaN(unusedSince)) return { next: "keep", because: "unreadable-date" };
  return isMounted() ? { next: "keep", because: "mounted" } : scheduleRetirement(secret, unusedSince, cleanUp);
}

/** The names of the pods that name each Secret, in any way. The pods are those of one namespace. */
export function podsBySecret(pods: Iterable<Pod>): Map<string, Set<string>> {
  const users = new Map<string, Set<string>>();
  for (const pod of pods) {
    for (const { resource, name } of podReferences(pod)) {
      if (resource === SECRETS) users.set(name, (users.get(name) ?? new Set<string>()).add(pod.metadata.name ?? ""));
    }
  }
  return users;
}

/** A date stands for the end of its day. NaN if one cannot be read. */
function latestPossibleUse({ metadata }: KubeObject, trackedSince: number): number {
  const label = own(metadata.labels, LAST_USED);
  const lastUsed = label === undefined ? trackedSince : (parseDay(label) ?? Number.NaN);
  return Math.max(trackedSince + DAY, lastUsed + DAY, Date.parse(metadata.creationTimestamp ?? ""));
}

function scheduleRetirement({ metadata }: KubeObject, unusedSince: number, { period, now }: CleanUp): Schedule {
  const stale = unusedSince + period;
  const invalidSince = parseDay(own(metadata.labels, INVALID_SINCE));
  if (invalidSince !== undefined) return { next: "delete", deleteAt: Math.max(stale, invalidSince + DAY + period) };
  const labelledOn = Math.floor(Math.max(stale, now) / DAY) * DAY;
  return { next: "invalidate", invalidateAt: stale, deleteAt: labelledOn + DAY + period };
}
