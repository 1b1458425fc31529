// Keeps tokens out of the log, whatever the policy asks for.

import type { JsonObject } from "../base/json.ts";
import { isJsonObject } from "../base/json.ts";
import type { Attributes } from "../model/attributes.ts";
import { LAST_APPLIED } from "../registry/verbs/apply-last-applied.ts";
import {
  COPY_WITH_TOKEN,
  JWT_IN_BASE64,
  MIN_TOKEN_LENGTH,
  REDACTED,
  TOKEN_FIELD,
  tokenMatcher,
} from "../tokens/quoted-tokens.ts";

/** It starts at a literal dot, so that no input makes it backtrack for long. */
const JWT_SIGNATURE = /(\.eyJ[\w-]{10,}\.)[\w-]{40,}/g;
const ENCODED_JWT = new RegExp(`${JWT_IN_BASE64}[A-Za-z0-9+/]{60,}=*`, "g");
const BOOTSTRAP_SECRET = /(?<![\w.-])([a-z0-9]{6}\.)[a-z0-9]{16}(?![\w/-]|\.\w)/g;

/** Every Secret counts, because a patch does not show the type. A POST to a non-resource path is a review. */
export function carriesTokens(attributes: Attributes): boolean {
  if (attributes.path !== undefined) return attributes.verb === "post";
  if (attributes.group === "authentication.k8s.io") return attributes.resource === "tokenreviews";
  return attributes.group === "" && (attributes.resource === "secrets" || attributes.subresource === "token");
}

/** Redacts an object, list or patch in place, and returns the removed values. `sent` are those of the request. */
export function redactTokens(body: unknown, sent: readonly string[]): string[] {
  const taken: string[] = [];
  const quotesSent = tokenMatcher(sent.slice(0, 1));
  const redact = (parent: JsonObject, key: string): void => {
    const value = parent[key];
    if (typeof value === "string" && value.length >= MIN_TOKEN_LENGTH) taken.push(value);
    if (value !== null && value !== undefined && value !== "") parent[key] = REDACTED;
  };
  // A JSON patch can put a value anywhere, and then move it to where a token belongs.
  if (Array.isArray(body)) for (const operation of body.filter(isJsonObject)) redact(operation, "value");
  eachField(body, (parent, key, value) => {
    const text = typeof value === "string" ? value : "";
    const isCopy = key === LAST_APPLIED || COPY_WITH_TOKEN.test(text) || text.startsWith(JWT_IN_BASE64);
    // A review's error can be a webhook's own words.
    if (isCopy || TOKEN_FIELD.test(key) || (key === "error" && quotesSent(text))) redact(parent, key);
  });
  return taken;
}

/**
 * Redacts, within an annotation or a message of any request, the caller's own token and what has the form of a
 * bootstrap token or of a JWT in base64. The rest of the text stays.
 */
export function withoutTokens(text: string, bearerToken: string | undefined): string {
  const known = bearerToken && bearerToken.length >= MIN_TOKEN_LENGTH ? [bearerToken, base64(bearerToken)] : [];
  return known
    .reduce((rest, form) => rest.replaceAll(form, REDACTED), text)
    .replace(BOOTSTRAP_SECRET, `$1${REDACTED}`)
    .replace(ENCODED_JWT, (found) => (Buffer.from(found, "base64").includes(".eyJ") ? REDACTED : found));
}

/** Redacts JWTs anywhere in a line. Only the signature goes, so that a name cannot hide by looking like a JWT. */
export function withoutSignatures(line: string): string {
  return line.replace(JWT_SIGNATURE, `$1${REDACTED}`);
}

function base64(text: string): string {
  return Buffer.from(text).toString("base64");
}

function eachField(root: unknown, visit: (parent: JsonObject, key: string, value: unknown) => void): void {
  const pending = [root];
  while (pending.length > 0) {
    const parent = pending.pop();
    if (typeof parent !== "object" || parent === null) continue;
    for (const [key, value] of Object.entries(parent)) {
      visit(parent as JsonObject, key, value);
      pending.push(value);
    }
  }
}
