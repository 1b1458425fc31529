// Publishes the ConfigMap extension-apiserver-authentication.
// Upstream: k8s.io/kubernetes/pkg/controlplane/controller/clusterauthenticationtrust.
import { equalJson } from "../base/json.ts";
import type { StringMap } from "../model/objects.ts";
import { CONFIG_MAPS, NAMESPACES } from "../model/types/core.ts";
import type { ControllerContext } from "./controllers.ts";

export interface AuthenticationInfo {
  data(): StringMap;
  onChange(listener: () => void): void;
}

const NAMESPACE = "kube-system";
const NAME = "extension-apiserver-authentication";

/** Tells other API servers whose certificates and headers to trust. A CA that is no longer configured is taken out. */
export function authenticationInfoPublisher(
  { store, client, queue }: ControllerContext,
  info: AuthenticationInfo,
): void {
  const checks = queue(async () => {
    const stored = store.get(CONFIG_MAPS, NAMESPACE, NAME);
    const data = info.data();
    if (!stored) await client.create(CONFIG_MAPS, { metadata: { namespace: NAMESPACE, name: NAME }, data });
    else if (!equalJson(stored.data, data)) await client.update(CONFIG_MAPS, { ...stored, data });
  });
  info.onChange(() => checks.add(NAME));
  store.follow(NAMESPACES, ({ name }) => {
    if (name === NAMESPACE) checks.add(NAME);
  });
  store.follow(CONFIG_MAPS, ({ namespace, name }) => {
    if (namespace === NAMESPACE && name === NAME) checks.add(NAME);
  });
}
