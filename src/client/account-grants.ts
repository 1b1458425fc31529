// Where an account's next token comes from.
import { SECOND } from "../base/clock.ts";
import type { JsonObject } from "../base/json.ts";
import { ExchangeError } from "../outbound/exchange-error.ts";
import type { AccountApi } from "./account-api.ts";
import { unverifiedClaims } from "./claims.ts";
import { KubevouchError } from "./error.ts";
import { objectAt } from "./lenient-json.ts";
import type { Grant } from "./rotating-token.ts";
import { secretToken } from "./secret-token.ts";

/** A client moves up to TokenRequest when its cluster gains that API, and never back down. */
export function grantsOf(api: AccountApi): () => Promise<Grant> {
  let hasTokenRequest = false;
  return async () => {
    if (!hasTokenRequest && (await api.lacksTokenRequest())) return fallBack(api);
    const grant = grantOf(await api.requestToken(), api.clock.now());
    hasTokenRequest = true;
    return grant;
  };
}

async function fallBack(api: AccountApi): Promise<Grant> {
  const unsupported = (why: string): Error =>
    new KubevouchError("token-request-unsupported", `the cluster has no TokenRequest API, and ${why}`);
  if (!api.settings.allowSecretToken) throw unsupported("allowSecretToken is false");
  // Whoever was meant as the audience could use such a token at the API server.
  if (api.settings.audiences.length > 0) throw unsupported("a Secret's token cannot be limited to audiences");
  return { token: await secretToken(api), lifetime: Number.POSITIVE_INFINITY };
}

function grantOf(answer: JsonObject, now: number): Grant {
  const { token, expirationTimestamp } = objectAt(answer.status);
  const expires = typeof expirationTimestamp === "string" ? Date.parse(expirationTimestamp) : Number.NaN;
  if (typeof token !== "string" || !/^[!-~]+$/.test(token) || Number.isNaN(expires))
    throw new ExchangeError("the server's answer lacks a token or its expiry");
  // Both ends of the lifetime are by the server's clock. Ours serves only for a token that does not say its start.
  const { iat } = unverifiedClaims(token);
  return { token, lifetime: expires - (typeof iat === "number" ? iat * SECOND : now) };
}
