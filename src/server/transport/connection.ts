import type { ServerHttp2Session } from "node:http2";
import type { Socket } from "node:net";
import { MOST_HEADER_BYTES, OVERHEAD_BYTES, SECONDS } from "./bounds.ts";
import type { HttpRequest } from "./http.ts";
import type { OpenRequest } from "./open-request.ts";

export type Peer = Pick<HttpRequest, "certificates" | "peerAddress">;

/** One TCP connection, from before its handshake. */
export class Connection {
  readonly requests = new Set<OpenRequest>();
  session: ServerHttp2Session | undefined;
  peer: Peer | undefined;
  /** The first who authenticated on it. */
  user: string | undefined;
  readonly #socket: Socket;
  #idleSecondsLeft = SECONDS.handshake;
  #secondsLeft = Number.POSITIVE_INFINITY;

  constructor(socket: Socket) {
    this.#socket = socket;
  }

  /** Only a finished handshake or a whole request counts as use. Pings and parts of headers do not. */
  used(): void {
    this.#idleSecondsLeft = SECONDS.idle;
  }

  /** Leaves the client a moment to read what was sent, which a reset could take from it. */
  closeSoon(): void {
    this.#secondsLeft = Math.min(this.#secondsLeft, SECONDS.closing);
  }

  destroy(): void {
    this.#socket.destroy();
  }

  /** Lets a second pass. Returns the bytes that the server holds because this client does not read or finish. */
  sweep(): number {
    if (--this.#secondsLeft < 0) this.destroy();
    else if (this.requests.size === 0 && --this.#idleSecondsLeft < 0) this.#closeIdle();
    let held = this.user === undefined ? this.#mostUnfinishedBytes() : 0;
    for (const request of this.requests) held += request.sweep();
    return held;
  }

  #closeIdle(): void {
    if (this.session) this.session.close();
    else this.destroy();
    this.closeSoon();
  }

  /** Node.js does not tell how much it holds of certificates and unfinished headers. It is no more than was received. */
  #mostUnfinishedBytes(): number {
    return Math.max(0, Math.min(this.#socket.bytesRead - OVERHEAD_BYTES, MOST_HEADER_BYTES));
  }
}
