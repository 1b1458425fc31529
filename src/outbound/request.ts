// One JSON exchange over HTTPS. Redirects are never followed: they would carry the credential to another server.
import { request as httpRequest, type IncomingMessage } from "node:http";
import { request as httpsRequest, type RequestOptions } from "node:https";
import { type Clock, SECOND, systemClock } from "../base/clock.ts";
import { isJsonObject, tryParseJson } from "../base/json.ts";
import { messageOf } from "../base/usage-error.ts";
import { type StatusDetails, StatusError } from "../model/status.ts";
import type { Endpoint } from "./endpoint.ts";
import { ExchangeError } from "./endpoint.ts";

export interface JsonRequest {
  readonly method: "GET" | "POST" | "PUT" | "DELETE";
  /** Already encoded, with its query. Without it, the endpoint's URL is used as it is. */
  readonly path?: string;
  readonly body?: unknown;
  readonly accept?: string;
  /** For the whole exchange, so that a server cannot hold a caller by answering slowly. */
  readonly timeoutMs?: number;
  readonly maxAnswerBytes?: number;
  /** For protocols in which not every 2xx code is a success. */
  readonly lastSuccessCode?: number;
  readonly clock?: Clock;
}

const DEFAULT_TIMEOUT_MS = 10 * SECOND;
const DEFAULT_MAX_ANSWER_BYTES = 3 * 1024 * 1024;

/** The JSON of a 2xx answer. Throws a StatusError for any other code, and an ExchangeError for no answer. */
export async function requestJson(endpoint: Endpoint, request: JsonRequest): Promise<unknown> {
  const { origin } = new URL(endpoint.server);
  const { code, text, retryAfter } = await exchange(origin, await buildRequestOptions(endpoint, request), request);
  const answer = tryParseJson(text);
  if (code < 200 || code > (request.lastSuccessCode ?? 299)) throw parseStatusError(origin, code, answer, retryAfter);
  if (answer === undefined) throw new ExchangeError(`the answer of ${origin} is not JSON`);
  return answer;
}

export async function buildRequestOptions(endpoint: Endpoint, request: JsonRequest): Promise<RequestOptions> {
  const { server, ca, serverName, cert, key, token, unsafeUnverified } = endpoint;
  const extras = await endpoint.extras?.();
  const { pathname, search } = new URL(server);
  return {
    method: request.method,
    path: request.path === undefined ? pathname + search : pathname.replace(/\/$/, "") + request.path,
    headers: {
      accept: request.accept ?? "application/json",
      ...extras?.headers,
      ...(token && { authorization: `Bearer ${token()}` }),
    },
    agent: extras?.agent,
    ca,
    cert: cert ?? extras?.cert,
    key: key ?? extras?.key,
    servername: serverName,
    // It is set explicitly, so that NODE_TLS_REJECT_UNAUTHORIZED cannot turn verification off.
    rejectUnauthorized: !unsafeUnverified,
  };
}

async function exchange(
  origin: string,
  options: RequestOptions,
  request: JsonRequest,
): Promise<{ code: number; text: string; retryAfter: number }> {
  const { timeoutMs = DEFAULT_TIMEOUT_MS, maxAnswerBytes = DEFAULT_MAX_ANSWER_BYTES, clock = systemClock } = request;
  const timeout = new AbortController();
  const cancel = clock.after(timeoutMs, () => timeout.abort());
  try {
    const response = await send(origin, { ...options, signal: timeout.signal }, request.body);
    const text = await readBounded(response, maxAnswerBytes);
    timeout.signal.throwIfAborted();
    return { code: response.statusCode ?? 0, text, retryAfter: Number(response.headers["retry-after"]) };
  } catch (thrown) {
    const cause = timeout.signal.aborted ? `no full answer came in ${timeoutMs} ms` : describeCause(thrown);
    throw new ExchangeError(
      `the request to ${origin} failed: ${cause}`,
      timeout.signal.aborted ? {} : { cause: thrown },
    );
  } finally {
    cancel();
  }
}

export function send(origin: string, options: RequestOptions, body: unknown): Promise<IncomingMessage> {
  const payload = body === undefined ? undefined : Buffer.from(JSON.stringify(body));
  const framing = payload && { "content-type": "application/json", "content-length": payload.length };
  const open = origin.startsWith("http:") && !options.rejectUnauthorized ? httpRequest : httpsRequest;
  return new Promise((resolve, reject) => {
    open(origin, { ...options, headers: { ...options.headers, ...framing } }, resolve)
      .on("error", reject)
      // An answer that switches protocols ends in this event alone.
      .on("close", () => reject(new Error("the connection closed without an answer")))
      .end(payload);
  });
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

/** A host with several addresses fails with one error for each, and no message of its own. */
function describeCause(thrown: unknown): string {
  return messageOf(thrown instanceof AggregateError ? thrown.errors[0] : thrown).trim();
}

export function parseStatusError(
  origin: string,
  code: number,
  answer: unknown,
  retryAfterSeconds: number,
): StatusError {
  const { reason, message, details } = isJsonObject(answer) && answer.kind === "Status" ? answer : {};
  const note = code >= 300 && code < 400 ? ", and redirects are not followed" : "";
  return new StatusError(
    code,
    typeof reason === "string" ? reason : undefined,
    typeof message === "string" ? message : `${origin} answered with code ${code}${note}`,
    isJsonObject(details) ? (details as StatusDetails) : retryAfterSeconds > 0 ? { retryAfterSeconds } : undefined,
  );
}
