// Writes a kubeconfig.
import { unicodeEscape } from "../base/text.ts";

export interface KubeconfigParts {
  readonly server: string;
  readonly serverName?: string;
  readonly proxyUrl?: string;
  readonly unsafeUnverified?: boolean;
  /** PEM, as are `cert` and `key`. */
  readonly ca?: string;
  readonly user: { readonly name: string } & (
    | { readonly cert: string; readonly key: string }
    | { readonly token: string }
  );
  readonly namespace?: string;
}

/** The name of the first administrator's kubeconfig in a data directory. */
export const ADMIN_KUBECONFIG = "admin.kubeconfig";

/** A kubeconfig with one context and everything embedded. */
export function kubeconfigText(parts: KubeconfigParts): string {
  const { server, serverName, proxyUrl, unsafeUnverified, ca, user, namespace } = parts;
  const credential =
    "token" in user
      ? [`token: ${quoted(user.token)}`]
      : [`client-certificate-data: ${base64(user.cert)}`, `client-key-data: ${base64(user.key)}`];
  const context = quoted(`${user.name}@kubevouch`);
  const lines = [
    "apiVersion: v1",
    "kind: Config",
    "clusters:",
    "- name: kubevouch",
    "  cluster:",
    `    server: ${quoted(server)}`,
    ...(serverName ? [`    tls-server-name: ${quoted(serverName)}`] : []),
    ...(proxyUrl ? [`    proxy-url: ${quoted(proxyUrl)}`] : []),
    ...(unsafeUnverified ? ["    insecure-skip-tls-verify: true"] : []),
    ...(ca ? [`    certificate-authority-data: ${base64(ca)}`] : []),
    "users:",
    `- name: ${quoted(user.name)}`,
    "  user:",
    ...credential.map((line) => `    ${line}`),
    "contexts:",
    `- name: ${context}`,
    "  context:",
    "    cluster: kubevouch",
    `    user: ${quoted(user.name)}`,
    ...(namespace ? [`    namespace: ${quoted(namespace)}`] : []),
    `current-context: ${context}`,
  ];
  return `${lines.join("\n")}\n`;
}

function base64(text: string): string {
  return Buffer.from(text).toString("base64");
}

/** A JSON string is a YAML string, once the characters that only YAML takes for line breaks or refuses are escaped. */
function quoted(text: string): string {
  return JSON.stringify(text).replace(/[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g, unicodeEscape);
}
