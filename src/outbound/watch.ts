// Follows a collection on another server: one list, then watches that each go on where the last one ended.
// Upstream: k8s.io/client-go/tools/cache/reflector.go.

import { sleep } from "../base/async.ts";
import { type Clock, SECOND } from "../base/clock.ts";
import type { JsonObject } from "../base/json.ts";
import { isJsonObject, tryParseJson, valueAt } from "../base/json.ts";
import type { KubeObject } from "../model/objects.ts";
import { StatusError } from "../model/status.ts";
import type { Endpoint } from "./endpoint.ts";
import { ExchangeError } from "./endpoint.ts";
import { listAll } from "./list.ts";
import { parseStatusError, readBounded } from "./request.ts";
import { retryDelay } from "./retry.ts";
import { send } from "./transport.ts";

export interface ListWatchOptions<T> {
  readonly path: string;
  readonly fieldSelector: string;
  readonly clock: Clock;
  readonly signal: AbortSignal;
  /** All the objects, after each whole list and each change. An object that did not change stays the same value. */
  onState(objects: readonly T[]): void;
  /** The last state stays valid, and the list or watch is retried. */
  onFailure(thrown: unknown): void;
}

interface WatchState<T> {
  readonly objects: Map<string, T>;
  resourceVersion: string;
}

const MIN_WATCH_TIMEOUT_SECONDS = 300;
/** A watch that is still open this long after its timeout is taken for a dead connection. */
const WATCH_GRACE_MS = 30 * SECOND;
const MAX_EVENT_LENGTH = 16 * 1024 * 1024;

/** Runs until the signal aborts. It lists again after any failure but a broken connection. */
export async function listAndWatch<T extends KubeObject>(
  endpoint: Endpoint,
  options: ListWatchOptions<T>,
): Promise<void> {
  const { clock, signal } = options;
  let state: WatchState<T> | undefined;
  for (let quickRestarts = 0; !signal.aborted; ) {
    const started = clock.now();
    let failure: unknown;
    try {
      state ??= await list(endpoint, options);
      await watch(endpoint, options, state);
    } catch (thrown) {
      [state, failure] = [undefined, thrown];
      if (!signal.aborted && !(thrown instanceof StatusError && thrown.code === 410)) options.onFailure(thrown);
    }
    if (clock.now() - started > WATCH_GRACE_MS) quickRestarts = 0;
    await sleep(clock, retryDelay(quickRestarts++, failure), signal);
  }
}

async function list<T extends KubeObject>(endpoint: Endpoint, options: ListWatchOptions<T>): Promise<WatchState<T>> {
  const { path, fieldSelector, signal } = options;
  const state: WatchState<T> = { objects: new Map(), resourceVersion: "" };
  const items = listAll<T>(endpoint, path, {
    query: { fieldSelector },
    onPage: ({ resourceVersion = "" }) => {
      state.resourceVersion = resourceVersion;
    },
  });
  for await (const object of items) state.objects.set(keyOf(object), object);
  if (state.resourceVersion === "") throw new ExchangeError(`the server's list of ${path} has no resourceVersion`);
  signal.throwIfAborted();
  options.onState([...state.objects.values()]);
  return state;
}

async function watch<T extends KubeObject>(
  endpoint: Endpoint,
  options: ListWatchOptions<T>,
  state: WatchState<T>,
): Promise<void> {
  const { path, fieldSelector, clock, signal } = options;
  const seconds = Math.floor(MIN_WATCH_TIMEOUT_SECONDS * (1 + Math.random()));
  const query = new URLSearchParams({
    fieldSelector,
    resourceVersion: state.resourceVersion,
    timeoutSeconds: `${seconds}`,
  });
  const ending = new AbortController();
  const end = (): void => ending.abort();
  signal.throwIfAborted();
  signal.addEventListener("abort", end);
  const cancel = clock.after(seconds * SECOND + WATCH_GRACE_MS, end);
  try {
    const stream = await open(endpoint, `${path}?watch=true&allowWatchBookmarks=true&${query}`, ending.signal);
    for await (const line of readLines(stream)) {
      if (applyEvent(state, tryParseJson(line)) && !signal.aborted) options.onState([...state.objects.values()]);
    }
  } finally {
    cancel();
    signal.removeEventListener("abort", end);
  }
}

async function open(endpoint: Endpoint, path: string, signal: AbortSignal): Promise<AsyncIterable<string>> {
  const { origin } = new URL(endpoint.server);
  const extras = await endpoint.extras?.();
  const response = await send(endpoint, { method: "GET", path, token: endpoint.token?.(), extras, signal });
  if (response.statusCode === 200) return response.setEncoding("utf8");
  const answer = tryParseJson(await readBounded(response, MAX_EVENT_LENGTH));
  throw parseStatusError(origin, response.statusCode ?? 0, answer, Number(response.headers["retry-after"]));
}

/** Yields whole lines only. A broken connection ends the stream without an error, so the watch resumes. */
async function* readLines(stream: AsyncIterable<string>): AsyncGenerator<string> {
  let rest = "";
  try {
    for await (const chunk of stream) {
      const lines = chunk.split("\n");
      lines[0] = rest + lines[0];
      rest = lines.pop() ?? "";
      yield* lines.filter(Boolean);
      if (rest.length > MAX_EVENT_LENGTH) break;
    }
  } catch {
    return;
  }
  if (rest.length > MAX_EVENT_LENGTH)
    throw new ExchangeError(`a watch event is longer than ${MAX_EVENT_LENGTH} characters`);
}

/** Returns whether the objects changed. */
function applyEvent<T extends KubeObject>(state: WatchState<T>, event: unknown): boolean {
  const { type, object }: JsonObject = isJsonObject(event) ? event : {};
  if (type === "ERROR") throw parseStatusError("the watch", Number(valueAt(object, ["code"])) || 500, object, 0);
  const resourceVersion = valueAt(object, ["metadata", "resourceVersion"]);
  if (typeof resourceVersion !== "string" || resourceVersion === "")
    throw new ExchangeError("a watch event cannot be read");
  if (type === "DELETED") state.objects.delete(keyOf(object));
  else if (type === "ADDED" || type === "MODIFIED") state.objects.set(keyOf(object), object as T);
  else if (type !== "BOOKMARK") throw new ExchangeError("a watch event has an unknown type");
  state.resourceVersion = resourceVersion;
  return type !== "BOOKMARK";
}

function keyOf(object: unknown): string {
  const [namespace, name] = ["namespace", "name"].map((field) => valueAt(object, ["metadata", field]));
  if (typeof name !== "string") throw new ExchangeError("the server sent an object without a name");
  return JSON.stringify([namespace, name]);
}
