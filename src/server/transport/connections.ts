// All open connections. One sweep a second keeps their time limits, so that a request needs no timer.
import type { ServerHttp2Session } from "node:http2";
import type { Socket } from "node:net";
import { MINUTE } from "../../base/clock.ts";
import type { Totals } from "./bounds.ts";
import { Connection } from "./connection.ts";

const KEEP_ALIVE = 3 * MINUTE;

export class Connections {
  readonly #totals: Totals;
  /** Node.js has no public way from a TLS socket or a session to the TCP socket. */
  readonly #byEnds = new Map<string, Connection>();
  readonly #byCarrier = new WeakMap<object, Connection>();
  /** Each set has the oldest first. */
  readonly #strangers = new Set<Connection>();
  readonly #known = new Set<Connection>();
  readonly #byUser = new Map<string, Set<Connection>>();

  constructor(totals: Totals) {
    this.#totals = totals;
  }

  /** The oldest stranger makes room, since refusing the newest would let idle sockets lock everybody out. */
  accept(socket: Socket): void {
    if (socket.remotePort === undefined) return void socket.destroy();
    const connection = new Connection(socket);
    const ends = endsOf(socket);
    this.#byEnds.set(ends, connection);
    socket.setKeepAlive(true, KEEP_ALIVE).once("close", () => {
      if (this.#byEnds.get(ends) === connection) this.#byEnds.delete(ends);
      this.#forget(connection);
      for (const request of connection.requests) request.close();
    });
    if (this.#strangers.add(connection).size > this.#totals.strangers) this.#dropOldest(this.#strangers);
  }

  secured(socket: Socket, session?: ServerHttp2Session): void {
    const connection = this.#byEnds.get(endsOf(socket));
    if (!connection) return void (session ?? socket).destroy();
    this.#byCarrier.set(session ?? socket, connection);
    connection.session ??= session;
    connection.used();
  }

  /** `carrier` is an HTTP/2 session, or the TLS socket of HTTP/1.1. */
  of(carrier: object): Connection | undefined {
    return this.#byCarrier.get(carrier);
  }

  /** Whoever has the most connections makes room. */
  identify(connection: Connection, user: string): void {
    if (!this.#strangers.delete(connection)) return;
    connection.user = user;
    this.#byUser.set(user, (this.#byUser.get(user) ?? new Set<Connection>()).add(connection));
    if (this.#known.add(connection).size <= this.#totals.connections) return;
    this.#dropOldest([...this.#byUser.values()].reduce((most, own) => (own.size > most.size ? own : most)));
  }

  sweep(): void {
    this.#sweep(this.#strangers, this.#totals.strangerBytes);
    this.#sweep(this.#known, this.#totals.unreadBytes);
  }

  all(): Connection[] {
    return [...this.#strangers, ...this.#known];
  }

  /** Those that hold the most go first. */
  #sweep(connections: ReadonlySet<Connection>, mostBytes: number): void {
    const holders: { connection: Connection; bytes: number }[] = [];
    let excess = -mostBytes;
    for (const connection of connections) {
      const bytes = connection.sweep();
      if (bytes > 0) holders.push({ connection, bytes });
      excess += bytes;
    }
    if (excess <= 0) return;
    for (const { connection, bytes } of holders.sort((a, b) => b.bytes - a.bytes)) {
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
    this.#strangers.delete(connection);
    this.#known.delete(connection);
    if (connection.user === undefined) return;
    const own = this.#byUser.get(connection.user);
    if (own?.delete(connection) && own.size === 0) this.#byUser.delete(connection.user);
  }
}

function endsOf({ remoteAddress, remotePort, localAddress }: Socket): string {
  return `${remoteAddress} ${remotePort} ${localAddress}`;
}
