// Collects the flags of `kubevouch serve`, and validates them into ServerOptions.
// A new flag goes into a table in flags/, and its field into server/config/options.ts.
// Upstream: k8s.io/kubernetes/cmd/kube-apiserver/app/options.
import { Option } from "commander";
import { HOUR } from "../../../base/clock.ts";
import { isJsonObject } from "../../../base/json.ts";
import { UsageError } from "../../../base/usage-error.ts";
import { validateControllers } from "../../../server/config/controllers.ts";
import { DEFAULT_OPTIONS, type ServerOptions } from "../../../server/config/options.ts";
import { validateEtcdFlags } from "../../shared/etcd-flags.ts";
import { type FlagGroups, toOption } from "../../shared/flag-values.ts";
import { ADMISSION_FLAGS } from "./flags/admission.ts";
import { AUTHENTICATION_FLAGS } from "./flags/authentication.ts";
import { AUTHORIZATION_FLAGS } from "./flags/authorization.ts";
import { CREDENTIAL_FLAGS } from "./flags/credentials.ts";
import { ETCD_FLAGS } from "./flags/etcd.ts";
import { FEATURE_FLAGS } from "./flags/features.ts";
import { LIMIT_FLAGS, OPERATIONS_FLAGS } from "./flags/operations.ts";
import { SERVER_FLAGS } from "./flags/server.ts";
import { SERVICE_FLAGS } from "./flags/services.ts";

export interface ServeFlags extends Partial<ServerOptions> {
  readonly inMemory?: boolean;
  readonly runtimeConfig?: readonly string[];
  readonly watchCache?: boolean;
  readonly filename?: readonly string[];
  readonly insecureAllowAnyToken?: unknown;
}

const FLAGS: FlagGroups = {
  ...SERVER_FLAGS,
  ...FEATURE_FLAGS,
  ...ETCD_FLAGS,
  ...AUTHENTICATION_FLAGS,
  ...AUTHORIZATION_FLAGS,
  ...ADMISSION_FLAGS,
  ...CREDENTIAL_FLAGS,
  ...SERVICE_FLAGS,
  ...OPERATIONS_FLAGS,
  ...LIMIT_FLAGS,
};

export function serveFlags(): Option[] {
  const documented = Object.entries(FLAGS).flatMap(([group, flags]) =>
    flags.map((flag) => withDefaultShown(toOption(flag)).helpGroup(`${group}:`)),
  );
  return [...documented, new Option("--insecure-allow-any-token [value]").hideHelp()];
}

/** Adds the default to the help alone. As commander's default, a list would be added to by a flag and not replaced. */
function withDefaultShown(option: Option): Option {
  const value = DEFAULT_OPTIONS[option.attributeName() as keyof ServerOptions];
  const fallback = option.flags.endsWith("<duration>") && value ? `${Number(value) / HOUR}h` : defaultText(value);
  if (fallback) option.description += ` (default: ${fallback})`;
  return option;
}

function defaultText(value: unknown): string {
  return String(isJsonObject(value) ? Object.entries(value).map((setting) => setting.join("=")) : (value ?? ""));
}

export function buildServerOptions({
  inMemory,
  watchCache,
  runtimeConfig,
  filename,
  insecureAllowAnyToken,
  ...given
}: ServeFlags): ServerOptions {
  if (insecureAllowAnyToken !== undefined) {
    throw new UsageError(
      "--insecure-allow-any-token would let anybody in as anybody, so kubevouch does not have it: to act as another user, use impersonation (kubectl --as USER --as-group GROUP)",
    );
  }
  validateEtcdFlags(given);
  if (inMemory && given.etcdServers) throw new UsageError("give --in-memory or --etcd-servers, not both");
  const options = { ...DEFAULT_OPTIONS, ...given, ...(inMemory && { dataDir: undefined }) };
  validateControllers(options.controllers, "--controllers");
  const both = options.enableAdmissionPlugins.find((name) => options.disableAdmissionPlugins.includes(name));
  if (both) throw new UsageError(`${both} is in both --enable-admission-plugins and --disable-admission-plugins`);
  if (given.authorizationConfig && given.authorizationMode)
    throw new UsageError("give --authorization-config or --authorization-mode, not both");
  const modes = options.authorizationMode;
  if (modes.length === 0 || new Set(modes).size < modes.length)
    throw new UsageError("--authorization-mode needs at least one mode, and each only once");
  return options;
}
