// Runs a kubeconfig's credential plug-in, and keeps its credential until that expires or is refused.
// Upstream: k8s.io/client-go/plugin/pkg/client/auth/exec/exec.go.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { basename } from "node:path";
import { createSecureContext } from "node:tls";
import { isatty } from "node:tty";
import { systemClock } from "../base/clock.ts";
import { isJsonObject, tryParseJson, valueAt } from "../base/json.ts";
import { messageOf } from "../base/usage-error.ts";
import type { Endpoint, RequestExtras } from "./endpoint.ts";
import type { KubeconfigSection } from "./kubeconfig-section.ts";
import { readBounded } from "./request.ts";

interface ExecConfig {
  readonly apiVersion: string;
  readonly command: string;
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly interactiveMode: string;
  readonly installHint: string | undefined;
  /** What the plug-in is told of the cluster, if `provideClusterInfo` is set. */
  readonly cluster: object | undefined;
}

interface Credential extends Pick<RequestExtras, "cert" | "key" | "headers"> {
  readonly expires: number;
}

const DEFAULT_API_VERSION = "client.authentication.k8s.io/v1beta1";
const CLUSTER_EXTENSION = "client.authentication.k8s.io/exec";
const INTERACTIVE_MODES = ["Never", "IfAvailable", "Always"];
const MAX_OUTPUT_BYTES = 1024 * 1024;

/** One for each plug-in and server, so that reading a kubeconfig twice does not make the user log in twice. */
const plugins = new Map<string, ExecPlugin>();

export function execPluginExtras(
  user: KubeconfigSection,
  cluster: KubeconfigSection,
  server: Endpoint,
): () => Promise<RequestExtras> {
  const config = parseExecConfig(user.section("exec"), cluster, server);
  const key = JSON.stringify([server.server, config]);
  const plugin = plugins.get(key) ?? new ExecPlugin(config);
  plugins.set(key, plugin);
  return () =>
    plugin.extras().catch((thrown: unknown) => {
      throw user.problem(`the credential plug-in failed: ${messageOf(thrown)}`);
    });
}

class ExecPlugin {
  readonly #config: ExecConfig;
  #current: Credential | undefined;
  #running: Promise<Credential> | undefined;

  constructor(config: ExecConfig) {
    this.#config = config;
  }

  async extras(): Promise<RequestExtras> {
    const credential = this.#current && systemClock.now() < this.#current.expires ? this.#current : await this.#renew();
    // A late refusal of an older credential must not discard its successor.
    const onUnauthorized = (): void => {
      if (this.#current === credential) this.#current = undefined;
    };
    return { cert: credential.cert, key: credential.key, headers: credential.headers, onUnauthorized };
  }

  /** Requests that start together share one run, since a plug-in may open a browser to log in. */
  #renew(): Promise<Credential> {
    this.#running ??= runPlugin(this.#config)
      .then((credential) => {
        this.#current = credential;
        return credential;
      })
      .finally(() => {
        this.#running = undefined;
      });
    return this.#running;
  }
}

function parseExecConfig(exec: KubeconfigSection, cluster: KubeconfigSection, server: Endpoint): ExecConfig {
  const command = exec.required("command");
  const args = exec.value("args") ?? [];
  if (!Array.isArray(args) || !args.every((each) => typeof each === "string"))
    throw exec.problem("args must be a list of strings");
  const interactiveMode = exec.text("interactiveMode") ?? "IfAvailable";
  if (!INTERACTIVE_MODES.includes(interactiveMode))
    throw exec.problem(`interactiveMode must be one of ${INTERACTIVE_MODES.join(", ")}`);
  return {
    apiVersion: exec.text("apiVersion") ?? DEFAULT_API_VERSION,
    command: basename(command) === command ? command : exec.resolve(command),
    args,
    env: Object.fromEntries(exec.sections("env").map((each) => [each.required("name"), each.text("value") ?? ""])),
    interactiveMode,
    installHint: exec.text("installHint"),
    cluster: exec.value("provideClusterInfo") === true ? describeCluster(cluster, server) : undefined,
  };
}

function describeCluster(cluster: KubeconfigSection, endpoint: Endpoint): object {
  const extension = cluster.sections("extensions").find((each) => each.text("name") === CLUSTER_EXTENSION);
  return {
    server: cluster.required("server"),
    "tls-server-name": endpoint.serverName,
    "insecure-skip-tls-verify": endpoint.unsafeUnverified || undefined,
    "certificate-authority-data": endpoint.ca && Buffer.from(endpoint.ca).toString("base64"),
    "proxy-url": endpoint.proxyUrl,
    "disable-compression": endpoint.disableCompression || undefined,
    config: extension?.value("extension") ?? null,
  };
}

/** There is no time limit, since a person may be logging in. The plug-in's prompts and errors go to standard error. */
async function runPlugin(config: ExecConfig): Promise<Credential> {
  const { apiVersion, command, args, env, interactiveMode, installHint, cluster } = config;
  const interactive = interactiveMode !== "Never" && isatty(0);
  if (interactiveMode === "Always" && !interactive)
    throw new Error("its interactiveMode is Always, and standard input is not a terminal");
  const info = JSON.stringify({ kind: "ExecCredential", apiVersion, spec: { cluster, interactive } });
  const child = spawn(command, args, {
    env: { ...process.env, ...env, KUBERNETES_EXEC_INFO: info },
    stdio: [interactive ? "inherit" : "ignore", "pipe", "inherit"],
  });
  const [output, [code, signal]] = await Promise.all([
    readBounded(child.stdout, MAX_OUTPUT_BYTES),
    once(child, "close"),
  ]).catch((thrown: NodeJS.ErrnoException) => {
    child.kill();
    if (thrown.code !== "ENOENT") throw thrown;
    const hint = installHint?.trim().replace(/\s+/g, " ");
    throw new Error(`${command} was not found (ENOENT)${hint ? `. ${hint}` : ""}`);
  });
  if (code !== 0) throw new Error(`${command} ended with ${signal ?? `exit code ${code}`}`);
  return parseExecCredential(output, apiVersion);
}

/** No error quotes the output, which may be a token. */
function parseExecCredential(output: string, apiVersion: string): Credential {
  const answer = tryParseJson(output);
  if (!isJsonObject(answer)) throw new Error("it gave no valid ExecCredential");
  if ((answer.apiVersion ?? apiVersion) !== apiVersion) throw new Error(`its answer's apiVersion is not ${apiVersion}`);
  const [token, cert, key, expiry] = ["token", "clientCertificateData", "clientKeyData", "expirationTimestamp"].map(
    (field) => {
      const value = valueAt(answer, ["status", field]) ?? "";
      if (typeof value !== "string") throw new Error(`its status.${field} is not a string`);
      return value.trim() || undefined;
    },
  );
  if (!token && !cert && !key) throw new Error("it gave no credential");
  if (token && !/^[ -~]+$/.test(token)) throw new Error("its token is not printable ASCII");
  if ((cert || key) && !isKeyPair(cert, key)) throw new Error("its certificate and key are not a pair");
  const expires = expiry ? Date.parse(expiry) : Number.POSITIVE_INFINITY;
  if (Number.isNaN(expires)) throw new Error("its status.expirationTimestamp is not a time");
  return { cert, key, headers: token ? { authorization: `Bearer ${token}` } : {}, expires };
}

function isKeyPair(cert: string | undefined, key: string | undefined): boolean {
  try {
    return Boolean(cert && key && createSecureContext({ cert, key }));
  } catch {
    return false;
  }
}
