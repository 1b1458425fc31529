// At the start and once a day, invalidates automatic tokens that went unused, and deletes those that stayed so.
// Upstream: k8s.io/kubernetes/pkg/controller/serviceaccount/legacy_serviceaccount_token_cleaner.go.
import { DAY } from "../../base/clock.ts";
import { own } from "../../base/json.ts";
import { nextSlice, sliceIsOver } from "../../base/time-slices.ts";
import { CONFIG_MAPS, SECRETS, SERVICE_ACCOUNTS, type Secret } from "../../model/types/core.ts";
import { PODS } from "../../model/types/pod.ts";
import { parseKey } from "../../store/encoding.ts";
import { type CleanUp, podsBySecret, type Schedule, scheduleCleanUp } from "../../tokens/legacy-schedule.ts";
import { dayOf, INVALID_SINCE, serviceAccountNameOf, TRACKING_CONFIG_MAP } from "../../tokens/legacy-secret.ts";
import type { ControllerContext } from "../controllers.ts";
import type { TokenSecretIndex } from "./secrets.ts";

export function legacyTokenCleaner(context: ControllerContext, index: TokenSecretIndex, period: number): void {
  const { store, clock, queue } = context;
  const namespaces = queue(async (namespace) => {
    const trackedSince = own(
      store.get(CONFIG_MAPS, TRACKING_CONFIG_MAP.namespace, TRACKING_CONFIG_MAP.name)?.data,
      "since",
    );
    await sweep(context, namespace, index.namesIn(namespace), { trackedSince, period, now: clock.now() });
  });
  const rounds = queue(async (key) => {
    for (const namespace of index.namespaces()) namespaces.add(namespace);
    rounds.addAfter(DAY, key);
  });
  rounds.add("daily");
}

async function sweep(context: ControllerContext, namespace: string, names: string[], cleanUp: CleanUp): Promise<void> {
  const { store } = context;
  const cause = `namespace/${namespace}`;
  const findDue = (name: string): [Secret, Schedule] | undefined => {
    const secret = store.get(SECRETS, namespace, name);
    if (!secret) return undefined;
    const account = store.get(SERVICE_ACCOUNTS, namespace, serviceAccountNameOf(secret));
    const schedule = scheduleCleanUp({ secret, account, isMounted: () => false }, cleanUp);
    return dueAt(schedule) <= cleanUp.now ? [secret, schedule] : undefined;
  };
  const unmounted = new Set<string>();
  for (const name of names) {
    if (sliceIsOver()) await nextSlice(cause);
    if (findDue(name)) unmounted.add(name);
  }
  for (const [key] of unmounted.size > 0 ? store.keysOf(PODS, namespace) : []) {
    if (sliceIsOver()) await nextSlice(cause);
    const pod = store.get(PODS, namespace, parseKey(key).name);
    for (const name of podsBySecret(pod ? [pod] : []).keys()) unmounted.delete(name);
  }
  // One Secret that cannot be written must not keep the others alive.
  const failures: unknown[] = [];
  for (const name of unmounted) {
    if (sliceIsOver()) await nextSlice(cause);
    const due = findDue(name);
    if (due) await retire(context, ...due, cleanUp.now).catch((thrown) => failures.push(thrown));
  }
  if (failures.length > 0) throw failures[0];
}

function dueAt(schedule: Schedule): number {
  if (schedule.next === "keep") return Number.POSITIVE_INFINITY;
  return schedule.next === "invalidate" ? schedule.invalidateAt : schedule.deleteAt;
}

/** Each write is conditional on the resourceVersion that was read, so a use that was recorded meanwhile saves the token. */
async function retire(
  { client, log }: ControllerContext,
  secret: Secret,
  schedule: Schedule,
  now: number,
): Promise<void> {
  const { namespace, name, uid, resourceVersion } = secret.metadata;
  if (schedule.next === "invalidate") {
    const metadata = { namespace, name, uid, resourceVersion, labels: { [INVALID_SINCE]: dayOf(now) } };
    await client.apply(SECRETS, { apiVersion: "v1", kind: "Secret", metadata });
    log.info("invalidated an unused legacy token", { namespace, name });
  } else {
    await client.delete(SECRETS, secret, { preconditions: { resourceVersion } });
    log.info("deleted an unused legacy token", { namespace, name });
  }
}
