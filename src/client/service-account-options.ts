// The options of `serviceAccountClient`, with their validation and defaults.
import { dnsLabel, dnsSubdomain, type NameRule } from "../model/names.ts";
import type { ConnectionOptions } from "./connection.ts";
import { failConfiguration, isListOfNames } from "./error.ts";

export interface ServiceAccountOptions extends ConnectionOptions {
  readonly name: string;
  /** Default: that of the connection's context or pod, else `default`. */
  readonly namespace?: string;
  /** Whom the tokens are for. Default: the API server. */
  readonly audiences?: readonly string[];
  /** The lifetime to ask for, at least 600. The server may grant another. Default: 3600. */
  readonly expirationSeconds?: number;
  /** Whether to create the account whenever it is missing. Default: true. */
  readonly createAccount?: boolean;
  /** Whether a cluster with no TokenRequest API may give a Secret's token, which never expires. Default: true. */
  readonly allowSecretToken?: boolean;
}

export type ServiceAccountSettings = Required<Omit<ServiceAccountOptions, keyof ConnectionOptions>>;

const SWITCHES = ["createAccount", "allowSecretToken"] as const;
const KNOWN_OPTIONS = ["kubeconfig", "context", "name", "namespace", "audiences", "expirationSeconds", ...SWITCHES];

/** A JavaScript caller is not type-checked, and a misspelt `audience` would give a token for the API server. */
export function validateOptions(options: ServiceAccountOptions): void {
  if (typeof options !== "object" || options === null) failConfiguration('give options, such as { name: "web" }');
  const unknown = Object.keys(options).find((key) => !KNOWN_OPTIONS.includes(key));
  if (unknown !== undefined)
    failConfiguration(`there is no option ${JSON.stringify(unknown)}; there are ${KNOWN_OPTIONS.join(", ")}`);
  const { audiences, expirationSeconds: seconds } = options;
  if (audiences !== undefined && !isListOfNames(audiences))
    failConfiguration("audiences must be a list of one or more names");
  if (seconds !== undefined && !(Number.isInteger(seconds) && seconds >= 600 && seconds <= 2 ** 32))
    failConfiguration("expirationSeconds must be a whole number from 600 to 2^32");
  for (const key of SWITCHES)
    if (options[key] !== undefined && typeof options[key] !== "boolean")
      failConfiguration(`${key} must be true or false`);
}

export function resolveSettings(
  options: ServiceAccountOptions,
  contextNamespace: string | undefined,
): ServiceAccountSettings {
  return {
    name: validateName("name", options.name, dnsSubdomain),
    namespace: validateName("namespace", options.namespace ?? contextNamespace ?? "default", dnsLabel),
    audiences: [...(options.audiences ?? [])],
    expirationSeconds: options.expirationSeconds ?? 3600,
    createAccount: options.createAccount ?? true,
    allowSecretToken: options.allowSecretToken ?? true,
  };
}

function validateName(option: string, value: string, rule: NameRule): string {
  const problem = typeof value === "string" ? rule(value) : "must be a string";
  return problem ? failConfiguration(`${option} ${problem}`) : value;
}
