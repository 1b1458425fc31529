// The three files of a webhook: kube-apiserver's configuration, its kubeconfig, and its role at kubevouch.
import { UsageError } from "../../../base/usage-error.ts";
import { readKubeconfig } from "../../../outbound/kubeconfig.ts";
import { kubeconfigText } from "../../../outbound/kubeconfig-text.ts";
import { toYaml } from "../../../wire/yaml-text.ts";
import type { Webhook } from "./webhooks.ts";

const RBAC = "rbac.authorization.k8s.io";

export function configText({ instructions, configuration }: Webhook, kubeconfigPath: string): string {
  return commentedYaml(instructions, configuration(kubeconfigPath));
}

export function commentedYaml(comments: readonly string[], value: unknown): string {
  return comments.map((line) => `# ${line}\n`).join("") + toYaml(value);
}

/** --credentials has no default, so that the administrator's credential never leaves the machine by accident. */
export function webhookKubeconfigText({ path }: Webhook, credentials?: string, url?: string): string {
  if (credentials === undefined)
    throw new UsageError(
      'give --credentials FILE, such as the output of "kubevouch kubeconfig --user kube-apiserver --duration 8760h"',
    );
  const { server, serverName, ca, cert, key, token } = readKubeconfig(credentials);
  const credential = cert && key ? { cert, key } : token && { token: token() };
  if (!credential) throw new UsageError(`${credentials} holds no token and no client certificate`);
  const user = { name: "kube-apiserver", ...credential };
  return kubeconfigText({ server: (url ?? server).replace(/\/$/, "") + path, serverName, ca, user });
}

export function roleText({ path }: Webhook, name: string, user: string): string {
  const head = (kind: string): object => ({ apiVersion: `${RBAC}/v1`, kind, metadata: { name } });
  const role = { ...head("ClusterRole"), rules: [{ nonResourceURLs: [path], verbs: ["post"] }] };
  const binding = {
    ...head("ClusterRoleBinding"),
    roleRef: { apiGroup: RBAC, kind: "ClusterRole", name },
    subjects: [{ apiGroup: RBAC, kind: "User", name: user }],
  };
  return [role, binding].map(toYaml).join("---\n");
}
