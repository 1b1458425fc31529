// The authentication options, and the combinations of them that are rejected.
import { MINUTE } from "../../../base/clock.ts";
import { UsageError } from "../../../base/usage-error.ts";
import { toFlagName } from "../flag-name.ts";

/** Each field is the `kubevouch serve` flag of the same name. None has a default here, so undefined means not given. */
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

/** The flags with each prefix would do nothing without the flag beside it. */
const REQUIRED_BY_PREFIX: readonly (readonly [prefix: string, needed: keyof AuthenticationOptions])[] = [
  ["requestheader", "requestheaderClientCaFile"],
  ["authenticationTokenWebhook", "authenticationTokenWebhookConfigFile"],
  ["oidc", "oidcIssuerUrl"],
  ["oidc", "oidcClientId"],
];

export function validateAuthenticationOptions(options: AuthenticationOptions): void {
  const firstGiven = (prefix: string): string | undefined =>
    Object.entries(options).find(([name, value]) => name.startsWith(prefix) && value !== undefined)?.[0];
  const oidc = firstGiven("oidc");
  if (oidc && options.authenticationConfig)
    throw new UsageError(
      `${toFlagName(oidc)} cannot be combined with --authentication-config: move the issuer into that file`,
    );
  for (const [prefix, needed] of REQUIRED_BY_PREFIX) {
    const given = firstGiven(prefix);
    if (given && options[needed] === undefined)
      throw new UsageError(`${toFlagName(given)} needs ${toFlagName(needed)}`);
  }
  const uidHeaders = options.requestheaderUidHeaders ?? [];
  if (uidHeaders.length > 0 && !uidHeaders.some((name) => name.toLowerCase() === "x-remote-uid"))
    throw new UsageError("--requestheader-uid-headers must include X-Remote-Uid");
}
