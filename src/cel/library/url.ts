// The `url` library, which parses as Go does. JavaScript's URL class would repair and normalize what a policy must see
// as it was written.
// Upstream: k8s.io/apiserver/pkg/cel/library/urls.go.
import { fromHex } from "@exodus/bytes/hex.js";
import { encodeUtf8 } from "../bytes.ts";
import { types } from "../types.ts";
import { BuiltMap } from "../values.ts";
import { type Overload, overload } from "./overload.ts";
import { ParsedType } from "./parsed-type.ts";

const lenientUtf8 = new TextDecoder("utf-8", { ignoreBOM: true });

interface Url {
  readonly text: string;
  readonly scheme: string;
  readonly host: string;
  readonly path: string;
  readonly query: string;
}

const PARTS = /^(?:([a-z][-+.a-z0-9]*):)?(?:\/\/([^/?]*))?([^?]*)(?:\?(.*))?$/is;
const BAD_ESCAPE = /%(?![0-9a-f]{2})/i;
const USER = /^[-\w.:~!$&'()*+,;=%@]*$/;
const HOST = /^[-\w.~!$&'()*+,;=:[\]<>"%\u0080-\uffff]*$/;
const ESCAPED_PATH = /^[-\w.~!$&'()*+,;=:@[\]%/]*$/;

function isAuthority(authority: string): boolean {
  const at = authority.lastIndexOf("@");
  const host = authority.slice(at + 1);
  if (!USER.test(authority.slice(0, at + 1)) || !HOST.test(host) || /%(?!25)[0-7]/.test(host)) return false;
  return host.startsWith("[") ? /^\[[^\]]*:[^\]]*\](:\d*)?$/.test(host.slice(0, 300)) : /^[^:]*$|:\d*$/.test(host);
}

/** An absolute URL or an absolute path, as in a request line: `#` is no delimiter there. */
export function isRequestUri(text: string): boolean {
  const [, scheme, authority, path = ""] = PARTS.exec(text) ?? [];
  if (/[^ -~\u0080-\uffff]/.test(text) || (!scheme && !text.startsWith("/"))) return text === "*";
  if (authority === undefined && !path.startsWith("/")) return true;
  return !BAD_ESCAPE.test((authority ?? "") + path) && (!scheme || isAuthority(authority ?? ""));
}

function parse(text: string): Url | undefined {
  if (!isRequestUri(text)) return undefined;
  const [, scheme = "", authority = "", path = "", query = ""] = PARTS.exec(text.split("#", 1)[0] ?? "") ?? [];
  if (!isAuthority(authority)) return undefined;
  const host = decode(authority.slice(authority.lastIndexOf("@") + 1));
  return { text, scheme: scheme.toLowerCase(), host, path: scheme && !path.startsWith("/") ? "" : path, query };
}

/** Escapes that are not UTF-8 become U+FFFD. */
function decode(text: string): string {
  return text.replace(/(?:%[0-9a-f]{2})+/gi, (run) => lenientUtf8.decode(fromHex(run.replaceAll("%", ""))));
}

function portOf({ host }: Url): string | undefined {
  return /:(\d*)$/.exec(host)?.[1];
}

function escapedPath({ path }: Url): string {
  if (ESCAPED_PATH.test(path)) return path;
  const escaped = (byte: string): string => `%${byte.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`;
  return Array.from(encodeUtf8(decode(path)), (byte) => String.fromCharCode(byte))
    .join("")
    .replace(/[^-\w.~$&+,/:;=@]/g, escaped);
}

function parseQuery({ query }: Url): BuiltMap {
  const validPairs = query.split("&").filter((pair) => !pair.includes(";") && !BAD_ESCAPE.test(pair));
  const [map, lists] = [new BuiltMap(), new Map<string, string[]>()];
  for (const [key, value] of new URLSearchParams(`?${validPairs.join("&")}`)) {
    const values = lists.get(key) ?? [];
    values.push(value);
    lists.set(key, values);
    map.add(key, values);
  }
  return map;
}

const { list, map, string } = types;
const url = new ParsedType<Url>({
  name: "kubernetes.URL",
  expected: "an absolute URL or path",
  parse,
  identity: ({ text }) => text,
});

export const URLS: Overload[] = [
  ...url.constructors("url", "isURL"),
  url.getter("getScheme", string, ({ scheme }) => scheme),
  url.getter("getHost", string, ({ host }) => host),
  url.getter("getHostname", string, ({ host }) => host.replace(/:\d*$/, "").replace(/^\[(.*)\]$/, "$1")),
  url.getter("getPort", string, (each) => portOf(each) ?? ""),
  overload(".getEscapedPath", [url.type], string, ([{ content }], budget) => {
    budget.spend(content.path.length);
    return escapedPath(content);
  }),
  overload(".getQuery", [url.type], map(string, list(string)), ([{ content }], budget) => {
    budget.spend(20 + content.query.length);
    return parseQuery(content);
  }),
];
