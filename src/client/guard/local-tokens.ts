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
import { objectAt } from "../lenient-json.ts";
import type { LocalVerification } from "./options.ts";
import { Refusal } from "./refusal.ts";
import { type GuardContext, Remote } from "./remote.ts";
import type { Authenticate } from "./reviews.ts";

/** Those that Kubernetes signs with. With a symmetric one, a public key could serve as the secret. */
const ALGORITHMS = ["RS256", "ES256", "ES384", "ES512"];
const KEYS_LIFETIME = 5 * MINUTE;
/** Anyone can name an unknown key, so that makes us read the keys again only this often. */
const REREAD_INTERVAL = 10 * SECOND;
/** For a token's start alone, since the issuer's clock may be ahead. */
const SKEW_SECONDS = 60;

export function localTokens(context: GuardContext, local: LocalVerification): Authenticate {
  const keys = issuerKeys(context, local);
  const pinned = { issuer: local.issuer, audience: [...context.audiences], algorithms: ALGORITHMS };
  return async (token) => {
    try {
      const currentDate = new Date(context.clock.now());
      const { payload } = await jwtVerify(token, keys, { ...pinned, currentDate, clockTolerance: SKEW_SECONDS });
      return context.clock.now() < (payload.exp ?? 0) * SECOND ? accountOf(payload) : undefined;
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
  const remote = new Remote({ ...context, endpoint }, "reading the issuer's keys", `get on ${path ?? "jwksUri"}`);
  const recent = new LoadingCache<JWTVerifyGetKey>({ clock, maxEntries: 1, ttlOf: () => REREAD_INTERVAL });
  let held: { keys: JWTVerifyGetKey; until: number } | undefined;
  const read = (): Promise<JWTVerifyGetKey> =>
    remote.ask({ method: "GET", path, accept: "application/jwk-set+json, application/json" }, (answer) => {
      held = { keys: createLocalJWKSet(answer as JSONWebKeySet), until: clock.now() + KEYS_LIFETIME };
      return held.keys;
    });
  return async (header, token) => {
    try {
      if (held && clock.now() < held.until) return await held.keys(header, token);
    } catch (thrown) {
      if (!(thrown instanceof errors.JWKSNoMatchingKey)) throw thrown;
    }
    return (await recent.get("keys", read))(header, token);
  };
}

/** The user that a TokenReview would give. */
function accountOf(claims: JWTPayload): UserInfo | undefined {
  const { sub: username, jti } = claims;
  const { namespace, serviceaccount, pod, node } = objectAt(claims["kubernetes.io"]);
  const { name, uid } = objectAt(serviceaccount);
  if (typeof username !== "string" || typeof uid !== "string") return undefined;
  const account = parseServiceAccountUsername(username);
  if (!account || account.namespace !== namespace || account.name !== name) return undefined;
  const extras = Object.entries({
    [CREDENTIAL_ID]: jti && `JTI=${jti}`,
    "authentication.kubernetes.io/node-name": objectAt(node).name,
    "authentication.kubernetes.io/node-uid": objectAt(node).uid,
    "authentication.kubernetes.io/pod-name": objectAt(pod).name,
    "authentication.kubernetes.io/pod-uid": objectAt(pod).uid,
  }).flatMap(([key, value]) => (typeof value === "string" && value !== "" ? [[key, [value]]] : []));
  const groups = [...serviceAccountGroups(account.namespace), AUTHENTICATED];
  return { username, uid, groups, ...(extras.length > 0 && { extra: Object.fromEntries(extras) }) };
}
