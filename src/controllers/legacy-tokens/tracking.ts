// Records when each legacy token was last used, and since when that has been recorded.
// Upstream: k8s.io/kubernetes/pkg/controlplane/controller/legacytokentracking.
import { DAY } from "../../base/clock.ts";
import { own } from "../../base/json.ts";
import { CONFIG_MAPS, SECRETS } from "../../model/types/core.ts";
import { dayOf, LAST_USED, parseDay, TRACKING_CONFIG_MAP } from "../../tokens/legacy-secret.ts";
import type { ControllerContext } from "../controllers.ts";

/** Returns a function that records a use. After a token's first use of the day, it costs one map look-up. */
export function lastUseTracking({
  store,
  clock,
  anyReplica: { client, queue },
}: ControllerContext): (namespace: string, name: string) => void {
  /** The start of the day on which each Secret was last seen in use. */
  const used = new Map<string, number>();
  const secrets = queue(async (key) => {
    const [namespace = "", name = ""] = key.split("/");
    const [secret, day] = [store.get(SECRETS, namespace, name), used.get(key)];
    if (!secret || day === undefined) return;
    const label = own(secret.metadata.labels, LAST_USED);
    // Around midnight, another server's clock may be a day ahead.
    if (label === dayOf(day) || label === dayOf(day + DAY)) return;
    secret.metadata.labels = { ...secret.metadata.labels, [LAST_USED]: dayOf(day) };
    await client.update(SECRETS, secret);
  });
  store.follow(SECRETS, ({ namespace, name, before, after }) => {
    const key = `${namespace}/${name}`;
    const day = used.get(key);
    if (day === undefined) return;
    const [was, is] = [before, after].map((secret) => own(secret?.metadata.labels, LAST_USED));
    if (!after || (is !== was && is !== dayOf(day))) used.delete(key);
  });
  return (namespace, name) => {
    const key = `${namespace}/${name}`;
    const today = Math.floor(clock.now() / DAY) * DAY;
    if (used.get(key) === today) return;
    used.set(key, today);
    secrets.add(key);
  };
}

/** While use is not tracked the ConfigMap must go, or the clean-up would take tokens in daily use for unused ones. */
export function trackingSince({ store, client, clock, queue }: ControllerContext, tracked: boolean): void {
  const marker = queue(async () => {
    const stored = store.get(CONFIG_MAPS, TRACKING_CONFIG_MAP.namespace, TRACKING_CONFIG_MAP.name);
    const data = { ...stored?.data, since: dayOf(clock.now()) };
    if (!tracked) {
      if (stored && !stored.metadata.deletionTimestamp) await client.delete(CONFIG_MAPS, stored);
    } else if (!stored) await client.create(CONFIG_MAPS, { metadata: { ...TRACKING_CONFIG_MAP }, data });
    else if (parseDay(own(stored.data, "since")) === undefined) await client.update(CONFIG_MAPS, { ...stored, data });
  });
  marker.add(TRACKING_CONFIG_MAP.name);
  store.follow(CONFIG_MAPS, ({ namespace, name }) => {
    if (namespace === TRACKING_CONFIG_MAP.namespace && name === TRACKING_CONFIG_MAP.name) marker.add(name);
  });
}
