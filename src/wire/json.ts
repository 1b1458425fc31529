// JSON, at nearly the cost of JSON.parse: a text with no duplicate key has as many members as its value.
// Upstream: k8s.io/apimachinery/pkg/runtime/serializer/json/json.go.

import type { JsonObject } from "../base/json.ts";
import { setOwn } from "../base/json.ts";
import { messageOf } from "../base/usage-error.ts";
import { badRequest } from "../model/status.ts";
import { type Decoded, MAX_DEPTH, noteField, ParseError, type Path } from "./decoded.ts";

const MAX_BODY_DEPTH = 10_000;

const [QUOTE, COMMA, COLON, BACKSLASH] = [0x22, 0x2c, 0x3a, 0x5c];
const [OPEN_LIST, CLOSE_LIST, OPEN_MAP, CLOSE_MAP] = [0x5b, 0x5d, 0x7b, 0x7d];
const SURROGATE_ESCAPE = /\\u[dD]/;
const LONE_SURROGATE_ESCAPE = /\\\\|\\ud[89ab][\da-f]{2}\\ud[c-f][\da-f]{2}|(\\ud[89a-f][\da-f]{2})/gi;

export function parseJson(source: string): Decoded {
  return parseScannedJson(source, scan(source, MAX_DEPTH).members);
}

/** Reads as deep as upstream does, for the sake of fields that the body's schema drops. See `Decoded.isCut`. */
export function parseJsonBody(source: string): Decoded {
  const { members, deepest } = scan(source, MAX_BODY_DEPTH);
  if (deepest <= MAX_DEPTH) return parseScannedJson(source, members);
  const text = withoutLoneSurrogates(source);
  return { ...withDuplicates(truncateDepth(parseOrRefuse(text), 1), text, members), isCut: true };
}

/** For a caller that has bounded the text's depth, and has counted the colons outside its strings. */
export function parseScannedJson(source: string, written: number): Decoded {
  const text = withoutLoneSurrogates(source);
  return withDuplicates(parseOrRefuse(text), text, written);
}

function withDuplicates(value: unknown, text: string, written: number): Decoded {
  return { value, duplicateFields: countMembers(value) === written ? [] : findDuplicateFields(text) };
}

/** Empties the first level that is too deep, in place. */
function truncateDepth(value: unknown, depth: number): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (depth > MAX_DEPTH) return Array.isArray(value) ? [] : {};
  if (Array.isArray(value)) for (const [index, item] of value.entries()) value[index] = truncateDepth(item, depth + 1);
  else for (const key in value) setOwn(value as JsonObject, key, truncateDepth((value as JsonObject)[key], depth + 1));
  return value;
}

/** As in Go. Otherwise two names could differ here and be the same once stored as UTF-8. */
function withoutLoneSurrogates(text: string): string {
  if (!SURROGATE_ESCAPE.test(text)) return text;
  return text.replace(LONE_SURROGATE_ESCAPE, (match, lone) => (lone ? "\\ufffd" : match));
}

function parseOrRefuse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new ParseError("JSON", redactSyntaxMessage(messageOf(error)));
  }
}

/** Some of V8's messages quote the text around the problem, which may hold a token. */
function redactSyntaxMessage(message: string): string {
  if (!message.endsWith("is not valid JSON")) return message;
  return /^Unexpected token '.'/su.exec(message)?.[0] ?? "Unexpected text";
}

/** Bounds the depth before anything is built. */
function scan(text: string, maxDepth: number): { members: number; deepest: number } {
  let members = 0;
  let depth = 0;
  let deepest = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = closingQuote(text, at);
    else if (code === COLON) members++;
    else if (code === CLOSE_MAP || code === CLOSE_LIST) depth--;
    else if ((code === OPEN_MAP || code === OPEN_LIST) && ++depth > deepest && ++deepest > maxDepth)
      throw badRequest(`the JSON is nested more than ${maxDepth} deep at position ${at}`);
  }
  return { members, deepest };
}

export function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text.charCodeAt(at - backslashes - 1) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}

function countMembers(value: unknown): number {
  if (typeof value === "number" && !Number.isFinite(value)) throw badRequest("the JSON holds a number beyond 1e308");
  if (typeof value !== "object" || value === null) return 0;
  let members = 0;
  if (Array.isArray(value)) for (const item of value) members += countMembers(item);
  else for (const key in value) members += 1 + countMembers((value as JsonObject)[key]);
  return members;
}

/** The text is valid JSON. */
function findDuplicateFields(text: string): string[] {
  const duplicates: string[] = [];
  const path: Path = [];
  const seen: Set<string>[] = [];
  let lastString = "";
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) {
      lastString = text.slice(at, closingQuote(text, at) + 1);
      at += lastString.length - 1;
    } else if (code === OPEN_MAP || code === OPEN_LIST) {
      seen[path.length] = new Set();
      path.push(0);
    } else if (code === CLOSE_MAP || code === CLOSE_LIST) {
      path.pop();
    } else if (code === COMMA) {
      const step = path.pop();
      path.push(typeof step === "number" ? step + 1 : 0);
    } else if (code === COLON) {
      const key: string = JSON.parse(lastString);
      path.pop();
      if (seen[path.length]?.has(key)) noteField(duplicates, path, key);
      seen[path.length]?.add(key);
      path.push(key);
    }
  }
  return duplicates;
}
