import type { ObjectReader } from "../model/cluster.ts";
import { NAMESPACES } from "../model/types/core.ts";
import type { LocalClient } from "../registry/local-client.ts";
import type { ControllerContext } from "./controllers.ts";

const SYSTEM_NAMESPACES = ["default", "kube-node-lease", "kube-public", "kube-system"];

export async function ensureSystemNamespaces(objects: ObjectReader, client: LocalClient): Promise<void> {
  const missing = SYSTEM_NAMESPACES.filter((name) => !objects.get(NAMESPACES, "", name));
  await Promise.all(missing.map((name) => client.create(NAMESPACES, { metadata: { name } })));
}

/** kube-node-lease may be deleted, but nodes need it. */
export function namespaceRestoration({ store, client, queue }: ControllerContext): void {
  const checks = queue(() => ensureSystemNamespaces(store, client));
  store.follow(NAMESPACES, ({ after }) => {
    if (!after) checks.add(NAMESPACES);
  });
}
