import { NAMESPACES, SYSTEM_NAMESPACES } from "../../model/types/core.ts";
import type { LocalClient } from "../../registry/local-client.ts";
import type { ObjectReader } from "../../store/cluster.ts";
import type { ControllerContext } from "../controllers.ts";
import { despiteRaces } from "../queue/races.ts";

export async function ensureSystemNamespaces(objects: ObjectReader, client: LocalClient): Promise<void> {
  await Promise.all(SYSTEM_NAMESPACES.map((name) => ensureNamespace(objects, client, name)));
}

export function ensureNamespace(objects: ObjectReader, client: LocalClient, name: string): Promise<void> {
  return despiteRaces(async () => {
    if (!objects.get(NAMESPACES, "", name)) await client.create(NAMESPACES, { metadata: { name } });
  });
}

/** kube-node-lease may be deleted, but nodes need it. */
export function namespaceRestoration({ store, client, queue }: ControllerContext): void {
  const checks = queue(() => ensureSystemNamespaces(store, client));
  store.follow(NAMESPACES, ({ after }) => {
    if (!after) checks.add(NAMESPACES);
  });
}
