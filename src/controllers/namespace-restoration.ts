import { NAMESPACES } from "../model/types/core.ts";
import type { LocalClient } from "../registry/local-client.ts";
import type { ControllerContext } from "./controllers.ts";
import { ensureSystemNamespaces } from "./system-objects.ts";

/** kube-node-lease may be deleted, but nodes need it. As upstream, it is the server itself that makes it again. */
export function namespaceRestoration({ store, queue }: ControllerContext, server: LocalClient): void {
  const checks = queue(() => ensureSystemNamespaces(store, server));
  store.follow(NAMESPACES, ({ after }) => {
    if (!after) checks.add(NAMESPACES);
  });
}
