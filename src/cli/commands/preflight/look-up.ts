// Asks a live cluster which of an install's objects it has. The sources list only the kinds that bear on access.
import { type Destination, keyOf } from "../../../analysis/preflight/objects.ts";
import type { Existing } from "../../../analysis/preflight/steps.ts";
import { distinct } from "../../../base/collections.ts";
import type { KubeObject } from "../../../model/objects.ts";
import { StatusError } from "../../../model/status.ts";
import type { Endpoint } from "../../../outbound/endpoint.ts";
import { listAll } from "../../../outbound/list.ts";
import { filterFields, METADATA } from "../../../sources/inventory/allow-list.ts";

/** It lists by name, as the reader's role has no `get`, and reads only metadata. `without` names resources to skip. */
export async function lookUp(
  endpoint: Endpoint,
  targets: readonly Destination[],
  without: readonly string[] = [],
): Promise<Existing> {
  const existing = new Map<string, KubeObject | null>();
  const asked = targets.filter(({ name, guessed, resource }) => name && !guessed && !without.includes(resource));
  for (const target of distinct(asked, keyOf)) {
    const found = await find(endpoint, target);
    if (found !== undefined) existing.set(keyOf(target), found);
  }
  return existing;
}

/** Null if it does not exist, and undefined if the cluster does not say. */
async function find(endpoint: Endpoint, target: Destination): Promise<KubeObject | null | undefined> {
  const { group, namespace, resource, name, object } = target;
  const parts = [group ? "apis" : "api", ...String(object.apiVersion).split("/")];
  const segments = [...parts, ...(namespace ? ["namespaces", namespace] : []), resource];
  // The manifests may be a stranger's, and must not choose another path.
  if (!segments.every((each) => /^\w[\w.-]*$/.test(each))) return undefined;
  const query = { fieldSelector: `metadata.name=${name.replace(/[\\,=]/g, "\\$&")}` };
  const trim = (item: KubeObject): KubeObject => filterFields(item, { metadata: METADATA }) as KubeObject;
  try {
    for await (const item of listAll(endpoint, `/${segments.join("/")}`, { metadataOnly: true, query, trim }))
      if (item.metadata?.name === name) return item;
    return null;
  } catch (thrown) {
    if (!(thrown instanceof StatusError)) throw thrown;
    return thrown.code === 404 ? null : undefined;
  }
}
