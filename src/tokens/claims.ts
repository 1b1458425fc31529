// The claims of a service account token, with their types checked. A null claim is an absent one.
// Upstream: k8s.io/kubernetes/pkg/serviceaccount/claims.go.
import { SECOND } from "../base/clock.ts";
import type { JsonObject } from "../base/json.ts";
import { isJsonObject } from "../base/json.ts";
import { serviceAccountUsername } from "../model/users.ts";
import { type Issuance, TAG_LENGTH } from "../pki/issuance.ts";

/** An absent field is "", which matches no object. */
export interface Reference {
  readonly name: string;
  readonly uid: string;
}

/** The `aud`, `exp`, `nbf` and `iat` claims. Times are in milliseconds since the Unix epoch. */
export interface RegisteredClaims {
  readonly audiences: ReadonlySet<string>;
  readonly expires: number | undefined;
  readonly notBefore: number | undefined;
  readonly issued: number | undefined;
}

export interface Claims extends RegisteredClaims, Pick<Issuance, "after" | "obtainedBy"> {
  /** The credential id, `JTI=…`. */
  readonly id: string | undefined;
  readonly warnAfter: number | undefined;
  readonly namespace: string;
  readonly account: Reference;
  readonly pod: Reference | undefined;
  readonly secret: Reference | undefined;
  readonly node: Reference | undefined;
}

export interface LegacyClaims extends RegisteredClaims, Pick<Issuance, "after"> {
  readonly namespace: string;
  readonly account: Reference;
  readonly secretName: string;
}

/** Names the first claim that has the wrong type, or that is required and absent. */
export interface Malformed {
  readonly malformed: string;
}

export const LEGACY_ISSUER = "kubernetes/serviceaccount";
/** The claims that hold a token's issuance. The first tag of `obtainedBy` is not in its claim, but ends the `jti`. */
export const AFTER_CLAIM = "kubevouch.io/after";
export const OBTAINED_BY_CLAIM = "kubevouch.io/obtained-by";

/** The full name of one of a legacy token's own claims. */
export function legacyClaim(suffix: string): string {
  return `kubernetes.io/serviceaccount/${suffix}`;
}

export function tokenId(jti: string): string {
  return `JTI=${jti}`;
}

export function parseClaims(payload: JsonObject): Claims | Malformed {
  return orMalformed(readClaims, payload);
}

export function parseLegacyClaims(payload: JsonObject): LegacyClaims | Malformed {
  return orMalformed(readLegacyClaims, payload);
}

function orMalformed<C>(read: (payload: JsonObject) => C, payload: JsonObject): C | Malformed {
  try {
    return read(payload);
  } catch (thrown) {
    if (thrown instanceof MalformedClaimError) return { malformed: thrown.message };
    throw thrown;
  }
}

class MalformedClaimError extends Error {}

function readClaims(payload: JsonObject): Claims {
  const kubernetes = readClaim(payload, "kubernetes.io", isJsonObject) ?? {};
  const jti = readClaim(payload, "jti", isString);
  return {
    id: jti ? tokenId(jti) : undefined,
    ...readRegisteredClaims(payload),
    after: readClaim(payload, AFTER_CLAIM, isStrings),
    obtainedBy: (jti ? [jti.slice(-TAG_LENGTH)] : []).concat(readClaim(payload, OBTAINED_BY_CLAIM, isStrings) ?? []),
    warnAfter: readTime(kubernetes, "warnafter"),
    namespace: readClaim(kubernetes, "namespace", isString) ?? "",
    account: readReference(kubernetes, "serviceaccount") ?? { name: "", uid: "" },
    pod: readReference(kubernetes, "pod"),
    secret: readReference(kubernetes, "secret"),
    node: readReference(kubernetes, "node"),
  };
}

function readLegacyClaims(payload: JsonObject): LegacyClaims {
  const required = (suffix: string): string => {
    const name = legacyClaim(suffix);
    const value = readClaim(payload, name, isString);
    if (!value) throw new MalformedClaimError(name);
    return value;
  };
  const namespace = required("namespace");
  const account = { name: required("service-account.name"), uid: required("service-account.uid") };
  if (payload.sub !== serviceAccountUsername(namespace, account.name)) throw new MalformedClaimError("sub");
  const after = readClaim(payload, AFTER_CLAIM, isStrings);
  return { ...readRegisteredClaims(payload), after, namespace, account, secretName: required("secret.name") };
}

function readRegisteredClaims(payload: JsonObject): RegisteredClaims {
  return {
    audiences: new Set([readClaim(payload, "aud", isAudience) ?? []].flat()),
    expires: readTime(payload, "exp"),
    notBefore: readTime(payload, "nbf"),
    issued: readTime(payload, "iat"),
  };
}

function readClaim<T>(object: JsonObject, name: string, hasType: (value: unknown) => value is T): T | undefined {
  const value = object[name];
  if (value === undefined || value === null) return undefined;
  if (!hasType(value)) throw new MalformedClaimError(name);
  return value;
}

function readTime(object: JsonObject, name: string): number | undefined {
  const seconds = readClaim(object, name, (value): value is number => Number.isFinite(value));
  return seconds === undefined ? undefined : Math.trunc(seconds) * SECOND;
}

function readReference(object: JsonObject, name: string): Reference | undefined {
  const found = readClaim(object, name, isJsonObject);
  return found && { name: readClaim(found, "name", isString) ?? "", uid: readClaim(found, "uid", isString) ?? "" };
}

function isString(value: unknown): value is string {
  return typeof value === "string";
}

function isAudience(value: unknown): value is string | string[] {
  return isString(value) || isStrings(value);
}

function isStrings(value: unknown): value is string[] {
  return Array.isArray(value) && value.every(isString);
}
