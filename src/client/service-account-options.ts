import { dnsLabel, dnsSubdomain, type NameRule } from "../model/names.ts";
import type { ConnectionOptions } from "./connection.ts";
import { isListOfNames, refuse } from "./option-checks.ts";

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

export type AccountSettings = Required<Omit<ServiceAccountOptions, keyof ConnectionOptions>>;

const SWITCHES = ["createAccount", "allowSecretToken"] as const;
const KNOWN = ["kubeconfig", "context", "name", "namespace", "audiences", "expirationSeconds", ...SWITCHES];

/** Types do not bind a JavaScript caller, and a misspelt `audience` would give a token for the API server. */
export function checkOptions(options: ServiceAccountOptions): void {
  if (typeof options !== "object" || options === null) refuse('give options, such as { name: "web" }');
  const unknown = Object.keys(options).find((key) => !KNOWN.includes(key));
  if (unknown !== undefined) refuse(`there is no option ${JSON.stringify(unknown)}; there are ${KNOWN.join(", ")}`);
  const { audiences, expirationSeconds: seconds } = options;
  if (audiences !== undefined && !isListOfNames(audiences)) refuse("audiences must be a list of one or more names");
  if (seconds !== undefined && !(Number.isInteger(seconds) && seconds >= 600 && seconds <= 2 ** 32))
    refuse("expirationSeconds must be a whole number from 600 to 2^32");
  for (const key of SWITCHES)
    if (options[key] !== undefined && typeof options[key] !== "boolean") refuse(`${key} must be true or false`);
}

export function settingsOf(options: ServiceAccountOptions, ownNamespace: string | undefined): AccountSettings {
  return {
    name: checkedName("name", options.name, dnsSubdomain),
    namespace: checkedName("namespace", options.namespace ?? ownNamespace ?? "default", dnsLabel),
    audiences: [...(options.audiences ?? [])],
    expirationSeconds: options.expirationSeconds ?? 3600,
    createAccount: options.createAccount ?? true,
    allowSecretToken: options.allowSecretToken ?? true,
  };
}

function checkedName(option: string, value: string, rule: NameRule): string {
  const problem = typeof value === "string" ? rule(value) : "must be a string";
  return problem ? refuse(`${option} ${problem}`) : value;
}
