// Builds the JWT authenticator from --authentication-config or the --oidc-* flags, and reloads it when their files
// change.
import type { TokenAuthenticator } from "../../../authn/authenticator.ts";
import type { AnonymousAccess } from "../../../authn/chain.ts";
import { JwtAuthenticator } from "../../../authn/jwt/authenticator.ts";
import { equalJson } from "../../../base/json.ts";
import { UsageError } from "../../../base/usage-error.ts";
import { keepReloading, Reloadable } from "../../../pki/reloadable.ts";
import type { AuthenticationConfig } from "../../config/authentication/config-file.ts";
import { buildIssuerFromFlags } from "../../config/authentication/oidc-flags.ts";
import { apiAudiencesOf, type ServerOptions } from "../../config/options.ts";
import type { ServerDeps } from "../server-deps.ts";

export interface ConfiguredAuthentication {
  readonly jwts: TokenAuthenticator;
  readonly anonymous: AnonymousAccess | undefined;
}

export async function loadAuthenticationConfig(deps: ServerDeps): Promise<ConfiguredAuthentication> {
  const { options, clock, log, metrics } = deps;
  const path = options.authenticationConfig;
  const config = path ? await fromFile(path, options) : fromFlags(options);
  const jwts = new JwtAuthenticator({ apiAudiences: apiAudiencesOf(options), clock, log, metrics });
  jwts.trust(config.current.issuers);
  deps.onStop(() => jwts.trust([]));
  config.onChange(() => jwts.trust(config.current.issuers));
  deps.onStop(keepReloading([config], clock, log));
  return { jwts, anonymous: config.current.anonymous };
}

function fromFlags(options: ServerOptions): Reloadable<AuthenticationConfig> {
  const read = (): AuthenticationConfig => ({ issuers: [buildIssuerFromFlags(options)], anonymous: undefined });
  return new Reloadable(options.oidcCaFile ? [options.oidcCaFile] : [], read);
}

async function fromFile(path: string, options: ServerOptions): Promise<Reloadable<AuthenticationConfig>> {
  const { readAuthenticationConfig } = await import("../../config/authentication/config-file.ts");
  return new Reloadable([path], (previous) => {
    const config = readAuthenticationConfig(path, options.serviceAccountIssuer);
    if (previous && !equalJson(previous.anonymous, config.anonymous))
      throw new UsageError(`${path}: anonymous: a change takes a restart`);
    if (config.anonymous !== undefined && options.anonymousAuth !== undefined)
      throw new UsageError(`${path}: anonymous: cannot be combined with --anonymous-auth; drop one of the two`);
    return config;
  });
}
