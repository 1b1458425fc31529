// Parses a method and a URL into attributes. Authorization and routing share the result, so they cannot disagree.
// Upstream: k8s.io/apiserver/pkg/endpoints/request/requestinfo.go.
import type { Attributes, ResourceAttributes } from "./attributes.ts";
import { pathSegment } from "./names.ts";
import { parseFieldSelector, parseLabelSelector } from "./selector-syntax.ts";
import { isInteger, pinnedValue, type Requirement } from "./selectors.ts";
import { badRequest, internalError } from "./status.ts";

export interface RequestInfo {
  readonly attributes: Attributes;
  /** Decoded, without the query. */
  readonly path: string;
  readonly query: URLSearchParams;
  /** Of a resource request: whether it lies under `namespaces/NAME/`. A Namespace itself does not. */
  readonly inNamespace: boolean;
  /** The name in the path. The attributes' name may come from a field selector instead. */
  readonly name: string;
  /** False for a path that is authorized but never served: one with an empty or a surplus segment. */
  readonly wellFormed: boolean;
}

const VERBS: ReadonlyMap<string, string> = new Map([
  ["POST", "create"],
  ["GET", "get"],
  ["HEAD", "get"],
  ["PUT", "update"],
  ["PATCH", "patch"],
  ["DELETE", "delete"],
]);
const NAMESPACE_SUBRESOURCES = ["status", "finalize"];

/** Without `readsSelectors`, the query's selectors are left out of the attributes. */
export function parseRequestInfo(method: string, url: string, readsSelectors = true): RequestInfo {
  const mark = url.indexOf("?");
  const path = decodePath(mark < 0 ? url : url.slice(0, mark));
  const query = new URLSearchParams(mark < 0 ? undefined : url.slice(mark + 1));
  const segments = withoutEmptyEnds(path.split("/"));
  const start = segments[0] === "api" ? 2 : segments[0] === "apis" ? 3 : Number.POSITIVE_INFINITY;
  if (segments.length <= start) {
    return {
      attributes: { verb: method.toLowerCase(), path },
      path,
      query,
      inNamespace: false,
      name: "",
      wellFormed: true,
    };
  }
  return parseResourceRequest(method, path, segments, start, query, readsSelectors);
}

function parseResourceRequest(
  method: string,
  path: string,
  segments: readonly string[],
  start: number,
  query: URLSearchParams,
  readsSelectors: boolean,
): RequestInfo {
  const rest = segments.slice(start);
  const spelledVerb = rest[0] === "watch" || rest[0] === "proxy" ? rest.shift() : undefined;
  if (rest.length === 0) throw internalError(`the path names nothing to ${spelledVerb}`);
  const namespace = rest[0] === "namespaces" ? (rest[1] ?? "") : "";
  const inNamespace = rest[0] === "namespaces" && rest.length > 2 && !NAMESPACE_SUBRESOURCES.includes(rest[2] ?? "");
  const [resource = "", name = "", subresource = "", surplus] = inNamespace ? rest.slice(2) : rest;
  const attributes: ResourceAttributes = {
    verb: spelledVerb ?? parseVerb(method, name, query),
    group: start === 3 ? (segments[1] ?? "") : "",
    version: segments[start - 1] ?? "",
    resource,
    subresource: spelledVerb === "proxy" ? "" : subresource,
    namespace,
    name,
  };
  const wellFormed = surplus === undefined && !segments.includes("");
  const selects =
    readsSelectors &&
    !name &&
    !spelledVerb &&
    query.size > 0 &&
    ["list", "watch", "deletecollection"].includes(attributes.verb);
  return {
    attributes: selects ? withSelectors(attributes, query) : attributes,
    path,
    query,
    inNamespace,
    name,
    wellFormed,
  };
}

function parseVerb(method: string, name: string, query: URLSearchParams): string {
  const verb = VERBS.get(method) ?? "";
  if (name) return verb;
  if (verb === "get") return booleanParameter(query, "watch") ? "watch" : "list";
  return verb === "delete" ? "deletecollection" : verb;
}

function withSelectors(attributes: ResourceAttributes, query: URLSearchParams): ResourceAttributes {
  const fields = tryParseSelector(parseFieldSelector, query.get("fieldSelector"));
  const labels = tryParseSelector(parseLabelSelector, query.get("labelSelector"));
  const optionsParse = labels && ["limit", "timeoutSeconds"].every((name) => isInteger(query.get(name) ?? "0"));
  const pinned =
    optionsParse && attributes.verb !== "deletecollection" ? pinnedValue(fields, "metadata.name") : undefined;
  const labelSelector = labels?.filter(({ operator }) => operator !== "Gt" && operator !== "Lt");
  return { ...attributes, name: pinned && !pathSegment(pinned) ? pinned : "", fieldSelector: fields, labelSelector };
}

/** A selector that does not parse narrows nothing here, and the verb refuses it later. */
function tryParseSelector(parse: (text: string) => Requirement[], text: string | null): Requirement[] | undefined {
  try {
    return parse(text ?? "");
  } catch {
    return undefined;
  }
}

function decodePath(path: string): string {
  try {
    return path.includes("%") ? decodeURIComponent(path) : path;
  } catch {
    throw badRequest("the path has a percent sign that does not start valid UTF-8");
  }
}

function withoutEmptyEnds(segments: string[]): string[] {
  return segments.slice(segments.findIndex(Boolean), segments.findLastIndex(Boolean) + 1);
}

/** Anything but `0` and `false` is true, the empty value too. */
export function booleanParameter(query: URLSearchParams, name: string): boolean | undefined {
  const text = query.get(name);
  return text === null ? undefined : text !== "0" && text.toLowerCase() !== "false";
}
