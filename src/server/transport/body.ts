// Reads a request's body within its limits, and discards one that is not wanted.
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Http2ServerRequest, Http2ServerResponse, Http2Stream } from "node:http2";
import type { Readable } from "node:stream";
import { StatusError, tooLarge } from "../../model/status.ts";
import type { Connection } from "./connections.ts";
import type { UserQuota } from "./limits.ts";
import { TIMEOUT_SECONDS, tooManyRequests, WINDOW_BYTES } from "./limits.ts";

export type NodeRequest = IncomingMessage | Http2ServerRequest;
export type NodeResponse = ServerResponse | Http2ServerResponse;

const MAX_JOINED_CHUNK_BYTES = 4096;

const NO_BYTES = new Uint8Array();

/**
 * The size of a body that is small and wholly buffered, or else -1. Such a body is taken straight from the stream's
 * buffer, which is no wait. Through `BodyReader`, and reauthorized after it, an access review takes 8% more CPU time.
 */
export function bufferedSize(message: NodeRequest): number {
  const size = sourceOf(message).readableLength;
  const isAllHere = "stream" in message ? hasEnded(message.stream) : message.complete;
  return isAllHere && size <= WINDOW_BYTES ? size : -1;
}

/** Undefined if a stream reset has discarded the body. Read as empty, a delete would lose its `dryRun`. */
export function bufferedBody(message: NodeRequest, size: number): Uint8Array | undefined {
  const source = sourceOf(message);
  // Without a length, Node.js 26 gives only the first chunk.
  const body: Uint8Array = source.read(source.readableLength) ?? NO_BYTES;
  return body.length === size ? body : undefined;
}

function sourceOf(message: NodeRequest): Readable {
  return "stream" in message ? message.stream : message;
}

function hasEnded(stream: Http2Stream): boolean {
  return !stream.closed && stream.state.remoteClose === 1;
}

export class BodyReader {
  readonly whole: Promise<Uint8Array>;
  readonly #maxBytes: number;
  readonly #quota: UserQuota;
  readonly #user: string;
  #resolve!: (body: Uint8Array) => void;
  #reject!: (error: StatusError) => void;
  /** Undefined once the body is whole or refused. */
  #chunks: Buffer[] | undefined = [];
  #size = 0;
  #reservedBytes = 0;
  #secondsLeft = TIMEOUT_SECONDS.body;

  constructor(message: NodeRequest, maxBytes: number, quota: UserQuota, user: string) {
    this.#maxBytes = maxBytes;
    this.#quota = quota;
    this.#user = user;
    this.whole = new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
    });
    message.on("data", (chunk: Buffer) => this.#add(chunk));
    message.on("end", () => message.aborted || this.#finish());
  }

  get isReading(): boolean {
    return this.#chunks !== undefined;
  }

  sweep(): void {
    if (this.isReading && --this.#secondsLeft < 0)
      this.refuse(new StatusError(408, "Timeout", "the body did not arrive within a minute"));
  }

  refuse(error: StatusError): void {
    this.release();
    this.#reject(error);
  }

  #add(chunk: Buffer): void {
    if (!this.#chunks) return;
    this.#size += chunk.length;
    if (this.#size > this.#maxBytes) this.refuse(tooLarge(`the body can have ${this.#maxBytes} bytes at most`));
    else if (!this.#reserveQuota(chunk.length))
      this.refuse(tooManyRequests("too many large request bodies are being received or worked on"));
    else this.#keep(this.#chunks, chunk);
  }

  /** Small chunks are joined, or a body that is sent byte by byte would cost a hundred times its size. */
  #keep(chunks: Buffer[], chunk: Buffer): void {
    const last = chunks.at(-1);
    if (last && last.length + chunk.length <= MAX_JOINED_CHUNK_BYTES)
      chunks[chunks.length - 1] = Buffer.concat([last, chunk]);
    else chunks.push(chunk);
  }

  /** A small body needs no quota, so other users' uploads cannot get it refused. */
  #reserveQuota(bytes: number): boolean {
    if (this.#size <= WINDOW_BYTES) return true;
    if (!this.#quota.take(this.#user, bytes)) return false;
    this.#reservedBytes += bytes;
    return true;
  }

  #finish(): void {
    const chunks = this.#chunks;
    this.#chunks = undefined;
    if (chunks) this.#resolve(chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks));
  }

  /** A body counts for as long as its request is worked on. Call this once the request is answered. */
  release(): void {
    if (this.#reservedBytes > 0) this.#quota.release(this.#user, this.#reservedBytes);
    this.#reservedBytes = 0;
    this.#chunks = undefined;
  }
}

/** Left alone, Node.js would read the rest of a body for as long as the client sends it. */
export function discardBody(
  message: NodeRequest,
  response: NodeResponse,
  connection: Connection,
  maxBytes: number,
): void {
  if (!("stream" in message) && Number(message.headers["content-length"]) > maxBytes) {
    (response as ServerResponse).shouldKeepAlive = false;
    // Node.js would close at once, and the reset for the unread bytes could overtake the answer.
    message.socket.destroySoon = () => void message.socket.end();
  }
  let left = maxBytes;
  message.on("data", (chunk: Buffer) => {
    left -= chunk.length;
    if (left >= 0) return;
    message.pause();
    if ("stream" in message) message.stream.close();
    else connection.closeSoon();
  });
}
