import { badRequest, StatusError } from "../../model/status.ts";
import { ANONYMOUS } from "../../model/users.ts";
import { BodyReader, bufferedBody, bufferedSize, discardBody } from "./body.ts";
import {
  MOST_ANONYMOUS_BODY_BYTES,
  MOST_BODY_BYTES,
  MOST_DISCARDED_BYTES,
  MOST_HEADERS,
  OVERHEAD_BYTES,
  WINDOW_BYTES,
} from "./bounds.ts";
import type { Connection } from "./connection.ts";
import type { Connections } from "./connections.ts";
import type { Line } from "./http.ts";
import type { NodeRequest, NodeResponse } from "./node-http.ts";
import { tooBusy } from "./too-busy.ts";
import type { UserQuota } from "./user-quota.ts";

/** What the requests of one listener have in common. */
export interface Commons {
  readonly connections: Connections;
  readonly bodyBytes: UserQuota;
  unidentifiedBytesLeft: number;
  onClosed(): void;
}

/** A request on a connection, from its headers until its answer is out or its client is gone. */
export class OpenRequest implements Line {
  readonly message: NodeRequest;
  readonly response: NodeResponse;
  readonly connection: Connection;
  isClosed = false;
  readonly #commons: Commons;
  #user = ANONYMOUS;
  #bufferedSize: number | undefined;
  #body: BodyReader | undefined;
  #whenClosed: (() => void) | undefined;
  #unidentifiedBytes = 0;
  #unreadBytes = 0;
  #unreadSeconds = 0;
  /** 0 while the server is not waiting for the client to read. */
  #patience = 0;

  constructor(message: NodeRequest, response: NodeResponse, connection: Connection, commons: Commons) {
    this.message = message;
    this.response = response;
    this.connection = connection;
    this.#commons = commons;
    connection.requests.add(this);
  }

  /** On HTTP/1.1 Node.js drops the headers past its bound without a word, and one of them could be `Impersonate-User`. */
  headersRefusal(): StatusError | undefined {
    if (this.message.rawHeaders.length <= 2 * MOST_HEADERS) return undefined;
    return new StatusError(431, undefined, `a request can have ${MOST_HEADERS} headers at most`);
  }

  /** Anybody can make up a token, and the request then waits for as long as a webhook or an issuer takes. */
  strangersRefusal(): StatusError | undefined {
    if (this.connection.user !== undefined || this.message.headers.authorization === undefined) return undefined;
    const bytes = this.#ownBytes();
    if (bytes > this.#commons.unidentifiedBytesLeft) return tooBusy("too many requests wait to be authenticated");
    this.#commons.unidentifiedBytesLeft -= bytes;
    this.#unidentifiedBytes = bytes;
    return undefined;
  }

  identify(user: string): void {
    this.#user = user;
    this.#stopWaiting();
    if (this.connection.user === undefined && user !== ANONYMOUS)
      this.#commons.connections.identify(this.connection, user);
  }

  /** Whether the body was small and all here when this was first asked. */
  get isWhole(): boolean {
    this.#bufferedSize ??= this.message.method === "GET" ? -1 : bufferedSize(this.message);
    return this.#bufferedSize >= 0;
  }

  readBody(): Promise<Uint8Array> {
    if (this.isClosed) return Promise.reject(incomplete());
    if (this.isWhole) {
      const body = bufferedBody(this.message, this.#bufferedSize as number);
      return body ? Promise.resolve(body) : Promise.reject(incomplete());
    }
    const mostBytes = this.#user === ANONYMOUS ? MOST_ANONYMOUS_BODY_BYTES : MOST_BODY_BYTES;
    this.#body = new BodyReader(this.message, mostBytes, this.#commons.bodyBytes, this.#user);
    return this.#body.whole;
  }

  /** Before the answer is sent. On HTTP/2, Node.js itself ends a stream whose body was never read. */
  answered(): void {
    this.#stopWaiting();
    const { message } = this;
    if (message.complete || (!this.#body && "stream" in message)) return;
    const mostBytes = this.#user === ANONYMOUS ? MOST_ANONYMOUS_BODY_BYTES : MOST_DISCARDED_BYTES;
    discardBody(message, this.response, this.connection, mostBytes);
  }

  /** The client has `seconds` to read what was written, or is cut off. */
  awaitReader(bytes: number, seconds: number): void {
    this.#unreadBytes = bytes;
    this.#unreadSeconds = 0;
    this.#patience = seconds;
  }

  readerCaughtUp(): void {
    this.#patience = 0;
  }

  /** A broken stream or connection tells the client that the answer is not whole. */
  cut(): void {
    this.#stopWaiting();
    if ("stream" in this.response) this.response.destroy(new Error("cut short"));
    else this.connection.destroy();
  }

  whenClosed(step: () => void): void {
    const earlier = this.#whenClosed;
    if (this.isClosed) step();
    else
      this.#whenClosed = () => {
        earlier?.();
        step();
      };
  }

  close(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.connection.requests.delete(this);
    this.connection.used();
    if (this.#body?.isReading) this.#body.refuse(incomplete());
    this.#whenClosed?.();
    this.#commons.onClosed();
  }

  /** Lets a second pass. Returns the bytes held for an answer that has been unread for a whole one. */
  sweep(): number {
    this.#body?.sweep();
    if (this.#patience === 0) return 0;
    if (++this.#unreadSeconds > this.#patience) this.cut();
    return this.#unreadSeconds > 1 ? this.#unreadBytes + this.#ownBytes() : 0;
  }

  #stopWaiting(): void {
    this.#commons.unidentifiedBytesLeft += this.#unidentifiedBytes;
    this.#unidentifiedBytes = 0;
  }

  #ownBytes(): number {
    const { rawHeaders, url = "", method } = this.message;
    const fixed = OVERHEAD_BYTES + url.length + (method === "GET" ? 0 : WINDOW_BYTES);
    return rawHeaders.reduce((sum, text) => sum + text.length, fixed);
  }
}

function incomplete(): StatusError {
  return badRequest("the connection closed before the body was complete");
}
