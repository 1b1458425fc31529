// Removes expired bootstrap tokens, and signs cluster-info with the others.
// Upstream: k8s.io/kubernetes/pkg/controller/bootstrap.
import { createHmac } from "node:crypto";
import { equalJson, own } from "../../base/json.ts";
import { CONFIG_MAPS, SECRETS } from "../../model/types/core.ts";
import {
  BOOTSTRAP_NAMESPACE,
  BOOTSTRAP_TYPE,
  type BootstrapToken,
  expiryOf,
  usableToken,
} from "../../tokens/bootstrap-secret.ts";
import type { ControllerContext } from "../controllers.ts";
import { deleteWhenDue } from "../queue/delete-when-due.ts";

const PUBLIC_NAMESPACE = "kube-public";
const CLUSTER_INFO = "cluster-info";
const SIGNATURE_PREFIX = "jws-kubeconfig-";

export function bootstrapTokenCleaner(context: ControllerContext): void {
  deleteWhenDue(context, SECRETS, BOOTSTRAP_NAMESPACE, (secret) =>
    secret.type === BOOTSTRAP_TYPE ? expiryOf(secret) : Number.POSITIVE_INFINITY,
  );
}

/** A machine that holds a token can thereby trust the CA in cluster-info before it trusts the server. */
export function clusterInfoSigner({ store, client, clock, queue }: ControllerContext): void {
  const signing = queue(async () => {
    const stored = store.get(CONFIG_MAPS, PUBLIC_NAMESPACE, CLUSTER_INFO);
    const kubeconfig = own(stored?.data, "kubeconfig");
    if (!stored?.data || kubeconfig === undefined) return;
    const others = Object.entries(stored.data).filter(([key]) => !key.startsWith(SIGNATURE_PREFIX));
    const signatures = [...store.list(SECRETS, BOOTSTRAP_NAMESPACE)]
      .flatMap((secret) => usableToken(secret, "signing", clock.now()) ?? [])
      .map((token) => [SIGNATURE_PREFIX + token.id, detachedSignature(kubeconfig, token)]);
    const data = Object.fromEntries([...others, ...signatures]);
    if (!equalJson(data, stored.data)) await client.update(CONFIG_MAPS, { ...stored, data });
  });
  store.follow(CONFIG_MAPS, ({ namespace, name }) => {
    if (namespace === PUBLIC_NAMESPACE && name === CLUSTER_INFO) signing.add(CLUSTER_INFO);
  });
  store.follow(SECRETS, ({ namespace, before, after }) => {
    if (namespace === BOOTSTRAP_NAMESPACE && (after ?? before)?.type === BOOTSTRAP_TYPE) signing.add(CLUSTER_INFO);
  });
}

/** A JWS without its payload. kubeadm makes its own and compares the texts, so the header must match byte for byte. */
function detachedSignature(content: string, { id, secret }: BootstrapToken): string {
  const header = Buffer.from(JSON.stringify({ alg: "HS256", kid: id })).toString("base64url");
  const signed = `${header}.${Buffer.from(content).toString("base64url")}`;
  return `${header}..${createHmac("sha256", secret).update(signed).digest("base64url")}`;
}
