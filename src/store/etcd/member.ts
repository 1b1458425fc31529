// The connection to one member of etcd.
import { setMaxListeners } from "node:events";
import { isIP } from "node:net";
import { checkServerIdentity, createSecureContext } from "node:tls";
import {
  type ChannelCredentials,
  type ChannelOptions,
  Client,
  type ClientDuplexStream,
  connectivityState,
  credentials,
  experimental,
} from "@grpc/grpc-js";
import { SECOND } from "../../base/clock.ts";
import { trustOptions } from "../../outbound/trust.ts";
import type { Method } from "./methods.ts";
import type { EtcdTls } from "./options.ts";

const CHANNEL_OPTIONS: ChannelOptions = {
  "grpc.enable_http_proxy": 0,
  "grpc.enable_channelz": 0,
  // A transaction that is repeated would take its own success for a conflict.
  "grpc.enable_retries": 0,
  // A shared pool would hand a connection that has gone silent to its successor.
  "grpc.use_local_subchannel_pool": 1,
  "grpc.max_receive_message_length": -1,
  "grpc.keepalive_time_ms": 30 * SECOND,
  "grpc.keepalive_timeout_ms": 10 * SECOND,
};

/** Longer than a write may take, so that one that is under way still gets its answer. */
const CLOSE_GRACE_MS = 10 * SECOND;
const SCHEME = "kubevouch-etcd";
const ADDRESS_OPTION = "kubevouch.address";

export class Member {
  readonly #client: Client;
  readonly #sockets = new AbortController();

  constructor(url: string, tls: EtcdTls | undefined) {
    const { host: authority, hostname, port } = new URL(url);
    const host = hostname.replace(/^\[|\]$/g, "");
    const { signal } = this.#sockets;
    setMaxListeners(0, signal);
    const address = {
      host,
      port: Number(port || (tls ? 443 : 80)),
      // gRPC may try once more after it is closed, and Node.js connects a socket whose signal is already aborted.
      get signal(): AbortSignal {
        return signal.aborted ? AbortSignal.timeout(0) : signal;
      },
    };
    const security = tls ? buildCredentials(host, tls) : credentials.createInsecure();
    this.#client = new Client(`${SCHEME}:///${authority}`, security, {
      ...CHANNEL_OPTIONS,
      [ADDRESS_OPTION]: address,
      // gRPC would send an address as the TLS server name, which Node.js refuses. The certificate is still held to it.
      ...(tls && isIP(host) && { "grpc.ssl_target_name_override": "etcd" }),
    });
  }

  /** Rejects with gRPC's `ServiceError`. */
  call<Request, Response>(method: Method<Request, Response>, request: Request, timeout: number): Promise<Response> {
    return new Promise((resolve, reject) => {
      const { path, encode, decode } = method;
      this.#client.makeUnaryRequest(
        path,
        encode,
        decode,
        request,
        { deadline: Date.now() + timeout },
        (error, reply) => (error ? reject(error) : resolve(reply as Response)),
      );
    });
  }

  stream<Request, Response>({
    path,
    encode,
    decode,
  }: Method<Request, Response>): ClientDuplexStream<Request, Response> {
    return this.#client.makeBidiStreamRequest(path, encode, decode);
  }

  /**
   * gRPC leaves it to the peer to close a socket. So a member that is frozen would keep one for each attempt to reach
   * it, and one in a TLS handshake would keep the process from ending.
   */
  close(): void {
    const isConnected = this.#client.getChannel().getConnectivityState(false) === connectivityState.READY;
    this.#client.close();
    setTimeout(() => this.#sockets.abort(), isConnected ? CLOSE_GRACE_MS : 0).unref();
  }
}

function buildCredentials(host: string, { ca, key, cert }: EtcdTls): ChannelCredentials {
  const options = trustOptions({ ca, cert, key });
  return credentials.createFromSecureContext(options.secureContext ?? createSecureContext(options), {
    checkServerIdentity: (_, certificate) => checkServerIdentity(host, certificate),
  });
}

/** Gives gRPC a member's address, which it passes to `net.connect`. That looks the name up, and obeys the signal. */
class MemberResolver implements experimental.Resolver {
  readonly #announce: () => void;
  #isAnnounced = false;

  static getDefaultAuthority({ path }: experimental.GrpcUri): string {
    return path;
  }

  constructor(_: experimental.GrpcUri, listener: experimental.ResolverListener, options: ChannelOptions) {
    const endpoints = experimental.statusOrFromValue([{ addresses: [options[ADDRESS_OPTION]] }]);
    this.#announce = () => listener(endpoints, {}, null, "");
  }

  updateResolution(): void {
    if (!this.#isAnnounced) process.nextTick(this.#announce);
    this.#isAnnounced = true;
  }

  /** An idle channel destroys its resolver, and asks it again later. */
  destroy(): void {
    this.#isAnnounced = false;
  }
}

experimental.registerResolver(SCHEME, MemberResolver);
