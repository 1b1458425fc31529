// All open connections. One sweep a second enforces their timeouts, so that a request needs no timer.
import type { ServerHttp2Session } from "node:http2";
import type { Socket } from "node:net";
import { MINUTE } from "../../base/clock.ts";
import type { HttpRequest } from "./http.ts";
import { type ListenerLimits, MAX_HEADER_BYTES, OVERHEAD_BYTES, TIMEOUT_SECONDS } from "./limits.ts";

const KEEP_ALIVE_INTERVAL = 3 * MINUTE;

export type Peer = Pick<HttpRequest, "certificates" | "peerAddress">;

/** What a connection needs of its open requests. */
interface TrackedRequest {
  /** Called once a second. Returns the bytes held for a client that does not read. */
  sweep(): number;
  close(): void;
}

/** One TCP connection, from before its handshake. */
export class Connection {
  readonly requests = new Set<TrackedRequest>();
  session: ServerHttp2Session | undefined;
  peer: Peer | undefined;
  /** The first user who authenticated on it, other than the anonymous one. */
  user: string | undefined;
  readonly #socket: Socket;
  #idleSecondsLeft = TIMEOUT_SECONDS.handshake;
  #secondsLeft = Number.POSITIVE_INFINITY;

  constructor(socket: Socket) {
    this.#socket = socket;
  }

  /** Only a finished handshake or a whole request resets the idle timeout. Pings and partial headers do not. */
  markActive(): void {
    this.#idleSecondsLeft = TIMEOUT_SECONDS.idle;
  }

  /** Closes after a short delay, since an immediate TCP reset could discard a response that the client has not read. */
  closeSoon(): void {
    this.#secondsLeft = Math.min(this.#secondsLeft, TIMEOUT_SECONDS.closing);
  }

  destroy(): void {
    this.#socket.destroy();
  }

  /** Called once a second. Returns the bytes that the server holds because this client does not read or finish. */
  sweep(): number {
    if (--this.#secondsLeft < 0) this.destroy();
    else if (this.requests.size === 0 && --this.#idleSecondsLeft < 0) this.#closeIdle();
    let held = this.user === undefined ? this.#maxUnfinishedBytes() : 0;
    for (const request of this.requests) held += request.sweep();
    return held;
  }

  #closeIdle(): void {
    if (this.session) this.session.close();
    else this.destroy();
    this.closeSoon();
  }

  /** Node.js does not report what it buffers of certificates and partial headers, so the bytes received stand in. */
  #maxUnfinishedBytes(): number {
    return Math.max(0, Math.min(this.#socket.bytesRead - OVERHEAD_BYTES, MAX_HEADER_BYTES));
  }
}

export class Connections {
  readonly #totals: ListenerLimits;
  /** Node.js has no public way from a TLS socket or a session to the TCP socket. */
  readonly #byAddresses = new Map<string, Connection>();
  readonly #byCarrier = new WeakMap<object, Connection>();
  /** Each set has the oldest first. */
  readonly #unauthenticated = new Set<Connection>();
  readonly #authenticated = new Set<Connection>();
  readonly #byUser = new Map<string, Set<Connection>>();

  constructor(totals: ListenerLimits) {
    this.#totals = totals;
  }

  /**
   * At the limit, the oldest unauthenticated connection is closed.
   * Refusing the newest would let idle sockets lock everybody out.
   */
  accept(socket: Socket): void {
    if (socket.remotePort === undefined) return void socket.destroy();
    const connection = new Connection(socket);
    const addresses = addressKey(socket);
    this.#byAddresses.set(addresses, connection);
    socket.setKeepAlive(true, KEEP_ALIVE_INTERVAL).once("close", () => {
      if (this.#byAddresses.get(addresses) === connection) this.#byAddresses.delete(addresses);
      this.#forget(connection);
      for (const request of connection.requests) request.close();
    });
    if (this.#unauthenticated.add(connection).size > this.#totals.unauthenticatedConnections)
      this.#dropOldest(this.#unauthenticated);
  }

  secured(socket: Socket, session?: ServerHttp2Session): void {
    const connection = this.#byAddresses.get(addressKey(socket));
    if (!connection) return void (session ?? socket).destroy();
    this.#byCarrier.set(session ?? socket, connection);
    connection.session ??= session;
    connection.markActive();
  }

  /** `carrier` is an HTTP/2 session, or the TLS socket of HTTP/1.1. */
  of(carrier: object): Connection | undefined {
    return this.#byCarrier.get(carrier);
  }

  /** Marks a connection as authenticated. At the limit, the user with the most connections loses its oldest. */
  identify(connection: Connection, user: string): void {
    if (!this.#unauthenticated.delete(connection)) return;
    connection.user = user;
    this.#byUser.set(user, (this.#byUser.get(user) ?? new Set<Connection>()).add(connection));
    if (this.#authenticated.add(connection).size <= this.#totals.connections) return;
    this.#dropOldest([...this.#byUser.values()].reduce((largest, own) => (own.size > largest.size ? own : largest)));
  }

  sweep(): void {
    this.#sweep(this.#unauthenticated, this.#totals.unauthenticatedBytes);
    this.#sweep(this.#authenticated, this.#totals.unreadBytes);
  }

  all(): Connection[] {
    return [...this.#unauthenticated, ...this.#authenticated];
  }

  /** Over the limit, closes the connections that hold the most bytes first. */
  #sweep(connections: ReadonlySet<Connection>, maxBytes: number): void {
    const usage: { connection: Connection; bytes: number }[] = [];
    let excess = -maxBytes;
    for (const connection of connections) {
      const bytes = connection.sweep();
      if (bytes > 0) usage.push({ connection, bytes });
      excess += bytes;
    }
    if (excess <= 0) return;
    for (const { connection, bytes } of usage.sort((a, b) => b.bytes - a.bytes)) {
      if (excess > 0) this.#drop(connection);
      excess -= bytes;
    }
  }

  #dropOldest([oldest]: ReadonlySet<Connection>): void {
    if (oldest) this.#drop(oldest);
  }

  #drop(connection: Connection): void {
    this.#forget(connection);
    connection.destroy();
  }

  #forget(connection: Connection): void {
    this.#unauthenticated.delete(connection);
    this.#authenticated.delete(connection);
    if (connection.user === undefined) return;
    const own = this.#byUser.get(connection.user);
    if (own?.delete(connection) && own.size === 0) this.#byUser.delete(connection.user);
  }
}

function addressKey({ remoteAddress, remotePort, localAddress }: Socket): string {
  return `${remoteAddress} ${remotePort} ${localAddress}`;
}
