// Shows a token's claims and what they imply. Nothing here verifies the token.
import { DAY, HOUR, MINUTE, SECOND } from "../../../base/clock.ts";
import type { JsonObject } from "../../../base/json.ts";
import { isJsonObject } from "../../../base/json.ts";
import { counted } from "../../../base/phrases.ts";
import {
  type Claims,
  LEGACY_ISSUER,
  type LegacyClaims,
  parseClaims,
  parseLegacyClaims,
} from "../../../tokens/claims.ts";
import type { Jwt } from "../../../tokens/jwt.ts";
import { INVALID_SINCE } from "../../../tokens/legacy-secret.ts";
import { explainRefusal, timeText } from "../../../tokens/refusal.ts";
import { checkTimes } from "../../../tokens/verifier.ts";

type ClaimRow = [name: string, value: string];

const TIME_CLAIMS = new Set(["exp", "nbf", "iat", "auth_time", "kubernetes.io.warnafter"]);
const MAX_CLAIM_DEPTH = 4;
const UNITS = [
  ["day", DAY],
  ["hour", HOUR],
  ["minute", MINUTE],
] as const;

/** The header's algorithm and key, then every claim. Nested names are joined by dots. */
export function claimRows({ algorithm, keyId, payload }: Jwt, now: number): ClaimRow[] {
  const header: ClaimRow[] = [["alg", algorithm]];
  if (keyId) header.push(["kid", keyId]);
  const endless: ClaimRow[] = (payload.exp ?? undefined) === undefined ? [["exp", "none: it never expires"]] : [];
  return [...header, ...flattenClaim(payload, [], now), ...endless];
}

/** The faults that the claims alone reveal. An empty `wanted` stands for the server's own audiences. */
export function visibleFaults(
  { payload, algorithm, signature }: Jwt,
  wanted: readonly string[],
  now: number,
): string[] {
  const claims = parsePayload(payload);
  if ("malformed" in claims) return [explainRefusal({ code: "malformed-claim", claim: claims.malformed })];
  const late = checkTimes(claims, now);
  const audiences = [...claims.audiences];
  const forOthers = wanted.length > 0 && audiences.length > 0 && !wanted.some((each) => claims.audiences.has(each));
  const faults = [
    (algorithm === "none" || signature.length === 0) && "the token is not signed",
    late && explainRefusal(late),
    forOthers && explainRefusal({ code: "wrong-audience", audiences }),
  ];
  return faults.filter((fault) => typeof fault === "string");
}

/** What else a server requires, for a refusal that the claims do not explain. */
export function requirements({ payload }: Jwt, wanted: readonly string[]): string[] {
  const claims = parsePayload(payload);
  if ("malformed" in claims) return [];
  const audiences = JSON.stringify([...claims.audiences]);
  const needs = [
    claims.audiences.size > 0 &&
      wanted.length === 0 &&
      `${audiences} must include the server's own audience; to ask for another, give --audience`,
    claims.audiences.size === 0 && wanted.length > 0 && "without audiences, it is good only for the server's own",
    `the server must trust the issuer ${JSON.stringify(payload.iss ?? "")} and hold the key that signed`,
    ...neededObjects(claims),
  ];
  return needs.filter((need) => need !== false);
}

function parsePayload(payload: JsonObject): ReturnType<typeof parseClaims | typeof parseLegacyClaims> {
  return payload.iss === LEGACY_ISSUER ? parseLegacyClaims(payload) : parseClaims(payload);
}

function neededObjects(claims: Claims | LegacyClaims): string[] {
  const { namespace, account } = claims;
  if (account.name === "") return [];
  const exists = (what: string, uid: string): string => `the ${what} must exist, with the uid ${uid}`;
  const needs = [exists(`ServiceAccount ${namespace}/${account.name}`, account.uid)];
  if ("secretName" in claims)
    return [
      ...needs,
      `the Secret ${namespace}/${claims.secretName} must hold it, and not have the label ${INVALID_SINCE}`,
    ];
  const { pod, secret, node } = claims;
  if (secret) needs.push(exists(`Secret ${namespace}/${secret.name}`, secret.uid));
  if (pod) needs.push(exists(`Pod ${namespace}/${pod.name}`, pod.uid));
  else if (node) needs.push(exists(`Node ${node.name}`, node.uid));
  return needs;
}

function flattenClaim(value: unknown, path: readonly string[], now: number): ClaimRow[] {
  const name = path.join(".");
  if (isJsonObject(value) && path.length < MAX_CLAIM_DEPTH)
    return Object.entries(value).flatMap(([key, member]) => flattenClaim(member, [...path, key], now));
  if (typeof value === "number" && TIME_CLAIMS.has(name)) return [[name, momentText(value * SECOND, now)]];
  return [[name, Array.isArray(value) ? `[${value.map(scalarText).join(", ")}]` : scalarText(value)]];
}

function scalarText(value: unknown): string {
  return typeof value === "object" && value !== null ? "…" : String(value);
}

function momentText(time: number, now: number): string {
  const distance = Math.abs(time - now);
  const [unit, size] = UNITS.find(([, each]) => distance >= 2 * each) ?? ["second", SECOND];
  const span = counted(Math.round(distance / size), unit);
  return `${timeText(time)} (${time > now ? `in ${span}` : `${span} ago`})`;
}
