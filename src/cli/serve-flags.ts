// The flags of `kubevouch serve`. Those that Kubernetes has keep their names and meanings.
import { isIP } from "node:net";
import { InvalidArgumentError, Option } from "commander";
import { HOUR, SECOND } from "../model/clock.ts";
import { DEFAULT_FEATURE_GATES, type FeatureGates } from "../model/feature-gates.ts";
import { isJsonObject } from "../model/json.ts";
import { UsageError } from "../model/usage-error.ts";
import { ADMISSION_PLUGINS, AUTHORIZATION_MODES, DEFAULT_OPTIONS, type ServerOptions } from "../server/options.ts";
import {
  commaList,
  commaListOf,
  parseBoolean,
  parseDuration,
  parsePeriod,
  parsePort,
  parseText,
  repeated,
} from "./flag-values.ts";

export interface ServeFlags extends Partial<ServerOptions> {
  readonly inMemory?: boolean;
  readonly watchCache?: boolean;
  readonly filename?: readonly string[];
  readonly enableAdmissionPlugins?: readonly string[];
  readonly insecureAllowAnyToken?: unknown;
}

type Flag = readonly [flags: string, description: string, parse?: (text: string, earlier: never) => unknown];

const FLAGS: Readonly<Record<string, readonly Flag[]>> = {
  State: [
    ["--data-dir <folder>", "where the store and the generated keys are kept"],
    ["--in-memory [bool]", "keep nothing when the server stops", parseBoolean],
    ["-f, --filename <path>", "a file or folder of manifests to apply at start, or - (repeatable)", repeated],
    ["--event-ttl <duration>", "how long an Event is kept after its last write; 0 is for ever", parseDuration],
    ["--watch-cache [bool]", "has no effect, and the log says so: there is no cache that could lag", parseBoolean],
  ],
  Serving: [
    ["--bind-address <ip>", "the address to listen on", parseAddress],
    ["--secure-port <port>", "the port to listen on; 0 takes a free one", parsePort],
    ["--external-hostname <host>", "the host in generated certificates and kubeconfigs"],
    ["--tls-cert-file <file>", "the serving certificate and its chain, in place of a generated one"],
    ["--tls-private-key-file <file>", "the key of that certificate"],
    ["--root-ca-file <file>", "the CA that pods are given to verify the server"],
  ],
  Authentication: [
    ["--client-ca-file <file>", "the only CAs trusted for client certificates; no admin kubeconfig is written"],
    ["--token-auth-file <file>", 'static tokens, as CSV: token,user,uid,"group,group"'],
    ["--anonymous-auth [bool]", "treat requests without credentials as system:anonymous", parseBoolean],
  ],
  "Authorization and admission": [
    [
      "--authorization-mode <modes>",
      `the authorizers to ask, in order: ${AUTHORIZATION_MODES.join(", ")}`,
      commaListOf(AUTHORIZATION_MODES),
    ],
    [
      "--enable-admission-plugins <names>",
      `plug-ins that must be on; all are by default: ${ADMISSION_PLUGINS.join(", ")}`,
      commaListOf(ADMISSION_PLUGINS),
    ],
    ["--disable-admission-plugins <names>", "plug-ins to turn off", commaListOf(ADMISSION_PLUGINS)],
  ],
  Joining: [
    [
      "--enable-bootstrap-token-auth [bool]",
      "accept bootstrap tokens, delete expired ones and sign cluster-info",
      parseBoolean,
    ],
    ["--cluster-signing-duration <duration>", "the longest lifetime of a requested certificate", parsePeriod],
    ["--cluster-signing-cert-file <file>", "the CA that signs approved requests, in place of the generated one"],
    ["--cluster-signing-key-file <file>", "the key of that CA"],
    ...["kube-apiserver-client", "kubelet-client", "kubelet-serving"].flatMap((signer): Flag[] => [
      [`--cluster-signing-${signer}-cert-file <file>`, `a CA for ${signer} certificates alone`],
      [`--cluster-signing-${signer}-key-file <file>`, "the key of that CA"],
    ]),
  ],
  Features: [
    [
      "--feature-gates <gates>",
      `NAME=true or NAME=false for each of: ${Object.keys(DEFAULT_FEATURE_GATES).join(", ")}`,
      parseFeatureGates,
    ],
  ],
  "Service account tokens": [
    [
      "--service-account-issuer <url>",
      "the issuer of tokens (repeatable: the first signs, all are accepted)",
      repeated,
    ],
    ["--service-account-signing-key-file <file>", "the RSA or EC key that signs, in place of a generated one"],
    ["--service-account-key-file <file>", "the keys that verify (repeatable); without it, the signing key", repeated],
    [
      "--service-account-jwks-uri <url>",
      "where discovery says that the keys are; without it, on this server",
      parseHttpsUrl,
    ],
    ["--api-audiences <audiences>", "the audiences that mean this server; without it, the issuers", commaList],
    [
      "--service-account-max-token-expiration <duration>",
      "the longest lifetime that a request gets",
      parseLongestLifetime,
    ],
    [
      "--service-account-extend-token-expiration [bool]",
      "make automounted tokens last a year, for clients that never reread them",
      parseBoolean,
    ],
  ],
  "Legacy tokens": [
    ["--service-account-lookup [bool]", "accept a legacy token only while its Secret and account exist", parseBoolean],
    ["--service-account-private-key-file <file>", "the key that signs legacy tokens; without it, the signing key"],
    [
      "--legacy-service-account-token-clean-up-period <duration>",
      "how long an automatic token goes unused before it is invalidated, and again before it is deleted",
      parsePeriod,
    ],
  ],
};

export function serveFlags(): Option[] {
  const documented = Object.entries(FLAGS).flatMap(([group, flags]) =>
    flags.map((flag) => optionOf(flag).helpGroup(`${group}:`)),
  );
  return [...documented, new Option("--insecure-allow-any-token [value]").hideHelp()];
}

/** Defaults are only shown here: a list that is given replaces its default and must not add to it. */
function optionOf([flags, description, parse = parseText]: Flag): Option {
  const option = new Option(flags).argParser<never>(parse as (text: string, earlier: never) => never);
  const value = DEFAULT_OPTIONS[option.attributeName() as keyof ServerOptions];
  const fallback = flags.endsWith("<duration>") && value ? `${Number(value) / HOUR}h` : defaultText(value);
  option.description = fallback ? `${description} (default: ${fallback})` : description;
  return option;
}

function defaultText(value: unknown): string {
  return String(isJsonObject(value) ? Object.entries(value).map((setting) => setting.join("=")) : (value ?? ""));
}

export function serverOptions({
  inMemory,
  watchCache,
  filename,
  enableAdmissionPlugins = [],
  insecureAllowAnyToken,
  ...given
}: ServeFlags): ServerOptions {
  if (insecureAllowAnyToken !== undefined) {
    throw new UsageError(
      "--insecure-allow-any-token would let anybody in as anybody, so kubevouch does not have it: to act as another user, use impersonation (kubectl --as USER --as-group GROUP)",
    );
  }
  const options = { ...DEFAULT_OPTIONS, ...given, ...(inMemory && { dataDir: undefined }) };
  const both = enableAdmissionPlugins.find((name) => options.disableAdmissionPlugins.includes(name));
  if (both) throw new UsageError(`${both} is in both --enable-admission-plugins and --disable-admission-plugins`);
  const modes = options.authorizationMode;
  if (modes.length === 0 || new Set(modes).size < modes.length)
    throw new UsageError("--authorization-mode needs at least one mode, and each only once");
  return options;
}

function parseFeatureGates(text: string, earlier: FeatureGates = DEFAULT_FEATURE_GATES): FeatureGates {
  const settings = commaList(text).map((setting) => {
    const [name = "", value = ""] = setting.split("=").map((part) => part.trim());
    commaListOf(Object.keys(DEFAULT_FEATURE_GATES))(name || setting);
    return [name, parseBoolean(value)];
  });
  return { ...earlier, ...Object.fromEntries(settings) };
}

function parseAddress(text: string): string {
  if (!isIP(text)) throw new InvalidArgumentError("Give an IP address, such as 127.0.0.1.");
  return text;
}

function parseHttpsUrl(text: string): string {
  if (!URL.canParse(text) || new URL(text).protocol !== "https:") throw new InvalidArgumentError("Give an https URL.");
  return text;
}

function parseLongestLifetime(text: string): number {
  const milliseconds = parseDuration(text);
  if (milliseconds !== 0 && (milliseconds < HOUR || milliseconds > 2 ** 32 * SECOND)) {
    throw new InvalidArgumentError("Give at least 1h and at most 2^32 seconds.");
  }
  return milliseconds;
}
