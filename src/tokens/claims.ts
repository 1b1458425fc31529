// The claims of a service account token, with their types checked. A null claim is an absent one.
import { SECOND } from "../base/clock.ts";
import type { JsonObject } from "../base/json.ts";
import { isJsonObject } from "../base/json.ts";
import { serviceAccountUsername } from "../model/users.ts";

/** An absent field is "", which no object has. */
export interface Reference {
  readonly name: string;
  readonly uid: string;
}

/** For whom and when a token is good. Times are in milliseconds since the Unix epoch. */
export interface Limits {
  readonly audiences: ReadonlySet<string>;
  readonly expires: number | undefined;
  readonly notBefore: number | undefined;
  readonly issued: number | undefined;
}

export interface Claims extends Limits {
  /** The credential id, `JTI=…`. */
  readonly id: string | undefined;
  readonly warnAfter: number | undefined;
  readonly namespace: string;
  readonly account: Reference;
  readonly pod: Reference | undefined;
  readonly secret: Reference | undefined;
  readonly node: Reference | undefined;
}

export interface LegacyClaims extends Limits {
  readonly namespace: string;
  readonly account: Reference;
  readonly secretName: string;
}

/** Names the first claim that has the wrong type, or that is required and absent. */
export interface Malformed {
  readonly malformed: string;
}

export const LEGACY_ISSUER = "kubernetes/serviceaccount";

/** The full name of one of a legacy token's own claims. */
export function legacyClaim(ending: string): string {
  return `kubernetes.io/serviceaccount/${ending}`;
}

export function tokenId(jti: string): string {
  return `JTI=${jti}`;
}

export function parseClaims(payload: JsonObject): Claims | Malformed {
  return orMalformed(claimsOf, payload);
}

export function parseLegacyClaims(payload: JsonObject): LegacyClaims | Malformed {
  return orMalformed(legacyClaimsOf, payload);
}

function orMalformed<C>(read: (payload: JsonObject) => C, payload: JsonObject): C | Malformed {
  try {
    return read(payload);
  } catch (thrown) {
    if (thrown instanceof WrongType) return { malformed: thrown.message };
    throw thrown;
  }
}

class WrongType extends Error {}

function claimsOf(payload: JsonObject): Claims {
  const kubernetes = member(payload, "kubernetes.io", isJsonObject) ?? {};
  const jti = member(payload, "jti", isString);
  return {
    id: jti ? tokenId(jti) : undefined,
    ...limitsOf(payload),
    warnAfter: time(kubernetes, "warnafter"),
    namespace: member(kubernetes, "namespace", isString) ?? "",
    account: reference(kubernetes, "serviceaccount") ?? { name: "", uid: "" },
    pod: reference(kubernetes, "pod"),
    secret: reference(kubernetes, "secret"),
    node: reference(kubernetes, "node"),
  };
}

function legacyClaimsOf(payload: JsonObject): LegacyClaims {
  const required = (ending: string): string => {
    const name = legacyClaim(ending);
    const value = member(payload, name, isString);
    if (!value) throw new WrongType(name);
    return value;
  };
  const namespace = required("namespace");
  const account = { name: required("service-account.name"), uid: required("service-account.uid") };
  if (payload.sub !== serviceAccountUsername(namespace, account.name)) throw new WrongType("sub");
  return { ...limitsOf(payload), namespace, account, secretName: required("secret.name") };
}

function limitsOf(payload: JsonObject): Limits {
  return {
    audiences: new Set([member(payload, "aud", isAudience) ?? []].flat()),
    expires: time(payload, "exp"),
    notBefore: time(payload, "nbf"),
    issued: time(payload, "iat"),
  };
}

function member<T>(object: JsonObject, name: string, hasType: (value: unknown) => value is T): T | undefined {
  const value = object[name];
  if (value === undefined || value === null) return undefined;
  if (!hasType(value)) throw new WrongType(name);
  return value;
}

function time(object: JsonObject, name: string): number | undefined {
  const seconds = member(object, name, (value): value is number => Number.isFinite(value));
  return seconds === undefined ? undefined : Math.trunc(seconds) * SECOND;
}

function reference(object: JsonObject, name: string): Reference | undefined {
  const found = member(object, name, isJsonObject);
  return found && { name: member(found, "name", isString) ?? "", uid: member(found, "uid", isString) ?? "" };
}

function isString(value: unknown): value is string {
  return typeof value === "string";
}

function isAudience(value: unknown): value is string | string[] {
  return isString(value) || (Array.isArray(value) && value.every(isString));
}
