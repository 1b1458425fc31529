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

export interface ListOptions {
  /** Each item is then a PartialObjectMetadata. Its annotations can still hold a copy of the whole object. */
  readonly metadataOnly?: boolean;
  /** Such as `fieldSelector`, or a `limit` other than 500. */
  readonly query?: Readonly<Record<string, string>>;
  /** Called as each page arrives, before its items are given. */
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

/** Every item of one consistent list, with `apiVersion` and `kind`. If it cannot be read to its end, this throws. */
export async function* listAll<T = KubeObject>(
  endpoint: Endpoint,
  path: string,
  options: ListOptions = {},
): AsyncGenerator<T> {
  const query = new URLSearchParams({ limit: "500", ...options.query });
  const accept = options.metadataOnly ? METADATA_ONLY : undefined;
  for (let count = 0; ; ) {
    const page = await fetchPage(endpoint, path, query, accept);
    const { continue: next, remainingItemCount, resourceVersion } = isJsonObject(page.metadata) ? page.metadata : {};
    const items = parseItems(page, path);
    count += items.length;
    options.onPage?.({
      count,
      remaining: typeof remainingItemCount === "number" ? remainingItemCount : undefined,
      resourceVersion: typeof resourceVersion === "string" ? resourceVersion : undefined,
    });
    yield* items as T[];
    if (!next) return;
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
): Promise<JsonObject> {
  try {
    const page = await requestJson(endpoint, { method: "GET", path: `${path}?${query}`, accept, ...PAGE_LIMITS });
    return isJsonObject(page) ? page : {};
  } catch (thrown) {
    if (!(thrown instanceof StatusError && thrown.code === 410 && query.has("continue"))) throw thrown;
    throw new StatusError(410, thrown.reason, `the list of ${path} expired before its last page was read: try again`);
  }
}

function parseItems({ apiVersion, kind, items }: JsonObject, path: string): JsonObject[] {
  const list = items === null ? [] : items;
  if (typeof kind !== "string" || !Array.isArray(list) || !list.every(isJsonObject))
    throw new ExchangeError(`the server's answer for ${path} is not a list`);
  const type = { apiVersion, kind: kind.replace(/List$/, "") } as JsonObject;
  return list.map((item) => ({ ...type, ...item }));
}
