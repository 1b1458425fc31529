// The list verb and its pages. Every page shows the revision of the first.
// Upstream: k8s.io/apiserver/pkg/storage/continue.go.
import type { Awaitable } from "../../base/async.ts";
import { nextSlice, sliceIsOver } from "../../base/time-slices.ts";
import { forbiddenField, notSupported } from "../../model/causes.ts";
import { badRequest, StatusError } from "../../model/status.ts";
import { parseKey } from "../../store/encoding.ts";
import type { Range } from "../../store/key-map.ts";
import type { StoredValue } from "../../store/stored-value.ts";
import { integerParameter, invalidOptions } from "../options.ts";
import type { Registry, RequestContext } from "../request-context.ts";
import { parseSelection, type Selection } from "../selection.ts";

export interface ListMeta {
  readonly resourceVersion: string;
  readonly continue?: string;
  readonly remainingItemCount?: number;
}

/** It holds keys and no objects. */
export interface Listing {
  readonly metadata: ListMeta;
  readonly selection: Selection;
  /** The candidates in order. Each is a short step of work, and is undefined if it is not in the list. */
  items(): Iterable<Awaitable<StoredValue | undefined>>;
}

type Position = Pick<Range, "revision" | "after">;

const KEYS_PER_STEP = 1000;

/**
 * A page is chosen first, since its token stands before its items. A list without a limit is chosen as it is sent,
 * unless `isNeededTwice`. Access may have ended by the time this resolves.
 */
export async function listObjects(
  registry: Registry,
  ctx: RequestContext,
  query: URLSearchParams,
  isNeededTwice = false,
): Promise<Listing> {
  const user = ctx.caller.quotaKey;
  const selection = await parseSelection(registry.reads, ctx, query);
  integerParameter(query, "timeoutSeconds");
  const limit = Math.max(integerParameter(query, "limit") ?? 0, 0) || Number.POSITIVE_INFINITY;
  const { namespace, name, fields } = selection;
  const range = { resource: ctx.kind.storage.resource, namespace, name, fields, ...parseStart(registry, query) };
  const candidates = registry.store.values(range);
  const resourceVersion = String(range.revision);
  if (limit === Number.POSITIVE_INFINITY && !isNeededTwice)
    return { metadata: { resourceVersion }, selection, items: () => selectEach(candidates, selection) };
  const { revisions, last, remaining } = await choosePage(candidates, selection, limit, user);
  const metadata =
    last && remaining > 0
      ? {
          resourceVersion,
          continue: continueToken({ revision: range.revision, after: parseKey(last.key) }),
          remainingItemCount: selection.selectsAll ? remaining : undefined,
        }
      : { resourceVersion };
  return { metadata, selection, items: () => pickEach(candidates, revisions) };
}

/** With a selector, `remaining` is only counted up to 1. */
async function choosePage(
  candidates: Iterable<StoredValue>,
  selection: Selection,
  limit: number,
  user: string,
): Promise<{ revisions: number[]; last: StoredValue | undefined; remaining: number }> {
  const revisions: number[] = [];
  let last: StoredValue | undefined;
  let remaining = 0;
  for (const value of candidates) {
    const isStep = !selection.selectsAll || (revisions.length + remaining) % KEYS_PER_STEP === 0;
    if (isStep && sliceIsOver()) await nextSlice(user);
    if (!selection.selectsAll && !(await selection.selects(value))) continue;
    if (revisions.length < limit) {
      revisions.push(value.revision);
      last = value;
    } else remaining++;
    if (remaining > 0 && !selection.selectsAll) break;
  }
  return { revisions, last, remaining };
}

function* selectEach(candidates: Iterable<StoredValue>, selection: Selection): ReturnType<Listing["items"]> {
  for (const value of candidates) {
    const pick = (isSelected: boolean): StoredValue | undefined => (isSelected ? value : undefined);
    const isSelected = selection.selects(value);
    yield typeof isSelected === "boolean" ? pick(isSelected) : isSelected.then(pick);
  }
}

function* pickEach(candidates: Iterable<StoredValue>, revisions: readonly number[]): ReturnType<Listing["items"]> {
  let picked = 0;
  for (const value of candidates) {
    if (picked === revisions.length) return;
    const isNext = value.revision === revisions[picked];
    if (isNext) picked++;
    yield isNext ? value : undefined;
  }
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
