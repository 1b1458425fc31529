// The two requests by which an issuer's keys are found. Both go over https only, and carry no credentials.
import { createPublicKey, type JsonWebKey } from "node:crypto";
import type { Clock } from "../../base/clock.ts";
import type { JsonObject } from "../../base/json.ts";
import { isJsonObject } from "../../base/json.ts";
import { requestJson } from "../../outbound/request.ts";
import { algorithmOf, type VerifyingKey } from "../../tokens/key-ring.ts";
import type { IssuerLocation } from "./issuer.ts";

const MAX_ANSWER_BYTES = 2 ** 20;
// A token without a `kid` is tried against every key.
const MAX_KEYS = 256;

export async function fetchKeysUrl({ url, discoveryUrl, ca }: IssuerLocation, clock: Clock): Promise<string> {
  const documentUrl = discoveryUrl ?? `${url.replace(/\/$/, "")}/.well-known/openid-configuration`;
  const { issuer, jwks_uri: keysUrl } = await fetchObject(documentUrl, ca, clock);
  if (issuer !== url) throw new Error(`the document at ${documentUrl} does not name exactly this issuer`);
  if (typeof keysUrl !== "string" || !URL.canParse(keysUrl) || new URL(keysUrl).protocol !== "https:")
    throw new Error(`the jwks_uri in the document at ${documentUrl} is not an https:// URL`);
  return keysUrl;
}

/** Keys that are damaged, of another kind or meant for encryption are left out. */
export async function fetchKeys(keysUrl: string, ca: string | undefined, clock: Clock): Promise<VerifyingKey[]> {
  const { keys } = await fetchObject(keysUrl, ca, clock);
  if (!Array.isArray(keys) || keys.length > MAX_KEYS)
    throw new Error(`the answer at the jwks_uri is not a set of at most ${MAX_KEYS} keys`);
  return keys.filter(isJsonObject).flatMap((jwk) => (jwk.use === "enc" ? [] : (parseJwk(jwk) ?? [])));
}

function parseJwk(jwk: JsonObject): VerifyingKey | undefined {
  try {
    const publicKey = createPublicKey({ key: jwk as JsonWebKey, format: "jwk" });
    const algorithm = algorithmOf(publicKey);
    return algorithm ? { id: typeof jwk.kid === "string" ? jwk.kid : "", algorithm, publicKey } : undefined;
  } catch {
    return undefined;
  }
}

async function fetchObject(server: string, ca: string | undefined, clock: Clock): Promise<JsonObject> {
  const accept = "application/json, application/jwk-set+json, */*";
  const answer = await requestJson({ server, ca }, { method: "GET", accept, maxAnswerBytes: MAX_ANSWER_BYTES, clock });
  return isJsonObject(answer) ? answer : {};
}
