// The TLS listener: the only code that accepts connections.
// Upstream: k8s.io/apiserver/pkg/server/secure_serving.go.
import { constants, type X509Certificate } from "node:crypto";
import { once } from "node:events";
import { createSecureServer, type Http2SecureServer } from "node:http2";
import type { AddressInfo, Socket } from "node:net";
import type { SecureContextOptions } from "node:tls";
import { type Clock, every, SECOND } from "../../base/clock.ts";
import type { Log } from "../../base/log.ts";
import { rateLimitedLog } from "../../base/log.ts";
import { messageOf, UsageError } from "../../base/usage-error.ts";
import { AnswerMemory } from "./answer-memory.ts";
import type { NodeRequest, NodeResponse } from "./body.ts";
import { Connections } from "./connections.ts";
import { type App, failureResponse, type Stream } from "./http.ts";
import { type ListenerLimits, MAX_HEADER_BYTES, MAX_HEADERS, MAX_OPEN_REQUESTS, UserQuota } from "./limits.ts";
import { buildRequest, readPeer } from "./node-http.ts";
import { type ListenerState, OpenRequest } from "./open-request.ts";
import { send } from "./send.ts";

export interface Certificates {
  readonly serving: { readonly cert: string; readonly key: string };
  /** Advertised to clients, so that they can choose a certificate. Authenticators verify it, not the handshake. */
  readonly clientAuthorities: readonly X509Certificate[];
  readonly proxyAuthorities: readonly X509Certificate[];
}

export interface ListenerOptions {
  readonly host: string;
  readonly port: number;
  readonly certificates: Certificates;
  readonly totals: ListenerLimits;
  readonly clock: Clock;
  readonly log: Log;
}

const DRAIN_TIMEOUT = 10 * SECOND;
// A resumed session has no certificate chain, and a renegotiated one could change it under a connection.
const SECURE_OPTIONS = constants.SSL_OP_NO_TICKET | constants.SSL_OP_NO_RENEGOTIATION;

// A Go client puts all its watches on one connection, and a proxy may impersonate hundreds of groups.
const CONNECTION_LIMITS = {
  maxSessionMemory: 512,
  maxHeaderListPairs: MAX_HEADERS,
  settings: { maxConcurrentStreams: MAX_OPEN_REQUESTS, maxHeaderListSize: MAX_HEADER_BYTES },
};

export class Listener {
  readonly #server: Http2SecureServer;
  readonly #app: App;
  readonly #options: ListenerOptions;
  readonly #log: Log;
  readonly #connections: Connections;
  readonly #shared: ListenerState;
  readonly #streams = new Set<Stream>();
  readonly #arrived: OpenRequest[] = [];
  #inFlight = 0;
  #stopSweeping: (() => void) | undefined;
  #drained: (() => void) | undefined;

  constructor(app: App, options: ListenerOptions) {
    this.#app = app;
    this.#options = options;
    this.#log = rateLimitedLog(options.log, options.clock);
    this.#connections = new Connections(options.totals);
    this.#shared = {
      connections: this.#connections,
      answerMemory: new AnswerMemory(options.totals.unreadBytes),
      bodyBytes: new UserQuota(options.totals.bodyBytes),
      pendingAuthenticationBytesLeft: options.totals.pendingAuthenticationBytes,
      onClosed: () => --this.#inFlight === 0 && this.#drained?.(),
    };
    this.#server = createSecureServer({
      ...buildSecureContext(options.certificates),
      requestCert: true,
      rejectUnauthorized: false,
      allowHTTP1: true,
      noDelay: true,
      ...CONNECTION_LIMITS,
    });
    // The HTTP/1.1 side reads these from the server, and createSecureServer takes no option for them.
    Object.assign(this.#server, { maxHeaderSize: MAX_HEADER_BYTES, maxHeadersCount: MAX_HEADERS + 1 });
    this.#server.on("request", (request, response) => this.#open(request, response));
    this.#server.on("connection", (socket: Socket) => this.#connections.accept(socket));
    this.#server.prependListener("secureConnection", (socket: Socket) => this.#connections.secured(socket));
    this.#server.on("session", (session) => this.#connections.secured(session.socket, session));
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
    this.#stopSweeping = every(this.#options.clock, SECOND, () => {
      this.#connections.sweep();
      this.#shared.answerMemory.sweep();
    });
    return (this.#server.address() as AddressInfo).port;
  }

  /** Uses these certificates for new connections. Open ones keep theirs. */
  setCertificates(certificates: Certificates): void {
    this.#server.setSecureContext(buildSecureContext(certificates));
  }

  /** Takes no new connection, ends watches, lets other requests finish for a while, and then closes what is left. */
  async drain(): Promise<void> {
    const closed = new Promise((resolve) => this.#server.close(resolve));
    for (const { session } of this.#connections.all()) session?.close();
    let deadline: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => {
      this.#drained = resolve;
      for (const stream of this.#streams) stream.cancel?.();
      if (this.#inFlight === 0) resolve();
      else deadline = setTimeout(resolve, DRAIN_TIMEOUT).unref();
    });
    clearTimeout(deadline);
    await new Promise(setImmediate);
    this.#stopSweeping?.();
    for (const connection of this.#connections.all()) connection.destroy();
    await closed;
  }

  #open(request: NodeRequest, response: NodeResponse): void {
    const connection = this.#connections.of(("stream" in request && request.stream.session) || request.socket);
    if (!connection) return void response.destroy();
    // HTTP/2 has a setting for this. An HTTP/1.1 client could send any number without waiting for the answers.
    if (!connection.session && connection.requests.size >= MAX_OPEN_REQUESTS) return void connection.destroy();
    // A stream that is reset before its turn no longer shows its connection's certificates.
    connection.peer ??= readPeer(request);
    const open = new OpenRequest(request, response, connection, this.#shared);
    this.#inFlight++;
    response.on("close", () => open.close());
    if (this.#arrived.push(open) === 1) setImmediate(() => this.#serveArrived());
  }

  /**
   * Serves together all requests that arrived in one turn of the event loop, by when their small bodies are here too.
   * Under load, an access review takes 70% more CPU time if each request has a `setImmediate` of its own.
   */
  #serveArrived(): void {
    for (const open of this.#arrived.splice(0)) void this.#serve(open);
  }

  async #serve(open: OpenRequest): Promise<void> {
    let stream: Stream | undefined;
    try {
      let refusal = open.checkHeaderCount() ?? open.reservePendingAuthentication();
      if (!refusal && open.hasLargeHead) refusal = await open.awaitTurn();
      const answer = refusal ? failureResponse(refusal) : await this.#app(buildRequest(open));
      open.answered();
      if (typeof answer.body !== "string" && "cancel" in answer.body) stream = answer.body;
      if (stream) this.#streams.add(stream);
      if (this.#drained) stream?.cancel?.();
      await send(open, answer);
    } catch (thrown) {
      this.#log.warn("a response was cut short", { error: messageOf(thrown) });
      open.cut();
    } finally {
      if (stream) this.#streams.delete(stream);
    }
  }
}

function buildSecureContext({ serving, clientAuthorities, proxyAuthorities }: Certificates): SecureContextOptions {
  const ca = [...clientAuthorities, ...proxyAuthorities].map(String);
  return { ...serving, ca, minVersion: "TLSv1.2", secureOptions: SECURE_OPTIONS };
}
