// The options of `createGuard`, with their validation and defaults.
import { SECOND } from "../../base/clock.ts";
import type { ConnectionOptions } from "../connection.ts";
import type { KubevouchError } from "../error.ts";
import { checkKeys, failConfiguration, isListOfNames } from "../error.ts";

export interface GuardOptions extends ConnectionOptions {
  /** The names of this service. A token must have been issued for one of them. */
  readonly audiences?: readonly string[];
  /** In place of `audiences`: takes tokens meant for the API server, with which this service could act as its callers. */
  readonly unsafeAcceptApiServerTokens?: boolean;
  /** For how long an accepted token or a permission is remembered. 0 turns all caches of answers off. Default: 10. */
  readonly cacheSeconds?: number;
  /** For how long a refusal is remembered. Default: 5, or `cacheSeconds` if that is less. */
  readonly refusalCacheSeconds?: number;
  /** The longest wait for one review, retries included. Default: 5. */
  readonly timeoutSeconds?: number;
  /** Checks signatures in place of asking. A token then works until it expires, even if its pod or account is gone. */
  readonly verifyLocally?: LocalVerification;
  /** Receives the cause of each 500 or 503, for the operator. Default: one line on standard error. */
  readonly onError?: (error: KubevouchError) => void;
}

export interface LocalVerification {
  /** The cluster's `--service-account-issuer`. */
  readonly issuer: string;
  /** An https URL of the issuer's keys, to which no credential is sent. Default: the API server's own. */
  readonly jwksUri?: string;
  /** The authorities to trust for `jwksUri`, in PEM form. Default: those of Node.js. */
  readonly ca?: string;
}

/** Times are in milliseconds. No audiences means the API server's own. */
export interface GuardSettings {
  readonly audiences: readonly string[];
  readonly acceptanceTtl: number;
  readonly refusalTtl: number;
  readonly timeout: number;
  readonly local: LocalVerification | undefined;
  readonly report: (error: KubevouchError) => void;
}

const UNSAFE_OPTION = "unsafeAcceptApiServerTokens";
const DURATION_OPTIONS = ["cacheSeconds", "refusalCacheSeconds", "timeoutSeconds"] as const;
const KNOWN_OPTIONS = [
  "kubeconfig",
  "context",
  "audiences",
  UNSAFE_OPTION,
  ...DURATION_OPTIONS,
  "verifyLocally",
  "onError",
];
const MAX_SECONDS = 3600;

export function parseGuardOptions(options: GuardOptions): GuardSettings {
  checkKeys("the options", options, KNOWN_OPTIONS);
  for (const key of DURATION_OPTIONS) checkSeconds(key, options[key]);
  const { cacheSeconds = 10, refusalCacheSeconds = Math.min(5, cacheSeconds), timeoutSeconds = 5 } = options;
  if (timeoutSeconds === 0) failConfiguration("timeoutSeconds must be more than 0");
  if (refusalCacheSeconds > cacheSeconds) failConfiguration("refusalCacheSeconds must not be more than cacheSeconds");
  return {
    audiences: parseAudiences(options),
    acceptanceTtl: cacheSeconds * SECOND,
    refusalTtl: refusalCacheSeconds * SECOND,
    timeout: timeoutSeconds * SECOND,
    local: options.verifyLocally === undefined ? undefined : parseLocalVerification(options.verifyLocally),
    report: createReporter(options),
  };
}

function checkSeconds(key: string, value: unknown): void {
  if (value === undefined || (typeof value === "number" && value >= 0 && value <= MAX_SECONDS)) return;
  failConfiguration(`${key} must be a number from 0 to ${MAX_SECONDS}`);
}

function parseAudiences({
  audiences,
  verifyLocally,
  [UNSAFE_OPTION]: acceptsApiServerTokens = false,
}: GuardOptions): string[] {
  if (typeof acceptsApiServerTokens !== "boolean") failConfiguration(`${UNSAFE_OPTION} must be true or false`);
  if (!acceptsApiServerTokens)
    return isListOfNames(audiences)
      ? [...audiences]
      : failConfiguration('audiences must list one or more names of this service, such as ["reports"]');
  if (audiences !== undefined || verifyLocally !== undefined)
    failConfiguration(`${UNSAFE_OPTION} goes with neither audiences nor verifyLocally`);
  return [];
}

function parseLocalVerification(local: LocalVerification): LocalVerification {
  checkKeys("verifyLocally", local, ["issuer", "jwksUri", "ca"]);
  const { issuer, jwksUri, ca } = local;
  if (typeof issuer !== "string" || issuer === "")
    failConfiguration("verifyLocally.issuer must name the cluster's issuer");
  if (jwksUri !== undefined && !(URL.canParse(jwksUri) && new URL(jwksUri).protocol === "https:"))
    failConfiguration("verifyLocally.jwksUri must be an https:// URL");
  if (ca !== undefined && (typeof ca !== "string" || ca === "" || jwksUri === undefined))
    failConfiguration("verifyLocally.ca must be PEM text, and needs jwksUri");
  return { issuer, jwksUri, ca };
}

function createReporter({ onError = printError }: GuardOptions): GuardSettings["report"] {
  if (typeof onError !== "function") failConfiguration("onError must be a function");
  // A logger that fails must change no answer.
  return (error) => void (async () => onError(error))().catch(() => printError(error));
}

function printError({ message }: KubevouchError): void {
  console.error(`kubevouch: ${message.replace(/\p{Cc}+/gu, " ")}`);
}
