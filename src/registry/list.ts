// The list verb and its pages. Every page shows the revision of the first.
// Upstream: k8s.io/apiserver/pkg/storage/continue.go.
import { forbiddenField, notSupported } from "../model/causes.ts";
import type { KubeObject } from "../model/objects.ts";
import { badRequest, StatusError } from "../model/status.ts";
import { parseKey } from "../store/encoding.ts";
import type { Range } from "../store/key-map.ts";
import type { JsonEntry } from "../store/stored-json.ts";
import { isShownAsStored } from "./catalog.ts";
import { integerParameter, invalidOptions } from "./options.ts";
import type { Registry, RequestContext } from "./request-context.ts";
import { parseSelection, type Selection } from "./selection.ts";

export interface ListMeta {
  readonly resourceVersion: string;
  readonly continue?: string;
  readonly remainingItemCount?: number;
}

export interface Page<T> {
  readonly metadata: ListMeta;
  /** Read from the store as it is iterated. */
  readonly items: Iterable<T>;
}

export interface Listing extends Page<KubeObject> {
  matches(object: KubeObject): boolean;
}

interface ListPlan {
  readonly selection: Selection;
  readonly limit: number;
  readonly range: Range;
}

type Position = Pick<Range, "revision" | "after">;

export function listObjects(registry: Registry, ctx: RequestContext, query: URLSearchParams): Listing {
  const plan = planList(registry, ctx, query);
  const selected = selectObjects(registry, ctx, plan.range, plan.selection);
  return { ...buildPage(registry, plan, selected, ({ metadata }) => metadata), matches: plan.selection.matches };
}

/**
 * The same list with its items still as stored JSON, which takes a tenth of the CPU time for 500 pods.
 * Undefined where they must be parsed, to be selected or converted.
 */
export function listAsJson(
  registry: Registry,
  ctx: RequestContext,
  query: URLSearchParams,
): Page<JsonEntry> | undefined {
  const plan = planList(registry, ctx, query);
  if (!plan.selection.selectsAll || !isShownAsStored(ctx.kind)) return undefined;
  return buildPage(registry, plan, registry.store.rangeAsJson(plan.range), ({ key }) => parseKey(key));
}

function planList(registry: Registry, ctx: RequestContext, query: URLSearchParams): ListPlan {
  const selection = parseSelection(ctx, query);
  integerParameter(query, "timeoutSeconds");
  const limit = integerParameter(query, "limit") ?? 0;
  const range = { resource: ctx.kind.storage.resource, namespace: selection.namespace, ...parseStart(registry, query) };
  return { selection, limit, range };
}

function buildPage<T>(
  { store }: Registry,
  { selection, limit, range }: ListPlan,
  selected: Iterable<T>,
  nameOf: (item: T) => { namespace?: string; name?: string },
): Page<T> {
  const resourceVersion = String(range.revision);
  if (limit <= 0) return { metadata: { resourceVersion }, items: selected };
  const { items, more } = takeFirst(selected, limit);
  if (!more) return { metadata: { resourceVersion }, items };
  const { namespace = "", name = "" } = nameOf(items.at(-1) as T);
  const rest = { ...range, after: { namespace, name } };
  const remainingItemCount = selection.selectsAll ? store.count(rest) : undefined;
  return { metadata: { resourceVersion, continue: continueToken(rest), remainingItemCount }, items };
}

export function selectObjects(
  { store }: Registry,
  { kind }: RequestContext,
  range: Range,
  selection: Selection,
): Iterable<KubeObject> {
  const objects = store.range({ ...range, name: selection.name, fields: selection.fields });
  return (function* (): Iterable<KubeObject> {
    for (const stored of objects) {
      const object = kind.storage.read(stored);
      if (selection.matches(object)) yield object;
    }
  })();
}

/** The version that a read asks for, or 0 for any. One from the future is refused. */
export function parseResourceVersion({ store }: Registry, query: URLSearchParams): number {
  const text = query.get("resourceVersion") || "0";
  if (!/^\d{1,20}$/.test(text))
    throw badRequest(`resourceVersion must be a version that this server gave out, not ${JSON.stringify(text)}`);
  if (Number(text) <= store.revision) return Number(text);
  const causes = [{ reason: "ResourceVersionTooLarge", message: "Too large resource version" }];
  throw new StatusError(504, "Timeout", `Too large resource version: ${text}, current: ${store.revision}`, { causes });
}

function takeFirst<T>(objects: Iterable<T>, limit: number): { items: T[]; more: boolean } {
  const items: T[] = [];
  for (const object of objects) {
    if (items.length === limit) return { items, more: true };
    items.push(object);
  }
  return { items, more: false };
}

function parseStart(registry: Registry, query: URLSearchParams): Position {
  checkListOptions(query);
  const token = query.get("continue");
  if (token) return parseContinueToken(token, registry.store.revision);
  const version = parseResourceVersion(registry, query);
  const match = query.get("resourceVersionMatch");
  // A version beside a limit meant "exactly" before there was a parameter to say so.
  const exact = match === "Exact" || (!match && version > 0 && (integerParameter(query, "limit") ?? 0) > 0);
  return { revision: exact ? version : registry.store.revision };
}

function checkListOptions(query: URLSearchParams): void {
  const [version, match, token] = ["resourceVersion", "resourceVersionMatch", "continue"].map((name) =>
    query.get(name),
  );
  const refuse = (field: string, why: string): never => {
    throw invalidOptions("ListOptions", forbiddenField(field, why));
  };
  if (query.has("sendInitialEvents")) refuse("sendInitialEvents", "only a watch can send initial events");
  if (match && !version) refuse("resourceVersionMatch", "it needs a resourceVersion");
  if (match && token) refuse("resourceVersionMatch", "it cannot stand beside continue");
  if (match === "Exact" && version === "0")
    refuse("resourceVersionMatch", 'the version "0" means any, and cannot be matched exactly');
  if (match && match !== "Exact" && match !== "NotOlderThan") {
    throw invalidOptions("ListOptions", notSupported("resourceVersionMatch", match, ["Exact", "NotOlderThan"]));
  }
  if (token && version && version !== "0")
    throw badRequest("continue already holds a version: leave resourceVersion out");
}

function continueToken({ revision, after }: Position): string {
  return Buffer.from(`${revision}/${after?.namespace}/${after?.name}`).toString("base64url");
}

function parseContinueToken(token: string, latest: number): Position {
  const [, revision, namespace = "", name = ""] =
    /^(\d{1,16})\/([^/]*)\/([^/]+)$/.exec(Buffer.from(token, "base64url").toString()) ?? [];
  if (!revision || Number(revision) > latest)
    throw badRequest("the continue token is not one that this server gave out");
  return { revision: Number(revision), after: { namespace, name } };
}
