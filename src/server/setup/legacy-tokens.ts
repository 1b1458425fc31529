// Wires up legacy tokens: their controllers, their keys and their authenticator.

import type { TokenAuthenticator } from "../../authn/authenticator.ts";
import { legacyTokenAuthenticator } from "../../authn/legacy-token.ts";
import type { RevokedUsers } from "../../authn/revocation-users.ts";
import { TokenUse } from "../../authn/token-use.ts";
import type { Controllers } from "../../controllers/controllers.ts";
import { legacyTokenCleaner } from "../../controllers/legacy-tokens/clean-up.ts";
import { tokenGenerator } from "../../controllers/legacy-tokens/generation.ts";
import { TokenSecretIndex, tokenSecretController } from "../../controllers/legacy-tokens/secrets.ts";
import { lastUseTracking, trackingSince } from "../../controllers/legacy-tokens/tracking.ts";
import { AUTHENTICATED } from "../../model/users.ts";
import type { LocalClient } from "../../registry/local-client.ts";
import { LEGACY_ISSUER } from "../../tokens/claims.ts";
import { TokenIssuer } from "../../tokens/issuer.ts";
import type { Signer } from "../../tokens/key-ring.ts";
import { LegacyLookup } from "../../tokens/legacy-lookup.ts";
import type { LiveObjects } from "../../tokens/live-objects.ts";
import type { VerifyingKeys } from "../../tokens/signed-tokens.ts";
import { runsController } from "../config/controllers.ts";
import { apiAudiencesOf } from "../config/options.ts";
import type { ServerDeps } from "./server-deps.ts";

interface Parts {
  readonly controllers: Controllers;
  readonly self: LocalClient;
  readonly revoked: RevokedUsers;
}

const CONTROLLER_MANAGER = { username: "system:kube-controller-manager", groups: [AUTHENTICATED] };

/** Adds the controllers, and returns a function that builds the authenticator. */
export function setUpLegacyTokens(deps: ServerDeps, parts: Parts): (live: LiveObjects) => TokenAuthenticator {
  const { options, store, clock, log } = deps;
  const { signer, keys } = selectLegacyKeys(deps);
  addSecretControllers(deps, parts, new TokenIssuer({ keys: signer, issuer: LEGACY_ISSUER, clock }));
  const tracking = parts.controllers.contextWith(parts.self, "legacy-token-tracking");
  trackingSince(tracking, options.serviceAccountLookup);
  const common = { keys, apiAudiences: apiAudiencesOf(options), clock, noteUse: lastUseTracking(tracking) };
  if (!options.serviceAccountLookup)
    log.warn("--service-account-lookup is off: a legacy token stays valid after its Secret or account is deleted");
  return (live) => {
    const lookup = options.serviceAccountLookup ? new LegacyLookup(store, live) : "unsafe-no-lookup";
    return legacyTokenAuthenticator({ ...common, lookup, use: new TokenUse(deps.metrics, clock) });
  };
}

function addSecretControllers(
  { options, keys, store }: ServerDeps,
  { controllers, revoked }: Parts,
  issuer: TokenIssuer,
): void {
  const index = new TokenSecretIndex(store);
  const contents = { issuer, ca: keys, revoked };
  const manager = controllers.contextAs(CONTROLLER_MANAGER, "serviceaccount-token");
  if (runsController(options, "serviceaccount-token-controller")) {
    tokenSecretController(manager, index, contents);
    if (options.featureGates.LegacyServiceAccountTokenNoAutoGeneration === false) tokenGenerator(manager, contents);
  }
  if (!options.serviceAccountLookup || !runsController(options, "legacy-serviceaccount-token-cleaner-controller"))
    return;
  const cleaner = controllers.contextFor("legacy-service-account-token-cleaner");
  legacyTokenCleaner(cleaner, index, options.legacyServiceAccountTokenCleanUpPeriod);
}

/**
 * The key of --service-account-private-key-file verifies legacy tokens only, and only without
 * --service-account-key-file.
 */
function selectLegacyKeys({ options, keys, log }: ServerDeps): { signer: Signer; keys: VerifyingKeys } {
  const { tokenKeys, tokenSigner, legacyKey: own } = keys;
  if (!own) return { signer: tokenSigner, keys: tokenKeys };
  if (options.serviceAccountKeyFile.length > 0) {
    if (!tokenKeys.holds(own.signingKey.id))
      log.warn(
        "no --service-account-key-file holds the key of --service-account-private-key-file: its tokens are refused",
      );
    return { signer: own, keys: tokenKeys };
  }
  const either: VerifyingKeys = {
    holds: (keyId) => own.holds(keyId) || tokenKeys.holds(keyId),
    signerOf: (jwt) => own.signerOf(jwt) ?? tokenKeys.signerOf(jwt),
  };
  return { signer: own, keys: either };
}
