// Keeps tokens out of the log, whatever the policy asks for.

import type { JsonObject } from "../base/json.ts";
import { isJsonObject } from "../base/json.ts";
import type { Attributes } from "../model/attributes.ts";
import { LAST_APPLIED } from "../registry/apply-last-applied.ts";

export const REDACTED = "[redacted]";

const TOKEN_FIELD = /^token(-secret)?$/i;
/** kubectl and other tools keep a copy of the applied object in an annotation. */
const COPY_WITH_TOKEN = /"token(-secret)?"\s*:/i;
/** It starts at a dot, so that no text makes it slow. */
const JWT_SIGNATURE = /(\.eyJ[\w-]{10,}\.)[\w-]{40,}/g;
const JWT_IN_BASE64 = "ZXlK";
const SHORTEST_TOKEN = 6;

/** Every Secret counts, because a patch does not show the type. What is posted to a path is a review. */
export function carriesTokens(action: Attributes): boolean {
  if (action.path !== undefined) return action.verb === "post";
  if (action.group === "authentication.k8s.io") return action.resource === "tokenreviews";
  return action.group === "" && (action.resource === "secrets" || action.subresource === "token");
}

/** Changes a body in any of its forms, and returns the texts that it took out. `sent` are those of the request. */
export function redactTokens(body: unknown, sent: readonly string[]): string[] {
  const taken: string[] = [];
  const redact = (holder: JsonObject, key: string): void => {
    const value = holder[key];
    if (typeof value === "string" && value.length >= SHORTEST_TOKEN) taken.push(value);
    if (value !== null && value !== undefined && value !== "") holder[key] = REDACTED;
  };
  // A JSON patch can put a value anywhere, and then move it to where a token belongs.
  if (Array.isArray(body)) for (const operation of body.filter(isJsonObject)) redact(operation, "value");
  eachField(body, (holder, key, value) => {
    const text = typeof value === "string" ? value : "";
    const isCopy = key === LAST_APPLIED || COPY_WITH_TOKEN.test(text) || text.startsWith(JWT_IN_BASE64);
    // A review's error can be a webhook's own words.
    if (isCopy || TOKEN_FIELD.test(key) || (key === "error" && quotesToken(text, sent.slice(0, 1))))
      redact(holder, key);
  });
  return taken;
}

/** Whether somebody else's text, such as a webhook's, holds one of the tokens, as sent or decoded. */
export function quotesToken(text: string, tokens: readonly string[]): boolean {
  const forms = (token: string): string[] => [token, Buffer.from(token, "base64").toString(), base64(token)];
  return COPY_WITH_TOKEN.test(text) || tokens.flatMap(forms).some((form) => form !== "" && text.includes(form));
}

/** For a token in a place where none belongs. Only the signature goes, so that a name cannot hide by looking like one. */
export function withoutSignatures(line: string): string {
  return line.replace(JWT_SIGNATURE, `$1${REDACTED}`);
}

function base64(text: string): string {
  return Buffer.from(text).toString("base64");
}

function eachField(root: unknown, visit: (holder: JsonObject, key: string, value: unknown) => void): void {
  const pending = [root];
  while (pending.length > 0) {
    const holder = pending.pop();
    if (typeof holder !== "object" || holder === null) continue;
    for (const [key, value] of Object.entries(holder)) {
      visit(holder as JsonObject, key, value);
      pending.push(value);
    }
  }
}
