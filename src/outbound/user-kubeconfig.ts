// A kubeconfig as kubectl reads it. Unlike one that the server reads, it may run plug-ins and waive verification.
// Upstream: k8s.io/client-go/tools/clientcmd/loader.go.
import { existsSync } from "node:fs";
import { delimiter } from "node:path";
import { isJsonObject } from "../base/json.ts";
import { UsageError } from "../base/usage-error.ts";
import type { Endpoint, RequestExtras } from "./endpoint.ts";
import { createTokenSource, parseKeyPair } from "./kubeconfig-file.ts";
import { pluginExtras } from "./kubeconfig-plugins.ts";
import { type EntryKind, KubeconfigSection } from "./kubeconfig-section.ts";

export interface KubeconfigContext {
  readonly endpoint: Endpoint;
  readonly namespace: string | undefined;
}

type Headers = NonNullable<RequestExtras["headers"]>;

/** The files that $KUBECONFIG lists and that exist. Nothing if it is not set, and an error if none of them exists. */
export function kubeconfigsOfEnvironment(): string[] | undefined {
  const listed = (process.env.KUBECONFIG ?? "").split(delimiter).filter(Boolean);
  if (listed.length === 0) return undefined;
  const found = listed.filter((path) => existsSync(path));
  if (found.length === 0) throw new UsageError(`no file that KUBECONFIG names exists: ${listed.join(", ")}`);
  return found;
}

/** Of several files, the first that has a current context, or an entry of some name, decides that. */
export function readUserKubeconfig(paths: readonly string[], contextName?: string): KubeconfigContext {
  const files = paths.map((path) => KubeconfigSection.read(path));
  const entry = (kind: EntryKind, name: string): KubeconfigSection => {
    const file = files.find((each) => each.hasEntry(kind, name));
    if (!file) throw new UsageError(`${paths.join(", ")}: there is no ${kind} ${JSON.stringify(name)}`);
    return file.entry(kind, name);
  };
  const name = contextName ?? files.map((file) => file.text("current-context")).find(Boolean);
  if (name === undefined) throw new UsageError(`${paths.join(", ")}: current-context is missing, so name a context`);
  const context = entry("context", name);
  const server = serverOf(entry("cluster", context.required("cluster")));
  // As with kubectl, credentials never travel over plain HTTP.
  const userName = server.server.startsWith("https:") ? context.text("user") : undefined;
  const user = userName === undefined ? undefined : entry("user", userName);
  return { endpoint: withCredentials(server, user), namespace: context.text("namespace") };
}

function serverOf(cluster: KubeconfigSection): Endpoint {
  const given = cluster.required("server");
  const server = given.includes("://") ? given : `https://${given}`;
  const url = URL.canParse(server) ? new URL(server) : undefined;
  if (!url || !["https:", "http:"].includes(url.protocol) || url.username || url.password)
    throw cluster.problem("server must be an https:// or http:// URL without a user name or password");
  const ca = cluster.pem("certificate-authority");
  const skips = cluster.value("insecure-skip-tls-verify") === true;
  if (skips && ca) throw cluster.problem("give certificate-authority or insecure-skip-tls-verify, not both");
  return {
    server: url.href.replace(/\/$/, ""),
    ca,
    serverName: cluster.text("tls-server-name"),
    unsafeUnverified: skips || url.protocol === "http:",
    proxyUrl: cluster.text("proxy-url"),
  };
}

function withCredentials(server: Endpoint, user: KubeconfigSection | undefined): Endpoint {
  const endpoint = { ...server, ...(user && { ...parseKeyPair(user), token: createTokenSource(user) }) };
  const headers = user && { ...basicAuthOf(user), ...impersonationOf(user) };
  const plugin = pluginExtras(endpoint, user);
  const extras = async (): Promise<RequestExtras> => {
    const added = await plugin?.();
    return { ...added, headers: { ...headers, ...added?.headers } };
  };
  return { ...endpoint, extras };
}

function basicAuthOf(user: KubeconfigSection): Headers {
  if (!user.has("username")) return {};
  const pair = `${user.required("username")}:${user.text("password") ?? ""}`;
  return { authorization: `Basic ${Buffer.from(pair).toString("base64")}` };
}

function impersonationOf(user: KubeconfigSection): Headers {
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
