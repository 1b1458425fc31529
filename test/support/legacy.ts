import { secret } from "../parity/lib/objects.mjs";

export const LAST_USED = "kubernetes.io/legacy-token-last-used";
export const INVALID_SINCE = "kubernetes.io/legacy-token-invalid-since";
export const TRACKING =
  "/api/v1/namespaces/kube-system/configmaps/kube-apiserver-legacy-service-account-token-tracking";

export const tokenSecret = (name, account, { labels = undefined, namespace = "default", ...rest } = {}) =>
  secret(namespace, name, {
    type: "kubernetes.io/service-account-token",
    metadata: { labels, annotations: { "kubernetes.io/service-account.name": account } },
    ...rest,
  });

export const tokenIn = ({ data }) => Buffer.from(data.token, "base64").toString();
export const mounting = (secretName) => ({ volumes: [{ name: "it", secret: { secretName } }] });
