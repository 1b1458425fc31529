// One request's use of its connection: reading its body, timeouts, and the memory that it holds.
import { nextSlice } from "../../base/time-slices.ts";
import { badRequest, StatusError } from "../../model/status.ts";
import { ANONYMOUS } from "../../model/users.ts";
import type { AnswerHolder, AnswerMemory } from "./answer-memory.ts";
import { BodyReader, bufferedBody, bufferedSize, discardBody, type NodeRequest, type NodeResponse } from "./body.ts";
import type { Connection, Connections } from "./connections.ts";
import type { RequestConnection } from "./http.ts";
import type { UserQuota } from "./limits.ts";
import {
  MAX_ANONYMOUS_BODY_BYTES,
  MAX_BODY_BYTES,
  MAX_DISCARDED_BYTES,
  MAX_HEADERS,
  MAX_QUERY_PARAMETERS,
  OVERHEAD_BYTES,
  tooManyRequests,
  WINDOW_BYTES,
} from "./limits.ts";

/** The state that all requests of one listener share. */
export interface ListenerState {
  readonly connections: Connections;
  readonly answerMemory: AnswerMemory;
  readonly bodyBytes: UserQuota;
  pendingAuthenticationBytesLeft: number;
  onClosed(): void;
}

/** A request on a connection, from its headers until its answer is out or its client is gone. */
export class OpenRequest implements RequestConnection, AnswerHolder {
  readonly message: NodeRequest;
  readonly response: NodeResponse;
  readonly connection: Connection;
  isClosed = false;
  readonly #shared: ListenerState;
  #user = ANONYMOUS;
  #bufferedSize: number | undefined;
  #body: BodyReader | undefined;
  #whenClosed: (() => void) | undefined;
  #pendingAuthenticationBytes = 0;
  #holdsMemory = false;
  #unreadBytes = 0;
  #unreadSeconds = 0;
  /** 0 while the server is not waiting for the client to read. */
  #readTimeoutSeconds = 0;

  constructor(message: NodeRequest, response: NodeResponse, connection: Connection, shared: ListenerState) {
    this.message = message;
    this.response = response;
    this.connection = connection;
    this.#shared = shared;
    connection.requests.add(this);
  }

  /** On HTTP/1.1 Node.js drops the headers past its limit silently, and one could be `Impersonate-User`. */
  checkHeaderCount(): StatusError | undefined {
    if (this.message.rawHeaders.length <= 2 * MAX_HEADERS) return undefined;
    return new StatusError(431, undefined, `a request can have ${MAX_HEADERS} headers at most`);
  }

  /** A long URL or header can take tens of milliseconds to parse. */
  get hasLargeHead(): boolean {
    return this.#headBytes() > OVERHEAD_BYTES;
  }

  /** Lets other work go first. Meanwhile the head counts as a body does, and gets a 429 if there is no room for it. */
  async awaitTurn(): Promise<StatusError | undefined> {
    if (this.message.url?.split("&", MAX_QUERY_PARAMETERS + 1)[MAX_QUERY_PARAMETERS] !== undefined)
      return new StatusError(431, undefined, `a URL can have ${MAX_QUERY_PARAMETERS} parameters at most`);
    const [user, bytes] = [this.connection.user ?? ANONYMOUS, this.#headBytes()];
    if (!this.#shared.bodyBytes.take(user, bytes)) return tooManyRequests("too many large requests wait");
    await nextSlice(user);
    this.#shared.bodyBytes.release(user, bytes);
    return this.isClosed ? incomplete() : undefined;
  }

  /**
   * Returns a 429 if unauthenticated connections already hold too much memory. Anybody can make up a token, and the
   * request then waits for as long as a webhook or an issuer takes.
   */
  reservePendingAuthentication(): StatusError | undefined {
    if (this.connection.user !== undefined || this.message.headers.authorization === undefined) return undefined;
    const bytes = this.#estimateBytes();
    if (bytes > this.#shared.pendingAuthenticationBytesLeft)
      return tooManyRequests("too many requests wait to be authenticated");
    this.#shared.pendingAuthenticationBytesLeft -= bytes;
    this.#pendingAuthenticationBytes = bytes;
    return undefined;
  }

  identify(user: string): void {
    this.#user = user;
    this.#releasePendingAuthentication();
    if (this.connection.user === undefined && user !== ANONYMOUS)
      this.#shared.connections.identify(this.connection, user);
  }

  /** Whether the body was small and all here when this was first asked. */
  get isBodyBuffered(): boolean {
    this.#bufferedSize ??= this.message.method === "GET" ? -1 : bufferedSize(this.message);
    return this.#bufferedSize >= 0;
  }

  readBody(): Promise<Uint8Array> {
    if (this.isClosed) return Promise.reject(incomplete());
    if (this.isBodyBuffered) {
      const body = bufferedBody(this.message, this.#bufferedSize as number);
      return body ? Promise.resolve(body) : Promise.reject(incomplete());
    }
    const maxBytes = this.#user === ANONYMOUS ? MAX_ANONYMOUS_BODY_BYTES : MAX_BODY_BYTES;
    this.#body = new BodyReader(this.message, maxBytes, this.#shared.bodyBytes, this.#user);
    return this.#body.whole;
  }

  /** Call before the response is sent. On HTTP/2, Node.js itself ends a stream whose body was never read. */
  answered(): void {
    this.#releasePendingAuthentication();
    this.#body?.release();
    const { message } = this;
    if (message.complete || (!this.#body && "stream" in message)) return;
    const maxBytes = this.#user === ANONYMOUS ? MAX_ANONYMOUS_BODY_BYTES : MAX_DISCARDED_BYTES;
    discardBody(message, this.response, this.connection, maxBytes);
  }

  /** Whom the sending counts against. */
  get user(): string {
    return this.#user;
  }

  get unreadSeconds(): number {
    return this.#readTimeoutSeconds === 0 ? 0 : this.#unreadSeconds;
  }

  reserve(bytes: number): Promise<void> | undefined {
    if (bytes <= OVERHEAD_BYTES || this.isClosed) return undefined;
    this.#holdsMemory = true;
    return this.#shared.answerMemory.reserve(this, this.#user, bytes);
  }

  /** Records the size of what is being sent, in place of the reservation. A small answer is part of the overhead. */
  hold(bytes: number): void {
    const counts = bytes > OVERHEAD_BYTES && !this.isClosed;
    const held = this.#holdsMemory;
    this.#holdsMemory = counts;
    if (counts) this.#shared.answerMemory.hold(this, this.#user, bytes);
    else if (held) this.#shared.answerMemory.release(this, this.#user);
  }

  /** The client has `seconds` to read what was written, or is cut off. */
  awaitReader(bytes: number, seconds: number): void {
    this.#unreadBytes = bytes;
    this.#unreadSeconds = 0;
    this.#readTimeoutSeconds = seconds;
  }

  readerCaughtUp(): void {
    this.#readTimeoutSeconds = 0;
  }

  /** Breaks the stream or the connection, which tells the client that the response is incomplete. */
  cut(): void {
    this.#releasePendingAuthentication();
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
    this.hold(0);
    this.connection.requests.delete(this);
    this.connection.markActive();
    if (this.#body?.isReading) this.#body.refuse(incomplete());
    this.#whenClosed?.();
    this.#shared.onClosed();
  }

  /** Called once a second. Returns the bytes held for a response that has been unread for over a second. */
  sweep(): number {
    this.#body?.sweep();
    if (this.#readTimeoutSeconds === 0) return 0;
    if (++this.#unreadSeconds > this.#readTimeoutSeconds) this.cut();
    return this.#unreadSeconds > 1 ? this.#unreadBytes + this.#estimateBytes() : 0;
  }

  #releasePendingAuthentication(): void {
    this.#shared.pendingAuthenticationBytesLeft += this.#pendingAuthenticationBytes;
    this.#pendingAuthenticationBytes = 0;
  }

  #estimateBytes(): number {
    return OVERHEAD_BYTES + this.#headBytes() + (this.message.method === "GET" ? 0 : WINDOW_BYTES);
  }

  #headBytes(): number {
    const { rawHeaders, url = "" } = this.message;
    return rawHeaders.reduce((sum, text) => sum + text.length, url.length);
  }
}

function incomplete(): StatusError {
  return badRequest("the connection closed before the body was complete");
}
