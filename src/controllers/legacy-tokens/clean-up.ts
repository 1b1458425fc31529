// At the start and once a day, invalidates automatic tokens that went unused, and deletes those that stayed so.
// Upstream: k8s.io/kubernetes/pkg/controller/serviceaccount/legacy_serviceaccount_token_cleaner.go.
import { DAY } from "../../base/clock.ts";
import { own } from "../../base/json.ts";
import { CONFIG_MAPS, SECRETS, SERVICE_ACCOUNTS, type Secret } from "../../model/types/core.ts";
import { PODS } from "../../model/types/pod.ts";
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
  let mounted: ReadonlyMap<string, unknown> | undefined;
  const writes = names.map(async (name) => {
    const secret = store.get(SECRETS, namespace, name);
    if (!secret) return;
    const serviceAccount = store.get(SERVICE_ACCOUNTS, namespace, serviceAccountNameOf(secret));
    const isMounted = (): boolean => {
      mounted ??= podsBySecret(store.list(PODS, namespace));
      return mounted.has(name);
    };
    await applySchedule(
      context,
      secret,
      scheduleCleanUp({ secret, account: serviceAccount, isMounted }, cleanUp),
      cleanUp.now,
    );
  });
  await Promise.all(writes);
}

/** Each write is conditional on the resourceVersion that was read, so a use that was recorded meanwhile saves the token. */
async function applySchedule(
  { client, log }: ControllerContext,
  secret: Secret,
  schedule: Schedule,
  now: number,
): Promise<void> {
  const { namespace, name, uid, resourceVersion } = secret.metadata;
  if (schedule.next === "invalidate" && schedule.invalidateAt <= now) {
    const metadata = { namespace, name, uid, resourceVersion, labels: { [INVALID_SINCE]: dayOf(now) } };
    await client.apply(SECRETS, { apiVersion: "v1", kind: "Secret", metadata });
    log.info("invalidated an unused legacy token", { namespace, name });
  } else if (schedule.next === "delete" && schedule.deleteAt <= now) {
    await client.delete(SECRETS, secret, { preconditions: { resourceVersion } });
    log.info("deleted an unused legacy token", { namespace, name });
  }
}
