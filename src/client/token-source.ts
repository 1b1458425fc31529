// Where a ServiceAccount's next token comes from: a TokenRequest, or its token Secret on a cluster without that API.
import { sleep } from "../base/async.ts";
import { type Clock, SECOND } from "../base/clock.ts";
import type { JsonObject } from "../base/json.ts";
import { serviceAccountUsername } from "../model/users.ts";
import { ExchangeError } from "../outbound/endpoint.ts";
import { KubevouchError } from "./error.ts";
import type { IssuedToken } from "./rotating-token.ts";
import type { ServiceAccountApi } from "./service-account-api.ts";
import { objectAt, objectsIn, unverifiedClaims } from "./untrusted-json.ts";

/** A client moves up to TokenRequest when its cluster gains that API, and never back down. */
export function createTokenSource(api: ServiceAccountApi): () => Promise<IssuedToken> {
  let hasTokenRequest = false;
  return async () => {
    if (!hasTokenRequest && (await api.lacksTokenRequest())) return fallBackToSecret(api);
    const issued = parseTokenRequest(await api.requestToken(), api.clock.now());
    hasTokenRequest = true;
    return issued;
  };
}

async function fallBackToSecret(api: ServiceAccountApi): Promise<IssuedToken> {
  const unsupported = (why: string): Error =>
    new KubevouchError("token-request-unsupported", `the cluster has no TokenRequest API, and ${why}`);
  if (!api.settings.allowSecretToken) throw unsupported("allowSecretToken is false");
  // A Secret's token is valid at the API server, so the intended audience could replay it there.
  if (api.settings.audiences.length > 0) throw unsupported("a Secret's token cannot be limited to audiences");
  return { token: await waitForSecretToken(api), lifetime: Number.POSITIVE_INFINITY };
}

function parseTokenRequest(answer: JsonObject, now: number): IssuedToken {
  const { token, expirationTimestamp } = objectAt(answer.status);
  const expires = typeof expirationTimestamp === "string" ? Date.parse(expirationTimestamp) : Number.NaN;
  if (typeof token !== "string" || !/^[!-~]+$/.test(token) || Number.isNaN(expires))
    throw new ExchangeError("the server's answer lacks a token or its expiry");
  // `iat` and the expiry are both by the server's clock. The local clock is used only for a token without `iat`.
  const { iat } = unverifiedClaims(token);
  return { token, lifetime: expires - (typeof iat === "number" ? iat * SECOND : now) };
}

/** The token controller creates the Secret a moment after the ServiceAccount. */
const SECRET_POLL_DELAYS_MS = [0.1, 0.2, 0.4, 0.8, 1.5, 3, 4].map((seconds) => seconds * SECOND);

async function waitForSecretToken(api: ServiceAccountApi): Promise<string> {
  let token = await findListedToken(api);
  for (const milliseconds of SECRET_POLL_DELAYS_MS) {
    if (token !== undefined) break;
    await sleepKeepingAlive(api.clock, milliseconds);
    token = await findListedToken(api);
  }
  if (token !== undefined) return token;
  throw new KubevouchError(
    "secret-token-missing",
    "the cluster has no TokenRequest API, and the account lists no Secret with its token: is the token controller running?",
  );
}

async function findListedToken(api: ServiceAccountApi): Promise<string | undefined> {
  const serviceAccount = await api.serviceAccount();
  const { uid } = objectAt(serviceAccount.metadata);
  if (typeof uid !== "string") return undefined;
  for (const { name } of objectsIn(serviceAccount.secrets)) {
    const secret = typeof name === "string" ? await api.secret(name) : undefined;
    const token = secret && extractToken(secret, { ...api.settings, uid });
    if (token !== undefined) return token;
  }
  return undefined;
}

/** A ServiceAccount can list any Secret, and annotations can be forged, so the token itself must name it too. */
function extractToken(
  secret: JsonObject,
  serviceAccount: { namespace: string; name: string; uid: string },
): string | undefined {
  const { annotations, deletionTimestamp } = objectAt(secret.metadata);
  const encoded = objectAt(secret.data).token;
  if (secret.type !== "kubernetes.io/service-account-token" || deletionTimestamp || typeof encoded !== "string")
    return undefined;
  const token = Buffer.from(encoded, "base64").toString();
  const claims = unverifiedClaims(token);
  const belongs =
    objectAt(annotations)["kubernetes.io/service-account.name"] === serviceAccount.name &&
    objectAt(annotations)["kubernetes.io/service-account.uid"] === serviceAccount.uid &&
    claims.sub === serviceAccountUsername(serviceAccount.namespace, serviceAccount.name) &&
    claims["kubernetes.io/serviceaccount/service-account.uid"] === serviceAccount.uid;
  return belongs ? token : undefined;
}

/** The clock's timers let the process end, which it must not do while a caller waits. */
async function sleepKeepingAlive(clock: Clock, milliseconds: number): Promise<void> {
  const keepAlive = setInterval(() => {}, milliseconds);
  await sleep(clock, milliseconds);
  clearInterval(keepAlive);
}
