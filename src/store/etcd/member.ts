// The connection to one member of etcd.
import { isIP } from "node:net";
import { checkServerIdentity } from "node:tls";
import { Channel, type ChannelCredentials, type ClientOptions, credentials } from "@grpc/grpc-js";
import { Etcd3, type IOptions } from "etcd3";
import { SECOND } from "../../base/clock.ts";
import type { EtcdTls } from "./options.ts";
import { closingSockets } from "./sockets.ts";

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
  const security = closingSockets(tls ? credentialsFor(host, tls) : credentials.createInsecure());
  // gRPC would send an address as the TLS server name, which Node.js refuses. The certificate is still held to it.
  const options = tls && isIP(host) ? { ...CHANNEL_OPTIONS, "grpc.ssl_target_name_override": "etcd" } : CHANNEL_OPTIONS;
  const grpcOptions: ClientOptions = { channelFactoryOverride: (address) => new Channel(address, security, options) };
  return new Etcd3({ hosts: url, grpcOptions, faultHandling: NO_RETRIES });
}

function credentialsFor(host: string, { ca, key, cert }: EtcdTls): ChannelCredentials {
  const [authorities, ownKey, ownCert] = [ca, key, cert].map((text) => (text ? Buffer.from(text) : null));
  return credentials.createSsl(authorities, ownKey, ownCert, {
    checkServerIdentity: (_, certificate) => checkServerIdentity(host, certificate),
  });
}
