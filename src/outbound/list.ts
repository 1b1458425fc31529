// Lists a collection on another server, page by page.
// Upstream: k8s.io/client-go/tools/pager/pager.go.
import { MINUTE } from "../base/clock.ts";
import type { JsonObject } from "../base/json.ts";
import { isJsonObject } from "../base/json.ts";
import type { KubeObject } from "../model/objects.ts";
import { StatusError } from "../model/status.ts";
import type { Endpoint } from "./endpoint.ts";
import { ExchangeError } from "./endpoint.ts";
import { requestJson } from "./request.ts";

export interface ListOptions<T = KubeObject> {
  /** Each item is then a PartialObjectMetadata. Its annotations can still hold a copy of the whole object. */
  readonly metadataOnly?: boolean;
  /** Such as `fieldSelector`, or a `limit` other than 500. */
  readonly query?: Readonly<Record<string, string>>;
  /** Reduces each item as its page arrives, so that a long list is not held in memory whole. */
  readonly trim?: (item: KubeObject) => T;
  /** Called as each page arrives. The count starts again with the list. */
  readonly onPage?: (progress: ListProgress) => void;
}

interface ListProgress {
  /** The items so far, this page's included. */
  readonly count: number;
  /** The server's estimate, if it gives one. */
  readonly remaining: number | undefined;
  readonly resourceVersion: string | undefined;
}

// Without plain JSON as a second choice, a server that cannot leave a Secret's data out refuses.
const METADATA_ONLY = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";
const PAGE_LIMITS = { timeoutMs: 2 * MINUTE, maxAnswerBytes: 500 * 1024 * 1024 };
/** A list that expires twice takes longer than the server keeps a revision, so the last attempt asks for it in one piece. */
const ATTEMPTS = [{ isPaged: true }, { isPaged: true }, { isPaged: false }];

/**
 * Every item of one consistent list, with `apiVersion` and `kind`. If it cannot be read to its end, this throws.
 * A list that expires between two pages starts again, so no item is given before the last page has arrived.
 */
export async function* listAll<T = KubeObject>(
  endpoint: Endpoint,
  path: string,
  options: ListOptions<T> = {},
): AsyncGenerator<T> {
  for (const { isPaged } of ATTEMPTS) {
    const query = new URLSearchParams({ limit: "500", ...options.query });
    if (!isPaged) query.delete("limit");
    const items = await readPages(endpoint, path, query, options);
    if (items) return yield* items;
  }
  throw new StatusError(410, "Expired", `the list of ${path} expired before its last page was read: try again`);
}

/** Undefined if the list expired. */
async function readPages<T>(
  endpoint: Endpoint,
  path: string,
  query: URLSearchParams,
  options: ListOptions<T>,
): Promise<T[] | undefined> {
  const { trim = (item) => item as T } = options;
  const items: T[] = [];
  const accept = options.metadataOnly ? METADATA_ONLY : undefined;
  for (;;) {
    const page = await fetchPage(endpoint, path, query, accept);
    if (!page) return undefined;
    const { continue: next, remainingItemCount, resourceVersion } = isJsonObject(page.metadata) ? page.metadata : {};
    for (const item of parseItems(page, path)) items.push(trim(item));
    options.onPage?.({
      count: items.length,
      remaining: typeof remainingItemCount === "number" ? remainingItemCount : undefined,
      resourceVersion: typeof resourceVersion === "string" ? resourceVersion : undefined,
    });
    if (!next) return items;
    if (typeof next !== "string" || next === query.get("continue"))
      throw new ExchangeError(`the server's list of ${path} does not advance`);
    query.set("continue", next);
    // The continue token holds the resourceVersion, and the server refuses a request that has both.
    query.delete("resourceVersion");
    query.delete("resourceVersionMatch");
  }
}

async function fetchPage(
  endpoint: Endpoint,
  path: string,
  query: URLSearchParams,
  accept?: string,
): Promise<JsonObject | undefined> {
  try {
    const page = await requestJson(endpoint, { method: "GET", path: `${path}?${query}`, accept, ...PAGE_LIMITS });
    return isJsonObject(page) ? page : {};
  } catch (thrown) {
    if (thrown instanceof StatusError && thrown.code === 410 && query.has("continue")) return undefined;
    throw thrown;
  }
}

function parseItems({ apiVersion, kind, items }: JsonObject, path: string): KubeObject[] {
  const list = items === null ? [] : items;
  if (typeof kind !== "string" || !Array.isArray(list) || !list.every(isJsonObject))
    throw new ExchangeError(`the server's answer for ${path} is not a list`);
  const type = { apiVersion, kind: kind.replace(/List$/, "") } as JsonObject;
  return list.map((item) => ({ ...type, ...item }) as unknown as KubeObject);
}
