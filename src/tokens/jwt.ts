// The compact form of a JSON Web Token.

import type { JsonObject } from "../base/json.ts";
import { isJsonObject, tryParseJson } from "../base/json.ts";

/** Nothing in it is verified. */
export interface Jwt {
  readonly algorithm: string;
  /** "" if the header names no key. */
  readonly keyId: string;
  /** Whether the header demands an extension, of which none is supported. */
  readonly critical: boolean;
  readonly payload: JsonObject;
  /** The text that the signature covers. */
  readonly signed: string;
  readonly signature: Buffer;
}

const COMPACT = /^([\w-]+)\.([\w-]+)\.([\w-]*)$/;

export function parseJwt(token: string): Jwt | undefined {
  const [, head, body, signature] = COMPACT.exec(token) ?? [];
  if (head === undefined || body === undefined || signature === undefined) return undefined;
  const header = decodeSegment(head);
  const payload = header && decodeSegment(body);
  const keyId = header?.kid ?? "";
  if (!payload || typeof header.alg !== "string" || typeof keyId !== "string") return undefined;
  return {
    algorithm: header.alg,
    keyId,
    critical: header.crit !== undefined,
    payload,
    signed: `${head}.${body}`,
    signature: Buffer.from(signature, "base64url"),
  };
}

/** The text with a mark in place of each JWT in it. */
export function withoutJwts(text: string): string {
  return text.replace(/[\w.-]+/g, (word) => (parseJwt(word) ? "[a token]" : word));
}

export function holdsJwt(text: string): boolean {
  return withoutJwts(text) !== text;
}

export function encodeSegment(value: object): string {
  return Buffer.from(JSON.stringify(value)).toString("base64url");
}

/**
 * Encodes the same JSON value as `encodeSegment`, in a text that has not been seen before. A legacy token's claims are
 * fixed and an RSA signature is deterministic, so 64 random bits go into white space, which RFC 7519 allows.
 */
export function encodeUniqueSegment(value: object): string {
  const space = Array.from(crypto.getRandomValues(new Uint8Array(64)), (byte) => (byte & 1 ? " " : "\t")).join("");
  return Buffer.from(`${JSON.stringify(value).slice(0, -1)}${space}}`).toString("base64url");
}

function decodeSegment(segment: string): JsonObject | undefined {
  const value = tryParseJson(Buffer.from(segment, "base64url").toString());
  return isJsonObject(value) ? value : undefined;
}
