// The reader of kubeconfigs. What a file may ask for depends on who chose it: see the profiles below.
// Upstream: k8s.io/client-go/tools/clientcmd/client_config.go.
import { existsSync } from "node:fs";
import { delimiter } from "node:path";
import { UsageError } from "../base/usage-error.ts";
import type { Endpoint, KubeconfigContext } from "./endpoint.ts";
import { type EntryKind, KubeconfigSection } from "./kubeconfig-section.ts";
import { parseStaticCredentials, parseUser } from "./kubeconfig-user.ts";
import { isLoopback, parseProxyUrl } from "./proxy.ts";

interface Profile {
  /** Fields of a cluster or a user. To ignore one would reach the server by another way, or as somebody else. */
  readonly refusedFields: readonly string[];
  /** What the user can do about a refusal. */
  readonly advice: string;
  readonly allowsHttp?: boolean;
  readonly loopbackOnly?: boolean;
  readonly retriesReads?: boolean;
}

const IMPERSONATION = ["as", "as-uid", "as-groups", "as-user-extra"];
const FILE_REFERENCES = ["certificate-authority", "client-certificate", "client-key", "tokenFile"];

/** A file that the user named, or keeps in the home folder, may do all that it may do for kubectl. */
const USER: Profile = { refusedFields: [], advice: "", allowsHttp: true, retriesReads: true };
/** The server and the node agent run unattended, and have retries of their own. */
const SERVER: Profile = {
  refusedFields: [
    ...["insecure-skip-tls-verify", "proxy-url", "exec", "auth-provider", "username", "password"],
    ...IMPERSONATION,
  ],
  advice: "give a server with its certificate-authority, and a token, a tokenFile or a client certificate",
};
/** The server writes this file, so anything beyond what it writes was put there by somebody else. */
const DATA_DIR: Profile = {
  refusedFields: SERVER.refusedFields,
  advice: "no server wrote this file; if you trust it, name it with --kubeconfig FILE",
  retriesReads: true,
};
/** A file in the working folder may have come with a stranger's repository. */
const IMPLICIT: Profile = {
  refusedFields: [...SERVER.refusedFields, ...FILE_REFERENCES],
  advice: "this file was found in the working folder; if you trust it, name it with --data-dir or --kubeconfig",
  loopbackOnly: true,
  retriesReads: true,
};

/** As kubectl reads it. Of several files, the first that has a current context, or an entry of some name, decides that. */
export function readUserKubeconfig(paths: readonly string[], contextName?: string): KubeconfigContext {
  return readContext(paths, contextName, USER);
}

/** The current context of a file that the server or the node agent reads. */
export function readKubeconfig(path: string): Endpoint {
  return readContext([path], undefined, SERVER).endpoint;
}

/** The administrator's file of a data directory. Unless the user named that, it reads no other file and stays on loopback. */
export function readAdminKubeconfig(path: string, options: { isNamed: boolean; context?: string }): Endpoint {
  return readContext([path], options.context, options.isNamed ? DATA_DIR : IMPLICIT).endpoint;
}

/** The credentials of one entry of `users`, in a file that the server reads. */
export function parseUserCredentials(user: KubeconfigSection): Pick<Endpoint, "cert" | "key" | "token"> {
  return parseStaticCredentials(refuseFields(user, SERVER));
}

/** The files that $KUBECONFIG lists and that exist. Nothing if it is not set, and an error if none of them exists. */
export function kubeconfigsOfEnvironment(): string[] | undefined {
  const listed = (process.env.KUBECONFIG ?? "").split(delimiter).filter(Boolean);
  if (listed.length === 0) return undefined;
  const found = listed.filter((path) => existsSync(path));
  if (found.length === 0) throw new UsageError(`no file that KUBECONFIG names exists: ${listed.join(", ")}`);
  return found;
}

/** The certificates, keys and tokens that any of its entries names. Nothing if the file is no kubeconfig. */
export function filesOfKubeconfig(path: string): string[] {
  try {
    const file = KubeconfigSection.read(path);
    return ["cluster", "user"]
      .flatMap((kind) => file.sections(`${kind}s`).flatMap((entry) => (entry.has(kind) ? entry.section(kind) : [])))
      .flatMap((entry) => FILE_REFERENCES.flatMap((field) => entry.text(field) ?? []))
      .map((named) => file.resolve(named));
  } catch (thrown) {
    if (thrown instanceof UsageError) return [];
    throw thrown;
  }
}

/** Sends and runs nothing. Every problem is a UsageError that names the place. */
function readContext(paths: readonly string[], contextName: string | undefined, profile: Profile): KubeconfigContext {
  const files = paths.map((path) => KubeconfigSection.read(path));
  const entry = (kind: EntryKind, name: string): KubeconfigSection => {
    const file = files.find((each) => each.hasEntry(kind, name));
    if (!file) throw new UsageError(`${paths.join(", ")}: there is no ${kind} ${JSON.stringify(name)}`);
    return refuseFields(file.entry(kind, name), profile);
  };
  const name = contextName ?? files.map((file) => file.text("current-context")).find(Boolean);
  if (name === undefined) throw new UsageError(`${paths.join(", ")}: current-context is missing, so name a context`);
  const context = entry("context", name);
  const cluster = entry("cluster", context.required("cluster"));
  const server = parseCluster(cluster, profile);
  // As with kubectl, credentials never travel over plain HTTP.
  const userName = server.server.startsWith("https:") ? context.text("user") : undefined;
  const credentials = userName === undefined ? {} : parseUser(entry("user", userName), cluster, server);
  return { endpoint: { ...server, ...credentials }, namespace: context.text("namespace") };
}

function refuseFields(section: KubeconfigSection, { refusedFields, advice }: Profile): KubeconfigSection {
  const field = refusedFields.find((each) => section.has(each));
  if (field) throw section.problem(`${field} is not supported: ${advice}`);
  return section;
}

function parseCluster(cluster: KubeconfigSection, profile: Profile): Endpoint {
  const server = parseServer(cluster, profile);
  const ca = cluster.pem("certificate-authority");
  const skips = cluster.value("insecure-skip-tls-verify") === true;
  if (skips && ca) throw cluster.problem("give certificate-authority or insecure-skip-tls-verify, not both");
  const proxyUrl = cluster.text("proxy-url");
  if (proxyUrl && !parseProxyUrl(proxyUrl))
    throw cluster.problem("proxy-url must be an http://, https:// or socks5:// URL");
  return {
    server,
    ca,
    serverName: cluster.text("tls-server-name"),
    unsafeUnverified: skips || server.startsWith("http:"),
    proxyUrl,
    disableCompression: cluster.value("disable-compression") === true,
    retriesReads: profile.retriesReads,
  };
}

function parseServer(cluster: KubeconfigSection, { allowsHttp, loopbackOnly, advice }: Profile): string {
  const given = cluster.required("server");
  const server = allowsHttp && !given.includes("://") ? `https://${given}` : given;
  const url = URL.canParse(server) ? new URL(server) : undefined;
  if (!url || !(url.protocol === "https:" || (allowsHttp && url.protocol === "http:")) || url.username || url.password)
    throw cluster.problem(
      `server must be an https:// ${allowsHttp ? "or http:// " : ""}URL without a user name or password`,
    );
  if (loopbackOnly && !isLoopback(url)) throw cluster.problem(`server is not on loopback: ${advice}`);
  // A webhook is called at its URL as it is written, with or without a last slash.
  return allowsHttp ? url.href.replace(/\/$/, "") : server.trim().replace(/^https:/i, "https:");
}
