// Checks the string formats of a schema. As upstream, an unknown format accepts every string.
// Upstream: k8s.io/kube-openapi/pkg/validation/strfmt.

import { isIP, isIPv6 } from "node:net";
import { isBase64, isDate, isUuid } from "../../base/string-formats.ts";

type Format = (text: string) => boolean;

const HOST_LABEL = /^[\p{L}\p{S}0-9](?:[-\p{L}\p{S}0-9]{0,61}[\p{L}\p{S}0-9])?$/u;
/** Upstream allows a name without a dot only one hyphen, as its second character. */
const LONE_HOST_LABEL = /^(?=.{1,63}$)[\p{L}\p{S}0-9]-?[\p{L}\p{S}0-9]*$/u;
const MAX_FORMAT_NAME_LENGTH = 32;
const TIME = /^([01]\d|2[0-3]):[0-5]\d:[0-5]\d(.\d+)?(z|[+-]\d\d:\d\d)$/;
const DURATION_UNIT = /^(ns|us|µs|ms|s|m|h|hr|d|w|wk)$|^(nano|micro|milli|sec|min|hour|day|week)/;
const EMAIL_ADDRESS = /^(?:[^\s"(),:;<>@[\\\]]+|"[^"]*")@[^\s"(),:;<>@\\]+$/;
const CARD_NUMBER =
  /^(4\d{12}(\d{3})?|5[1-5]\d{14}|6(011|5\d\d)\d{12}|3[47]\d{13}|3(0[0-5]|[68]\d)\d{11}|(2131|1800|35\d{3})\d{11})$/;

const FORMATS = new Map<string, Format>([
  ["bsonobjectid", matching(/^[0-9a-f]{24}$/i)],
  ["byte", isBase64],
  ["cidr", isCidr],
  ["creditcard", isCardNumber],
  ["date", isDate],
  ["datetime", isDateTime],
  ["duration", isDuration],
  ["email", isEmail],
  ["hexcolor", matching(/^#?([0-9a-f]{3}){1,2}$/i)],
  ["hostname", isHostname],
  ["ipv4", (text) => text.includes(".") && isIpAddress(text)],
  ["ipv6", (text) => isIPv6(text) && !text.includes("%")],
  ["isbn", (text) => isIsbn10(text) || isIsbn13(text)],
  ["isbn10", isIsbn10],
  ["isbn13", isIsbn13],
  ["mac", isMac],
  ["rgbcolor", matching(/^rgb\((\s*(1?[1-9]?\d|10\d|2[0-4]\d|25[0-5])\s*(,(?!\))|(?=\)))){3}\)$/)],
  ["ssn", matching(/^\d{3}[- ]\d\d[- ]\d{4}$/)],
  ["uri", isUri],
  ["uuid", isUuid],
  ["uuid3", uuid(/^3/)],
  ["uuid4", uuid(/^4...[89ab]/i)],
  ["uuid5", uuid(/^5...[89ab]/i)],
]);

export function matchesFormat(text: string, format: string): boolean {
  return FORMATS.get(format.slice(0, MAX_FORMAT_NAME_LENGTH).replaceAll("-", ""))?.(text) ?? true;
}

function matching(shape: RegExp): Format {
  return (text) => shape.test(text);
}

/** `marks` must match the digits from the thirteenth on, which give the version and the variant. */
function uuid(marks: RegExp): Format {
  return (text) => isUuid(text) && marks.test(text.replaceAll("-", "").slice(12));
}

/** The parts of an IPv4 address may have leading zeros. */
function isIpAddress(text: string): boolean {
  return !text.includes("%") && isIP(text.includes(":") ? text : text.replace(/\b0{1,8}(?=\d)/g, "")) !== 0;
}

function isCidr(text: string): boolean {
  const [, address = "", bits] = /^([^/]+)\/(\d+)$/.exec(text) ?? [];
  return isIpAddress(address) && Number(bits) <= (address.includes(":") ? 128 : 32);
}

function isMac(text: string): boolean {
  if (text.length > 60 || !/^\w\w([:-])\w\w(\1\w\w)+$|^\w{4}(\.\w{4})+$/.test(text)) return false;
  return /^([0-9a-f]{12}|[0-9a-f]{16}|[0-9a-f]{40})$/i.test(text.replace(/[-:.]/g, ""));
}

function isHostname(text: string): boolean {
  if (Buffer.byteLength(text) > 255) return false;
  const labels = text.split(".");
  if (labels.length === 1) return LONE_HOST_LABEL.test(text);
  return labels.every((label) => HOST_LABEL.test(label)) && /^\p{L}{2,}$/u.test(labels.at(-1) ?? "");
}

function isDateTime(text: string): boolean {
  const [date = "", time = ""] = text.toLowerCase().split("t", 2);
  return isDate(date) && TIME.test(time);
}

/** Go's `1h30m`, and also forms such as `3 days`: one number with a known unit is enough. */
function isDuration(text: string): boolean {
  if (/^[-+]?0$/.test(text)) return true;
  for (const [, unit = ""] of text.toLowerCase().matchAll(/\d\.?\s*([a-zµ]+)/g)) {
    if (DURATION_UNIT.test(unit)) return true;
  }
  return false;
}

function isEmail(text: string): boolean {
  const trimmed = text.trim();
  return EMAIL_ADDRESS.test(trimmed.endsWith(">") ? trimmed.slice(trimmed.lastIndexOf("<") + 1, -1) : trimmed);
}

/** An absolute URI or an absolute path. */
function isUri(text: string): boolean {
  const beforeQuery = text.split("?", 1)[0] ?? "";
  if (/\p{Cc}/u.test(text) || /%(?![0-9a-f]{2})/i.test(beforeQuery)) return false;
  const host = /^[^/]+:\/\/(?:[^/]*@)?([^/]*)/.exec(beforeQuery.slice(0, 2048))?.[1] ?? "";
  if (/[ \\^`{|}]/.test(host) || /:\d*[^\d:\]][^:\]]*$/.test(host)) return false;
  return /^(\*$|\/|[a-z][-+.a-z0-9]*:)/i.test(text);
}

function checksum(digits: string, term: (digit: number, index: number) => number): number {
  return [...digits].reduce((sum, digit, index) => sum + term(digit === "X" ? 10 : Number(digit), index), 0);
}

function isIsbn10(text: string): boolean {
  const digits = text.replace(/[\s-]/g, "");
  return /^\d{9}[\dX]$/.test(digits) && checksum(digits, (digit, index) => digit * (index + 1)) % 11 === 0;
}

function isIsbn13(text: string): boolean {
  const digits = text.replace(/[\s-]/g, "");
  return /^\d{13}$/.test(digits) && checksum(digits, (digit, index) => digit * (index % 2 ? 3 : 1)) % 10 === 0;
}

function isCardNumber(text: string): boolean {
  const digits = text.replace(/\D/g, "");
  const luhn = (digit: number, index: number): number =>
    (digits.length - index) % 2 ? digit : digit * 2 - (digit > 4 ? 9 : 0);
  return CARD_NUMBER.test(digits) && checksum(digits, luhn) % 10 === 0;
}
