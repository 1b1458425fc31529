// The connection to one member of etcd.
import { isIP, type Socket } from "node:net";
import { checkServerIdentity, createSecureContext } from "node:tls";
import { Channel, type ChannelCredentials, type ClientOptions, credentials } from "@grpc/grpc-js";
import { Etcd3, type IOptions } from "etcd3";
import { SECOND } from "../../base/clock.ts";
import { trustOptions } from "../../outbound/trust.ts";
import type { EtcdTls } from "./options.ts";

const CHANNEL_OPTIONS = {
  "grpc.enable_http_proxy": 0,
  // A shared pool would hand a connection that has gone silent to its successor.
  "grpc.use_local_subchannel_pool": 1,
  "grpc.max_receive_message_length": -1,
  "grpc.keepalive_time_ms": 30 * SECOND,
  "grpc.keepalive_timeout_ms": 10 * SECOND,
};

/** The library would repeat a transaction whose outcome is unknown, and take its own success for a conflict. */
const ONCE = { execute: async <T>(call: () => T): Promise<T> => call() };
const NO_RETRIES = { host: () => ONCE, global: ONCE } as unknown as IOptions["faultHandling"];

export function connectToMember(url: string, tls: EtcdTls | undefined): Etcd3 {
  const host = new URL(url).hostname.replace(/^\[|\]$/g, "");
  const security = closingSockets(tls ? buildCredentials(host, tls) : credentials.createInsecure());
  // gRPC would send an address as the TLS server name, which Node.js refuses. The certificate is still held to it.
  const options = tls && isIP(host) ? { ...CHANNEL_OPTIONS, "grpc.ssl_target_name_override": "etcd" } : CHANNEL_OPTIONS;
  const grpcOptions: ClientOptions = { channelFactoryOverride: (address) => new Channel(address, security, options) };
  return new Etcd3({ hosts: url, grpcOptions, faultHandling: NO_RETRIES });
}

function buildCredentials(host: string, { ca, key, cert }: EtcdTls): ChannelCredentials {
  const options = trustOptions({ ca, cert, key });
  return credentials.createFromSecureContext(options.secureContext ?? createSecureContext(options), {
    checkServerIdentity: (_, certificate) => checkServerIdentity(host, certificate),
  });
}

/** Longer than a write may take, so that one that is under way still gets its answer. */
const CLOSE_GRACE_MS = 10 * SECOND;

/**
 * Closes the sockets of a channel that is closed. gRPC leaves that to the peer, so a member that is frozen would keep
 * one for each attempt to reach it, and one in a TLS handshake would keep the process from ending.
 */
export function closingSockets(credentials: ChannelCredentials): ChannelCredentials {
  const createConnector = credentials._createSecureConnector.bind(credentials);
  credentials._createSecureConnector = (...parameters) => {
    const connector = createConnector(...parameters);
    const sockets = new Set<Socket>();
    let closed = false;
    return {
      waitForReady: () => connector.waitForReady(),
      getCallCredentials: () => connector.getCallCredentials(),
      connect(socket) {
        if (closed) return Promise.reject(new Error("the connection was given up"));
        sockets.add(socket.once("close", () => sockets.delete(socket)));
        return connector.connect(socket);
      },
      destroy() {
        closed = true;
        connector.destroy();
        for (const socket of sockets) dispose(socket);
      },
    };
  };
  return credentials;
}

function dispose(socket: Socket): void {
  if (socket.bytesRead === 0) socket.destroy();
  else setTimeout(() => socket.destroy(), CLOSE_GRACE_MS).unref();
}
