// Requests and responses as the handlers see them, without a socket.
import type { X509Certificate } from "node:crypto";
import type { StatusError } from "../../model/status.ts";

export interface HttpRequest {
  readonly method: string;
  /** The path and query, as sent. */
  readonly url: string;
  /** By lower-case name. Repeated headers are not joined. */
  readonly headers: ReadonlyMap<string, readonly string[]>;
  /** The client's chain, unverified. */
  readonly certificates: readonly X509Certificate[];
  /** Nothing of the body is read until this is called, once. */
  body(): Promise<Uint8Array>;
  /** The address at the other end of the connection. */
  readonly peerAddress?: string;
  /** Called with the decoded body, or a `LazyJson` of it, before anything changes it. */
  onDecoded?(body: unknown): void;
  /** Absent without a socket. */
  readonly connection?: RequestConnection;
}

/** What a request can tell and ask its connection. */
export interface RequestConnection {
  /** Records the authenticated user, which decides the connection's limits. */
  identify(username: string): void;
  /** Runs the callback once the response is sent or the client is gone. */
  whenClosed(step: () => void): void;
  readonly isClosed: boolean;
  /** Waits until the answer, or its next chunk, may take this much memory. That lasts until it is sent. */
  reserve(bytes: number): Promise<void> | undefined;
}

/** Bytes may be shared with other answers, and must not be changed. */
export type Chunk = string | Uint8Array;

/** A body that is sent as it is produced, as fast as the client reads. */
export interface Stream extends AsyncIterable<Chunk> {
  /** Present on a body that would otherwise wait for ever. Ends it; called when the client or the server goes. */
  cancel?(): void;
  /** Resolves when such a body has ended. A client that is not reading then is cut off. */
  readonly ended?: Promise<void>;
}

export interface HttpResponse {
  readonly code: number;
  readonly headers: Record<string, string | string[]>;
  readonly body: Chunk | Stream;
}

export type App = (request: HttpRequest) => Promise<HttpResponse>;

export function header(request: HttpRequest, name: string): string | undefined {
  return request.headers.get(name)?.[0];
}

export function isStream(body: HttpResponse["body"]): body is Stream {
  return typeof body !== "string" && !(body instanceof Uint8Array);
}

/**
 * `next` gives undefined at the end. A generator would not do: while it waits for the next chunk, V8 keeps its last
 * one in memory, and a watch may wait for an hour.
 */
export function streamOf(next: () => Promise<Chunk | undefined>): Stream {
  const toResult = (value: Chunk | undefined): IteratorResult<Chunk> =>
    value === undefined ? { done: true, value } : { done: false, value };
  return { [Symbol.asyncIterator]: () => ({ next: () => next().then(toResult) }) };
}

/** Resolves when a watch ends. Undefined for any other response. */
export function endOf({ body }: HttpResponse): Promise<void> | undefined {
  return isStream(body) ? body.ended : undefined;
}

export function jsonResponse(code: number, value: unknown): HttpResponse {
  return jsonTextResponse(code, JSON.stringify(value));
}

export function jsonTextResponse(code: number, json: string): HttpResponse {
  return { code, headers: { "content-type": "application/json" }, body: `${json}\n` };
}

export function failureResponse(error: StatusError): HttpResponse {
  const response = jsonResponse(error.code, error.toStatus());
  if (error.details?.retryAfterSeconds) response.headers["retry-after"] = String(error.details.retryAfterSeconds);
  return response;
}

export function textResponse(code: number, body: string): HttpResponse {
  return { code, headers: { "content-type": "text/plain; charset=utf-8", "x-content-type-options": "nosniff" }, body };
}
