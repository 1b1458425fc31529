// Reports, in the log and as a metric, the objects that still need rewriting after a change of encryption keys.
import type { Sample } from "../../../base/metrics.ts";
import { parseKey } from "../../../store/encoding.ts";
import type { ServerDeps } from "../server-deps.ts";

const STALE_OBJECTS = {
  name: "kubevouch_encryption_stale_objects",
  help: "Objects that are not stored by their first provider and key. Without a key, they are not encrypted.",
  labels: ["resource", "key"],
};
const ALL_CURRENT = "every object is stored by its first encryption provider and key";

/** Call this after the store has started. */
export function reportStaleObjects({ store, metrics, log }: ServerDeps): void {
  const { stale } = store.atRest;
  metrics.computed(STALE_OBJECTS, "gauge", () => countByResourceAndKey(stale));
  for (const [[resource, key], objects] of countByResourceAndKey(stale)) {
    if (key) log.warn("objects still need a key that is not the first: rewrite them", { resource, key, objects });
    else log.warn("objects are not encrypted yet: rewrite them", { resource, objects });
  }
  let left = stale.size;
  if (left === 0) log.info(ALL_CURRENT);
  store.followAll(() => {
    if (left > 0 && stale.size === 0) log.info(ALL_CURRENT);
    left = stale.size;
  });
}

function countByResourceAndKey(stale: ReadonlyMap<string, string>): Sample[] {
  const samples = new Map<string, Sample>();
  for (const [key, keyName] of stale) {
    const { resource } = parseKey(key);
    const series = `${resource}/${keyName}`;
    samples.set(series, [[resource, keyName], (samples.get(series)?.[1] ?? 0) + 1]);
  }
  return [...samples.values()];
}
