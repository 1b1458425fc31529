// One JSON exchange with another server.
// Upstream: k8s.io/client-go/rest/request.go.
import type { IncomingMessage } from "node:http";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { type Clock, SECOND, systemClock } from "../base/clock.ts";
import { isJsonObject, tryParseJson } from "../base/json.ts";
import { type StatusDetails, StatusError } from "../model/status.ts";
import { type Endpoint, ExchangeError, type RequestExtras } from "./endpoint.ts";
import { withReadRetries } from "./retry.ts";
import { describeCause, send } from "./transport.ts";

export interface JsonRequest {
  readonly method: "GET" | "POST" | "PUT" | "DELETE";
  /** Already encoded, with its query. Without it, the endpoint's URL is used as it is. */
  readonly path?: string;
  readonly body?: unknown;
  readonly accept?: string;
  /** For the whole of each attempt, so that a server cannot hold a caller by answering slowly. */
  readonly timeoutMs?: number;
  /** Counted after decompression. */
  readonly maxAnswerBytes?: number;
  /** For protocols in which not every 2xx code is a success. */
  readonly lastSuccessCode?: number;
  readonly clock?: Clock;
}

const DEFAULT_TIMEOUT_MS = 10 * SECOND;
const DEFAULT_MAX_ANSWER_BYTES = 3 * 1024 * 1024;
/** A review is posted, and changes nothing. */
const REVIEW_PATH = /^\/apis\/(authentication|authorization)\.k8s\.io\/v1\/(namespaces\/[^/]+\/)?[a-z]+reviews$/;

/**
 * The JSON of a 2xx answer. Throws a StatusError for any other code, and an ExchangeError for no answer.
 * A write is sent once, whatever the endpoint says of retries.
 */
export async function requestJson(endpoint: Endpoint, request: JsonRequest): Promise<unknown> {
  const isRead = request.method === "GET" || (request.method === "POST" && REVIEW_PATH.test(request.path ?? ""));
  if (!endpoint.retriesReads || !isRead) return requestOnce(endpoint, await endpoint.extras?.(), request);
  let hasRenewed = false;
  return withReadRetries(request.clock ?? systemClock, async () => {
    const extras = await endpoint.extras?.();
    try {
      return await requestOnce(endpoint, extras, request);
    } catch (thrown) {
      if (hasRenewed || !extras?.onUnauthorized || !(thrown instanceof StatusError && thrown.code === 401))
        throw thrown;
      hasRenewed = true;
      return requestOnce(endpoint, await endpoint.extras?.(), request);
    }
  });
}

async function requestOnce(
  endpoint: Endpoint,
  extras: RequestExtras | undefined,
  request: JsonRequest,
): Promise<unknown> {
  const { origin } = new URL(endpoint.server);
  const { code, text, retryAfter } = await exchange(endpoint, extras, request);
  const answer = tryParseJson(text);
  if (code < 200 || code > (request.lastSuccessCode ?? 299)) throw parseStatusError(origin, code, answer, retryAfter);
  if (answer === undefined) throw new ExchangeError(`the answer of ${origin} is not JSON`);
  return answer;
}

async function exchange(
  endpoint: Endpoint,
  extras: RequestExtras | undefined,
  request: JsonRequest,
): Promise<{ code: number; text: string; retryAfter: number }> {
  const { timeoutMs = DEFAULT_TIMEOUT_MS, maxAnswerBytes = DEFAULT_MAX_ANSWER_BYTES, clock = systemClock } = request;
  const { method, path, body, accept } = request;
  const token = endpoint.token?.();
  const timeout = new AbortController();
  const { signal } = timeout;
  const cancel = clock.after(timeoutMs, () => timeout.abort());
  try {
    const acceptsGzip = !endpoint.disableCompression;
    const response = await send(endpoint, { method, path, body, accept, acceptsGzip, token, extras, signal });
    const text = await readBounded(decompress(response), maxAnswerBytes);
    signal.throwIfAborted();
    return { code: response.statusCode ?? 0, text, retryAfter: Number(response.headers["retry-after"]) };
  } catch (thrown) {
    const cause = signal.aborted ? `no full answer came in ${timeoutMs} ms` : describeCause(thrown);
    throw new ExchangeError(
      `the request to ${new URL(endpoint.server).origin} failed: ${cause}`,
      signal.aborted ? {} : { cause: thrown },
    );
  } finally {
    cancel();
  }
}

/** A failure of either stream reaches whoever reads the result. */
function decompress(response: IncomingMessage): AsyncIterable<Buffer> {
  if (response.headers["content-encoding"]?.toLowerCase() !== "gzip") return response;
  return pipeline(response, createGunzip({ chunkSize: 256 * 1024 }), () => {});
}

export async function readBounded(response: AsyncIterable<Buffer>, limit: number): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response) {
    size += chunk.length;
    if (size > limit) throw new Error(`the answer is larger than ${limit} bytes`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

export function parseStatusError(
  origin: string,
  code: number,
  answer: unknown,
  retryAfterSeconds: number,
): StatusError {
  const { reason, message, details } = isJsonObject(answer) && answer.kind === "Status" ? answer : {};
  const note = code >= 300 && code < 400 ? ", and redirects are not followed" : "";
  const given = isJsonObject(details) ? (details as StatusDetails) : undefined;
  return new StatusError(
    code,
    typeof reason === "string" ? reason : undefined,
    typeof message === "string" ? message : `${origin} answered with code ${code}${note}`,
    retryAfterSeconds > 0 ? { retryAfterSeconds, ...given } : given,
  );
}
