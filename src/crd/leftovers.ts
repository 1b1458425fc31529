// Deletes the custom resources that a deleted CRD left behind.
import { isBuiltIn } from "../model/kinds.ts";
import { dnsSubdomain } from "../model/names.ts";
import { CRDS } from "../model/types/crd.ts";
import type { Store } from "../store/store.ts";

/**
 * Removes the objects that outlived the CRD of this name, as they do when its finalizer is removed by hand. No request
 * can reach them, so admission and their own finalizers are skipped.
 */
export async function removeLeftovers(store: Store, name: string): Promise<void> {
  // The name may come from a request that has not been validated yet.
  const isCustom = !dnsSubdomain(name) && name.split(".").length > 2 && !isBuiltIn(name);
  if (!isCustom || store.has(CRDS, "", name)) return;
  const removals = Array.from(store.list(name), ({ metadata }) => {
    const key = { resource: name, namespace: metadata.namespace ?? "", name: metadata.name ?? "" };
    return store.commit(key, Number(metadata.resourceVersion), undefined);
  });
  await Promise.all(removals);
}
