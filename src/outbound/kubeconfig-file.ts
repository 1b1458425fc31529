// Reads the kubeconfig with which the server reaches a webhook or another server.
// Upstream: k8s.io/apiserver/pkg/util/webhook/webhook.go.
import { createSecureContext } from "node:tls";
import type { Endpoint } from "./endpoint.ts";
import { KubeconfigSection } from "./kubeconfig-section.ts";

// Ignoring one of these would reach the server by another way, or as somebody else, than the file says.
const UNSUPPORTED_FOR_CLUSTER = ["insecure-skip-tls-verify", "proxy-url"];
const UNSUPPORTED_FOR_USER = [
  "exec",
  "auth-provider",
  "username",
  "password",
  "as",
  "as-uid",
  "as-groups",
  "as-user-extra",
];

/** The endpoint of the current context of a file that the server reads. Every problem is a UsageError that names the place. */
export function readKubeconfig(path: string): Endpoint {
  const file = KubeconfigSection.read(path);
  const context = file.entry("context", file.required("current-context"));
  const user = context.text("user");
  return {
    ...parseCluster(file.entry("cluster", context.required("cluster"))),
    ...(user === undefined ? {} : parseUserCredentials(file.entry("user", user))),
  };
}

function parseCluster(cluster: KubeconfigSection): Endpoint {
  refuseUnsupported(cluster, UNSUPPORTED_FOR_CLUSTER, "give a server to reach directly, and its certificate-authority");
  const server = cluster.required("server");
  const url = URL.canParse(server) ? new URL(server) : undefined;
  if (url?.protocol !== "https:" || url.username || url.password)
    throw cluster.problem("server must be an https:// URL without a user name or password");
  return { server, ca: cluster.pem("certificate-authority"), serverName: cluster.text("tls-server-name") };
}

export function parseUserCredentials(user: KubeconfigSection): Pick<Endpoint, "cert" | "key" | "token"> {
  refuseUnsupported(user, UNSUPPORTED_FOR_USER, "give a token, a tokenFile or a client certificate");
  return { ...parseKeyPair(user), token: createTokenSource(user) };
}

export function parseKeyPair(user: KubeconfigSection): Pick<Endpoint, "cert" | "key"> {
  const pair = { cert: user.pem("client-certificate"), key: user.pem("client-key") };
  if (!pair.cert && !pair.key) return {};
  if (!pair.cert || !pair.key) throw user.problem("client-certificate and client-key must be given together");
  try {
    createSecureContext(pair);
  } catch {
    throw user.problem("client-certificate and client-key are damaged or do not belong together");
  }
  return pair;
}

/** As in kubectl, tokenFile wins over token. */
export function createTokenSource(user: KubeconfigSection): Endpoint["token"] {
  if (!user.has("tokenFile") && !user.has("token")) return undefined;
  const read = (): string => {
    const token = (user.has("tokenFile") ? user.file("tokenFile") : user.required("token")).trim();
    if (!/^[!-~]+$/.test(token)) throw user.problem("the token must be one word of printable ASCII characters");
    return token;
  };
  // A bad token stops the start, not the first request.
  read();
  return read;
}

function refuseUnsupported(section: KubeconfigSection, fields: readonly string[], advice: string): void {
  const field = fields.find((each) => section.has(each));
  if (field) throw section.problem(`${field} is not supported: ${advice}`);
}
