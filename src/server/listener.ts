// The only code that accepts connections.
import { constants, type X509Certificate } from "node:crypto";
import { once } from "node:events";
import { createSecureServer, type Http2SecureServer, type ServerHttp2Session } from "node:http2";
import type { AddressInfo, Socket } from "node:net";
import type { SecureContextOptions } from "node:tls";
import { SECOND } from "../model/clock.ts";
import type { Log } from "../model/log.ts";
import { messageOf, UsageError } from "../model/usage-error.ts";
import type { App, Stream } from "./http.ts";
import { type NodeRequest, type NodeResponse, requestOf, send } from "./node-http.ts";

export interface Certificates {
  readonly serving: { readonly cert: string; readonly key: string };
  /** Named to clients, so that they can choose a certificate. The authenticators verify it, not the handshake. */
  readonly clientAuthorities: readonly X509Certificate[];
  readonly proxyAuthorities: readonly X509Certificate[];
}

export interface ListenerOptions {
  readonly host: string;
  readonly port: number;
  readonly certificates: Certificates;
  readonly log: Log;
}

const DRAIN_MILLISECONDS = 10 * SECOND;
// A resumed session has no certificate chain, and a renegotiated one could change it under a connection.
const SECURE_OPTIONS = constants.SSL_OP_NO_TICKET | constants.SSL_OP_NO_RENEGOTIATION;

const MOST_HEADER_BYTES = 2 ** 20;
// A Go client puts all its watches on one connection, and a proxy may impersonate hundreds of groups.
const CONNECTION_LIMITS = {
  maxSessionMemory: 512,
  maxHeaderListPairs: 2000,
  settings: { maxConcurrentStreams: 1000, maxHeaderListSize: MOST_HEADER_BYTES },
};

export class Listener {
  readonly #server: Http2SecureServer;
  readonly #app: App;
  readonly #options: ListenerOptions;
  readonly #sockets = new Set<Socket>();
  readonly #sessions = new Set<ServerHttp2Session>();
  readonly #streams = new Set<Stream>();
  #inFlight = 0;
  #drained: (() => void) | undefined;

  constructor(app: App, options: ListenerOptions) {
    this.#app = app;
    this.#options = options;
    this.#server = createSecureServer({
      ...secureContextOf(options.certificates),
      requestCert: true,
      rejectUnauthorized: false,
      allowHTTP1: true,
      noDelay: true,
      ...CONNECTION_LIMITS,
    });
    // The HTTP/1.1 side reads this from the server, and createSecureServer takes no option for it.
    Object.assign(this.#server, { maxHeaderSize: MOST_HEADER_BYTES });
    this.#server.on("request", (request, response) => void this.#serve(request, response));
    this.#server.on("connection", (socket: Socket) => track(this.#sockets, socket));
    this.#server.on("session", (session) => track(this.#sessions, session));
  }

  /** Resolves to the port. */
  async listen(): Promise<number> {
    const { host, port } = this.#options;
    try {
      await once(this.#server.listen(port, host), "listening");
    } catch (thrown) {
      const busy = (thrown as NodeJS.ErrnoException).code === "EADDRINUSE";
      throw new UsageError(
        busy
          ? `port ${port} of ${host} is in use: stop what listens there, or pass another --secure-port`
          : `cannot listen on port ${port} of ${host}: ${messageOf(thrown)}`,
      );
    }
    return (this.#server.address() as AddressInfo).port;
  }

  /** For connections from now on. Open ones stay. */
  present(certificates: Certificates): void {
    this.#server.setSecureContext(secureContextOf(certificates));
  }

  /** Takes no new connection, ends watches, lets other requests finish for a while, and then closes what is left. */
  async drain(): Promise<void> {
    const closed = new Promise((resolve) => this.#server.close(resolve));
    for (const session of this.#sessions) session.close();
    let deadline: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => {
      this.#drained = resolve;
      for (const stream of this.#streams) stream.cancel?.();
      if (this.#inFlight === 0) resolve();
      else deadline = setTimeout(resolve, DRAIN_MILLISECONDS).unref();
    });
    clearTimeout(deadline);
    await new Promise(setImmediate);
    for (const socket of this.#sockets) socket.destroy();
    await closed;
  }

  async #serve(request: NodeRequest, response: NodeResponse): Promise<void> {
    this.#inFlight++;
    response.once("close", () => --this.#inFlight === 0 && this.#drained?.());
    let stream: Stream | undefined;
    try {
      const answer = await this.#app(requestOf(request));
      if (typeof answer.body !== "string" && "cancel" in answer.body) stream = answer.body;
      if (stream) this.#streams.add(stream);
      if (this.#drained) stream?.cancel?.();
      await send(response, answer);
    } catch (thrown) {
      // The status line may be out already. A broken connection tells the client that the body is not whole.
      this.#options.log.warn("a response was cut short", { error: messageOf(thrown) });
      response.destroy(new Error("cut short"));
    } finally {
      if (stream) this.#streams.delete(stream);
    }
  }
}

function secureContextOf({ serving, clientAuthorities, proxyAuthorities }: Certificates): SecureContextOptions {
  const ca = [...clientAuthorities, ...proxyAuthorities].map(String);
  return { ...serving, ca, minVersion: "TLSv1.2", secureOptions: SECURE_OPTIONS };
}

function track<T extends NodeJS.EventEmitter>(open: Set<T>, item: T): void {
  open.add(item);
  item.once("close", () => open.delete(item));
}
