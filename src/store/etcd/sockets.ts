import type { Socket } from "node:net";
import type { ChannelCredentials } from "@grpc/grpc-js";
import { SECOND } from "../../base/clock.ts";

/** Longer than a write may take, so that one that is under way still gets its answer. */
const GRACE = 10 * SECOND;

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
  else setTimeout(() => socket.destroy(), GRACE).unref();
}
