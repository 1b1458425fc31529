// Checks service account tokens against the issuer's keys. Importing this file loads jose.
import { createLocalJWKSet, errors, type JSONWebKeySet, type JWTPayload, type JWTVerifyGetKey, jwtVerify } from "jose";
import { LoadingCache } from "../../base/cache.ts";
import { MINUTE, SECOND } from "../../base/clock.ts";
import {
  AUTHENTICATED,
  CREDENTIAL_ID,
  parseServiceAccountUsername,
  serviceAccountGroups,
  type UserInfo,
} from "../../model/users.ts";
import { objectAt } from "../untrusted-json.ts";
import { Refusal } from "./access.ts";
import type { LocalVerification } from "./options.ts";
import { type GuardContext, RemoteApi } from "./remote.ts";
import type { Authenticate } from "./reviews.ts";

/** Those that Kubernetes signs with. With a symmetric one, a public key could serve as the secret. */
const ALGORITHMS = ["RS256", "ES256", "ES384", "ES512"];
const KEYS_TTL_MS = 5 * MINUTE;
/** Anyone can name an unknown key, so such a token causes a fetch at most this often. */
const MIN_REFETCH_INTERVAL_MS = 10 * SECOND;
/** It applies only to a token's start, since the issuer's clock may be ahead. */
const SKEW_SECONDS = 60;

export function localTokens(context: GuardContext, local: LocalVerification): Authenticate {
  const keys = issuerKeys(context, local);
  const pinned = { issuer: local.issuer, audience: [...context.audiences], algorithms: ALGORITHMS };
  return async (token) => {
    try {
      const currentDate = new Date(context.clock.now());
      const { payload } = await jwtVerify(token, keys, { ...pinned, currentDate, clockTolerance: SKEW_SECONDS });
      return context.clock.now() < (payload.exp ?? 0) * SECOND ? mapClaimsToUser(payload) : undefined;
    } catch (thrown) {
      if (thrown instanceof Refusal) throw thrown;
      return undefined;
    }
  };
}

function issuerKeys(context: GuardContext, { jwksUri, ca }: LocalVerification): JWTVerifyGetKey {
  const { clock } = context;
  const endpoint = jwksUri === undefined ? context.endpoint : { server: jwksUri, ca };
  const path = jwksUri === undefined ? "/openid/v1/jwks" : undefined;
  const remote = new RemoteApi({ ...context, endpoint }, "reading the issuer's keys", `get on ${path ?? "jwksUri"}`);
  const recent = new LoadingCache<JWTVerifyGetKey>({ clock, maxEntries: 1, ttlOf: () => MIN_REFETCH_INTERVAL_MS });
  let cached: { keys: JWTVerifyGetKey; expires: number } | undefined;
  const fetchKeys = (): Promise<JWTVerifyGetKey> =>
    remote.ask({ method: "GET", path, accept: "application/jwk-set+json, application/json" }, (answer) => {
      cached = { keys: createLocalJWKSet(answer as JSONWebKeySet), expires: clock.now() + KEYS_TTL_MS };
      return cached.keys;
    });
  return async (header, token) => {
    try {
      if (cached && clock.now() < cached.expires) return await cached.keys(header, token);
    } catch (thrown) {
      if (!(thrown instanceof errors.JWKSNoMatchingKey)) throw thrown;
    }
    return (await recent.get("keys", fetchKeys))(header, token);
  };
}

/** The user that a TokenReview would give. */
function mapClaimsToUser(claims: JWTPayload): UserInfo | undefined {
  const { sub: username, jti } = claims;
  const { namespace, serviceaccount, pod, node } = objectAt(claims["kubernetes.io"]);
  const { name, uid } = objectAt(serviceaccount);
  if (typeof username !== "string" || typeof uid !== "string") return undefined;
  const serviceAccount = parseServiceAccountUsername(username);
  if (!serviceAccount || serviceAccount.namespace !== namespace || serviceAccount.name !== name) return undefined;
  const extras = Object.entries({
    [CREDENTIAL_ID]: jti && `JTI=${jti}`,
    "authentication.kubernetes.io/node-name": objectAt(node).name,
    "authentication.kubernetes.io/node-uid": objectAt(node).uid,
    "authentication.kubernetes.io/pod-name": objectAt(pod).name,
    "authentication.kubernetes.io/pod-uid": objectAt(pod).uid,
  }).flatMap(([key, value]) => (typeof value === "string" && value !== "" ? [[key, [value]]] : []));
  const groups = [...serviceAccountGroups(serviceAccount.namespace), AUTHENTICATED];
  return { username, uid, groups, ...(extras.length > 0 && { extra: Object.fromEntries(extras) }) };
}
