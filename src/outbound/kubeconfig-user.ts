// Who a kubeconfig's user is to the server: a certificate, a token, a password or a plug-in's credential, and impersonation.
// Upstream: k8s.io/client-go/tools/clientcmd/client_config.go.
import { createSecureContext } from "node:tls";
import { isJsonObject } from "../base/json.ts";
import { authProviderExtras, pluginFailureOf } from "./client-node.ts";
import type { Endpoint, RequestExtras } from "./endpoint.ts";
import { execPluginExtras } from "./exec-plugin.ts";
import type { KubeconfigSection } from "./kubeconfig-section.ts";

type StaticCredentials = Pick<Endpoint, "cert" | "key" | "token">;
type Headers = NonNullable<RequestExtras["headers"]>;

/** A plug-in is not run before the first request. */
export function parseUser(
  user: KubeconfigSection,
  cluster: KubeconfigSection,
  server: Endpoint,
): StaticCredentials & Pick<Endpoint, "extras"> {
  const given = parseStaticCredentials(user);
  const headers = { ...parseBasicAuth(user), ...parseImpersonation(user) };
  // As in kubectl, a credential that is given outright wins over a plug-in.
  const plugin = given.token || given.cert || user.has("username") ? undefined : parsePlugin(user, cluster, server);
  const extras = async (): Promise<RequestExtras> => {
    const added = await plugin?.();
    return { ...added, headers: { ...headers, ...added?.headers } };
  };
  return { ...given, extras };
}

export function parseStaticCredentials(user: KubeconfigSection): StaticCredentials {
  return { ...parseKeyPair(user), token: createTokenSource(user) };
}

function parsePlugin(user: KubeconfigSection, cluster: KubeconfigSection, server: Endpoint): Endpoint["extras"] {
  if (user.has("exec")) return execPluginExtras(user, cluster, server);
  if (!user.has("auth-provider")) return undefined;
  const extras = authProviderExtras(user.value("auth-provider"), server);
  return () =>
    extras().catch((thrown: unknown) => {
      throw user.problem(`the auth-provider failed: ${pluginFailureOf(thrown)}`);
    });
}

function parseKeyPair(user: KubeconfigSection): Pick<Endpoint, "cert" | "key"> {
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
function createTokenSource(user: KubeconfigSection): Endpoint["token"] {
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

function parseBasicAuth(user: KubeconfigSection): Headers {
  if (!user.has("username")) return {};
  const pair = `${user.required("username")}:${user.text("password") ?? ""}`;
  return { authorization: `Basic ${Buffer.from(pair).toString("base64")}` };
}

function parseImpersonation(user: KubeconfigSection): Headers {
  const extra = user.value("as-user-extra") ?? {};
  if (!isJsonObject(extra)) throw user.problem("as-user-extra must be a mapping");
  const fields: [string, unknown][] = [
    ["user", user.text("as")],
    ["uid", user.text("as-uid")],
    ["group", user.value("as-groups")],
    ...Object.entries(extra).map(([key, values]): [string, unknown] => [`extra-${encodeURIComponent(key)}`, values]),
  ];
  const valuesOf = (given: unknown): string[] =>
    [given].flat().map((value) => {
      if (typeof value !== "string") throw user.problem("as-groups and as-user-extra must hold lists of strings");
      // Node.js writes a header's characters as single bytes, and the server reads UTF-8.
      return Buffer.from(value).toString("latin1");
    });
  const given = fields.filter(([, value]) => value);
  return Object.fromEntries(given.map(([name, value]) => [`impersonate-${name}`, valuesOf(value)]));
}
