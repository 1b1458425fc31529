// What must exist before the server is ready.
import type { ObjectReader } from "../model/cluster.ts";
import { defaultPolicy } from "../model/default-policy.ts";
import { NAMESPACES } from "../model/types/core.ts";
import type { LocalClient } from "../registry/local-client.ts";

const SYSTEM_NAMESPACES = ["default", "kube-node-lease", "kube-public", "kube-system"];

export async function ensureSystemNamespaces(objects: ObjectReader, client: LocalClient): Promise<void> {
  const missing = SYSTEM_NAMESPACES.filter((name) => !objects.get(NAMESPACES, "", name));
  await Promise.all(missing.map((name) => client.create(NAMESPACES, { metadata: { name } })));
}

export async function ensureDefaultPolicy(objects: ObjectReader, client: LocalClient): Promise<void> {
  const missing = defaultPolicy().filter(
    ({ resource, object: { metadata } }) => !objects.get(resource, metadata.namespace ?? "", metadata.name ?? ""),
  );
  await Promise.all(missing.map(({ resource, object }) => client.create(resource, object)));
}
