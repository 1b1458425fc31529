// Follows a collection on another server: one list, then watches that each go on where the last one ended.

import { sleep } from "../base/async.ts";
import { type Clock, SECOND } from "../base/clock.ts";
import type { JsonObject } from "../base/json.ts";
import { isJsonObject, tryParseJson, valueAt } from "../base/json.ts";
import type { KubeObject } from "../model/objects.ts";
import { StatusError } from "../model/status.ts";
import type { Endpoint } from "./endpoint.ts";
import { ExchangeError } from "./exchange-error.ts";
import { listAll } from "./list.ts";
import { failureOf, optionsOf, readBounded, send } from "./request.ts";
import { retryDelay } from "./retry.ts";

export interface Following<T> {
  readonly path: string;
  readonly fieldSelector: string;
  readonly clock: Clock;
  readonly signal: AbortSignal;
  /** All the objects, after each whole list and each change. An object that did not change stays the same value. */
  onState(objects: readonly T[]): void;
  /** The last state stands, and another attempt follows. */
  onFailure(thrown: unknown): void;
}

interface Position<T> {
  readonly objects: Map<string, T>;
  version: string;
}

const SHORTEST_WATCH_SECONDS = 300;
/** A connection that died in silence is given up this long after the server should have ended it. */
const OVERDUE = 30 * SECOND;
const LONGEST_EVENT = 16 * 1024 * 1024;

/** Runs until the signal aborts. It lists again after any failure but a broken connection. */
export async function follow<T extends KubeObject>(endpoint: Endpoint, following: Following<T>): Promise<void> {
  const { clock, signal } = following;
  let position: Position<T> | undefined;
  for (let shortRounds = 0; !signal.aborted; ) {
    const started = clock.now();
    let failure: unknown;
    try {
      position ??= await list(endpoint, following);
      await watch(endpoint, following, position);
    } catch (thrown) {
      [position, failure] = [undefined, thrown];
      if (!signal.aborted && !(thrown instanceof StatusError && thrown.code === 410)) following.onFailure(thrown);
    }
    if (clock.now() - started > OVERDUE) shortRounds = 0;
    await sleep(clock, retryDelay(shortRounds++, failure), signal);
  }
}

async function list<T extends KubeObject>(endpoint: Endpoint, following: Following<T>): Promise<Position<T>> {
  const { path, fieldSelector, signal } = following;
  const position: Position<T> = { objects: new Map(), version: "" };
  const items = listAll<T>(endpoint, path, {
    query: { fieldSelector },
    onPage: ({ resourceVersion = "" }) => {
      position.version = resourceVersion;
    },
  });
  for await (const object of items) position.objects.set(keyOf(object), object);
  if (position.version === "") throw new ExchangeError(`the server's list of ${path} has no resourceVersion`);
  signal.throwIfAborted();
  following.onState([...position.objects.values()]);
  return position;
}

async function watch<T extends KubeObject>(
  endpoint: Endpoint,
  following: Following<T>,
  at: Position<T>,
): Promise<void> {
  const { path, fieldSelector, clock, signal } = following;
  const seconds = Math.floor(SHORTEST_WATCH_SECONDS * (1 + Math.random()));
  const query = new URLSearchParams({ fieldSelector, resourceVersion: at.version, timeoutSeconds: `${seconds}` });
  const ending = new AbortController();
  const end = (): void => ending.abort();
  signal.throwIfAborted();
  signal.addEventListener("abort", end);
  const cancel = clock.after(seconds * SECOND + OVERDUE, end);
  try {
    const stream = await open(endpoint, `${path}?watch=true&allowWatchBookmarks=true&${query}`, ending.signal);
    for await (const line of linesOf(stream)) {
      if (advance(at, tryParseJson(line)) && !signal.aborted) following.onState([...at.objects.values()]);
    }
  } finally {
    cancel();
    signal.removeEventListener("abort", end);
  }
}

async function open(endpoint: Endpoint, path: string, signal: AbortSignal): Promise<AsyncIterable<string>> {
  const { origin } = new URL(endpoint.server);
  const response = await send(origin, { ...(await optionsOf(endpoint, { method: "GET", path })), signal }, undefined);
  if (response.statusCode === 200) return response.setEncoding("utf8");
  const answer = tryParseJson(await readBounded(response, LONGEST_EVENT));
  throw failureOf(origin, response.statusCode ?? 0, answer, Number(response.headers["retry-after"]));
}

/** Whole lines only. A connection that breaks ends them as a finished one does. */
async function* linesOf(stream: AsyncIterable<string>): AsyncGenerator<string> {
  let rest = "";
  try {
    for await (const chunk of stream) {
      const lines = chunk.split("\n");
      lines[0] = rest + lines[0];
      rest = lines.pop() ?? "";
      yield* lines.filter(Boolean);
      if (rest.length > LONGEST_EVENT) break;
    }
  } catch {
    return;
  }
  if (rest.length > LONGEST_EVENT) throw new ExchangeError(`a watch event is longer than ${LONGEST_EVENT} characters`);
}

/** Says whether the objects changed. */
function advance<T extends KubeObject>(position: Position<T>, event: unknown): boolean {
  const { type, object }: JsonObject = isJsonObject(event) ? event : {};
  if (type === "ERROR") throw failureOf("the watch", Number(valueAt(object, ["code"])) || 500, object, 0);
  const version = valueAt(object, ["metadata", "resourceVersion"]);
  if (typeof version !== "string" || version === "") throw new ExchangeError("a watch event cannot be read");
  if (type === "DELETED") position.objects.delete(keyOf(object));
  else if (type === "ADDED" || type === "MODIFIED") position.objects.set(keyOf(object), object as T);
  else if (type !== "BOOKMARK") throw new ExchangeError("a watch event has an unknown type");
  position.version = version;
  return type !== "BOOKMARK";
}

function keyOf(object: unknown): string {
  const [namespace, name] = ["namespace", "name"].map((field) => valueAt(object, ["metadata", field]));
  if (typeof name !== "string") throw new ExchangeError("the server sent an object without a name");
  return JSON.stringify([namespace, name]);
}
