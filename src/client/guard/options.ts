import { SECOND } from "../../base/clock.ts";
import type { ConnectionOptions } from "../connection.ts";
import type { KubevouchError } from "../error.ts";
import { checkKeys, isListOfNames, refuse } from "../option-checks.ts";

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
  /** Is told what the operator has to know: the cause of a 500 or 503. Default: one line on standard error. */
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

const WAIVER = "unsafeAcceptApiServerTokens";
const TIMES = ["cacheSeconds", "refusalCacheSeconds", "timeoutSeconds"] as const;
const KNOWN = ["kubeconfig", "context", "audiences", WAIVER, ...TIMES, "verifyLocally", "onError"];
const MOST_SECONDS = 3600;

export function guardSettings(options: GuardOptions): GuardSettings {
  checkKeys("the options", options, KNOWN);
  for (const key of TIMES) checkSeconds(key, options[key]);
  const { cacheSeconds = 10, refusalCacheSeconds = Math.min(5, cacheSeconds), timeoutSeconds = 5 } = options;
  if (timeoutSeconds === 0) refuse("timeoutSeconds must be more than 0");
  if (refusalCacheSeconds > cacheSeconds) refuse("refusalCacheSeconds must not be more than cacheSeconds");
  return {
    audiences: audiencesOf(options),
    acceptanceTtl: cacheSeconds * SECOND,
    refusalTtl: refusalCacheSeconds * SECOND,
    timeout: timeoutSeconds * SECOND,
    local: options.verifyLocally === undefined ? undefined : checkedLocal(options.verifyLocally),
    report: reporterOf(options),
  };
}

function checkSeconds(key: string, value: unknown): void {
  if (value === undefined || (typeof value === "number" && value >= 0 && value <= MOST_SECONDS)) return;
  refuse(`${key} must be a number from 0 to ${MOST_SECONDS}`);
}

function audiencesOf({ audiences, verifyLocally, [WAIVER]: waived = false }: GuardOptions): string[] {
  if (typeof waived !== "boolean") refuse(`${WAIVER} must be true or false`);
  if (!waived)
    return isListOfNames(audiences)
      ? [...audiences]
      : refuse('audiences must list one or more names of this service, such as ["reports"]');
  if (audiences !== undefined || verifyLocally !== undefined)
    refuse(`${WAIVER} goes with neither audiences nor verifyLocally`);
  return [];
}

function checkedLocal(local: LocalVerification): LocalVerification {
  checkKeys("verifyLocally", local, ["issuer", "jwksUri", "ca"]);
  const { issuer, jwksUri, ca } = local;
  if (typeof issuer !== "string" || issuer === "") refuse("verifyLocally.issuer must name the cluster's issuer");
  if (jwksUri !== undefined && !(URL.canParse(jwksUri) && new URL(jwksUri).protocol === "https:"))
    refuse("verifyLocally.jwksUri must be an https:// URL");
  if (ca !== undefined && (typeof ca !== "string" || ca === "" || jwksUri === undefined))
    refuse("verifyLocally.ca must be PEM text, and needs jwksUri");
  return { issuer, jwksUri, ca };
}

function reporterOf({ onError = printError }: GuardOptions): GuardSettings["report"] {
  if (typeof onError !== "function") refuse("onError must be a function");
  // A logger that fails must change no answer.
  return (error) => void (async () => onError(error))().catch(() => printError(error));
}

function printError({ message }: KubevouchError): void {
  console.error(`kubevouch: ${message.replace(/\p{Cc}+/gu, " ")}`);
}
