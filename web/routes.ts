// Every view has a URL, in the hash so that it also works from a file: #/KIND/NAMESPACE/NAME/TAB?QUERY.
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import type { Subject } from "../src/analysis/shared/subjects.ts";
import type { ObjectName } from "../src/authz/evidence.ts";

export const TABS = ["permissions", "reach", "bindings"] as const;
export type Tab = (typeof TABS)[number];
export type Query = Readonly<Record<string, string | undefined>>;

export type Route =
  | { readonly view: "overview" | "can" | "unknown" }
  | { readonly view: "subject"; readonly subject: Subject; readonly tab: Tab }
  | { readonly view: "object"; readonly name: ObjectName };

export const OVERVIEW_HREF = "#/";

export function subjectHref(subject: Subject, tab: Tab = "permissions", query: Query = {}): string {
  const namespace = subject.kind === "ServiceAccount" ? [subject.namespace] : [];
  return pathOf([subject.kind, ...namespace, subject.name, tab]) + queryText(query);
}

/** The link to an object's page. A ServiceAccount or a node leads to its page as a subject. */
export function objectHref(object: ObjectName): string {
  const subject = subjectNamed(object);
  const { kind, namespace, name } = object;
  return subject ? subjectHref(subject) : pathOf(namespace ? [kind, namespace, name] : [kind, name]);
}

/** The form reads `as` (such as `sa/shop/web`), `groups` (one a line), `verb`, `target`, `subresource` and `namespace`. */
export function canHref(query: Query = {}): string {
  return `#/can${queryText(query)}`;
}

export function subjectNamed({ kind, namespace, name }: ObjectName): Subject | undefined {
  if (kind === "ServiceAccount") return { kind, namespace, name };
  return kind === "User" || kind === "Group" || kind === "Node" ? { kind, name } : undefined;
}

/** The part of the URL that chooses the view. */
export function usePath(): string {
  return partsOf(useHash()).path;
}

/**
 * The view's own state. The setter changes the keys that it is given, removes those that are undefined, and adds
 * nothing to the browser's history.
 */
export function useQuery(): readonly [query: Query, change: (changes: Query) => void] {
  const { search } = partsOf(useHash());
  return [useMemo(() => queryOf(search), [search]), changeQuery];
}

export function routeOf(path: string): Route {
  const [kind = "", ...rest] = segmentsOf(path) ?? ["?"];
  if (rest.length === 0) return { view: kind === "" ? "overview" : kind === "can" ? "can" : "unknown" };
  const [namespace = "", name = "", wanted = "permissions", surplus] = kind === "ServiceAccount" ? rest : ["", ...rest];
  const subject = subjectNamed({ kind, namespace, name });
  if (!subject) return objectRoute(kind, rest);
  const tab = TABS.find((each) => each === wanted);
  return tab && !rest.includes("") && name && surplus === undefined
    ? { view: "subject", subject, tab }
    : { view: "unknown" };
}

function objectRoute(kind: string, rest: readonly string[]): Route {
  const [name, namespace = ""] = rest.toReversed();
  return name && rest.length <= 2 ? { view: "object", name: { kind, namespace, name } } : { view: "unknown" };
}

function useHash(): string {
  const [, setSeen] = useState(location.hash);
  useLayoutEffect(() => {
    const follow = (): void => setSeen(location.hash);
    // After Back, popstate comes before the browser restores the scroll position, which needs the view to be there.
    const ended = new AbortController();
    for (const type of ["popstate", "hashchange"]) addEventListener(type, follow, { signal: ended.signal });
    return () => ended.abort();
  }, []);
  return location.hash;
}

function changeQuery(changes: Query): void {
  const { path, search } = partsOf(location.hash);
  history.replaceState(history.state, "", `#/${path}${queryText({ ...queryOf(search), ...changes })}`);
  dispatchEvent(new HashChangeEvent("hashchange"));
}

function partsOf(hash: string): { path: string; search: string } {
  const [, path = "", search = ""] = /^#?\/?([^?]*)\??(.*)$/s.exec(hash) ?? [];
  return { path, search };
}

function segmentsOf(path: string): string[] | undefined {
  try {
    return path.split("/").map(decodeURIComponent);
  } catch {
    return undefined;
  }
}

function pathOf(segments: readonly string[]): string {
  return `#/${segments.map(encoded).join("/")}`;
}

function queryOf(search: string): Query {
  return Object.fromEntries(new URLSearchParams(search));
}

function queryText(query: Query): string {
  const pairs = Object.entries(query).flatMap(([key, value]) =>
    value === undefined ? [] : `${encoded(key)}=${encoded(value).replaceAll("%2F", "/")}`,
  );
  return pairs.length > 0 ? `?${pairs.join("&")}` : "";
}

/** Half a surrogate pair cannot be encoded. Colons and at signs are common in names, and need no escape. */
function encoded(text: string): string {
  return encodeURIComponent(text.replace(/\p{Surrogate}/gu, "\ufffd")).replace(/%3A|%40/g, decodeURIComponent);
}
