import { MINUTE } from "../../../base/clock.ts";
import { UsageError } from "../../../base/usage-error.ts";
import { flagOf } from "../flag-name.ts";

/** Each is the flag of `kubevouch serve` of the same name. They have no defaults here, so that a given one can be told. */
export interface AuthenticationOptions {
  readonly anonymousAuth?: boolean;
  readonly authenticationConfig?: string;

  readonly requestheaderClientCaFile?: string;
  readonly requestheaderAllowedNames?: readonly string[];
  readonly requestheaderUsernameHeaders?: readonly string[];
  readonly requestheaderUidHeaders?: readonly string[];
  readonly requestheaderGroupHeaders?: readonly string[];
  readonly requestheaderExtraHeadersPrefix?: readonly string[];

  readonly authenticationTokenWebhookConfigFile?: string;
  readonly authenticationTokenWebhookVersion?: string;
  readonly authenticationTokenWebhookCacheTtl?: number;

  readonly oidcIssuerUrl?: string;
  readonly oidcClientId?: string;
  readonly oidcCaFile?: string;
  readonly oidcUsernameClaim?: string;
  readonly oidcUsernamePrefix?: string;
  readonly oidcGroupsClaim?: string;
  readonly oidcGroupsPrefix?: string;
  readonly oidcRequiredClaim?: readonly (readonly [claim: string, value: string])[];
  readonly oidcSigningAlgs?: readonly string[];
}

export const DEFAULT_WEBHOOK_VERSION = "v1beta1";
export const DEFAULT_WEBHOOK_CACHE_TTL = 2 * MINUTE;

/** Flags by the start of their names, and one without which they would do nothing. */
const NEEDS: readonly (readonly [family: string, needed: keyof AuthenticationOptions])[] = [
  ["requestheader", "requestheaderClientCaFile"],
  ["authenticationTokenWebhook", "authenticationTokenWebhookConfigFile"],
  ["oidc", "oidcIssuerUrl"],
  ["oidc", "oidcClientId"],
];

export function checkAuthenticationOptions(options: AuthenticationOptions): void {
  const givenOf = (family: string): string | undefined =>
    Object.entries(options).find(([name, value]) => name.startsWith(family) && value !== undefined)?.[0];
  const oidc = givenOf("oidc");
  if (oidc && options.authenticationConfig)
    throw new UsageError(`${flagOf(oidc)} cannot stand beside --authentication-config: move the issuer into that file`);
  for (const [family, needed] of NEEDS) {
    const given = givenOf(family);
    if (given && options[needed] === undefined) throw new UsageError(`${flagOf(given)} needs ${flagOf(needed)}`);
  }
  const uidHeaders = options.requestheaderUidHeaders ?? [];
  if (uidHeaders.length > 0 && !uidHeaders.some((name) => name.toLowerCase() === "x-remote-uid"))
    throw new UsageError("--requestheader-uid-headers must include X-Remote-Uid");
}
