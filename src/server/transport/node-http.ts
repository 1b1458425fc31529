// Makes an `HttpRequest` of Node.js' HTTP/1.1 or HTTP/2 message.
import type { TLSSocket } from "node:tls";
import type { NodeRequest } from "./body.ts";
import { readClientChain } from "./client-chain.ts";
import type { Peer } from "./connections.ts";
import type { HttpRequest } from "./http.ts";
import type { OpenRequest } from "./open-request.ts";

export function buildRequest(open: OpenRequest): HttpRequest {
  const { message, connection } = open;
  const { certificates, peerAddress } = connection.peer as Peer;
  return {
    method: message.method ?? "",
    url: message.url ?? "",
    headers: parseHeaders(message.rawHeaders),
    certificates,
    peerAddress,
    body: () => open.readBody(),
    connection: open,
  };
}

function parseHeaders(raw: readonly string[]): Map<string, string[]> {
  const headers = new Map<string, string[]>();
  for (let at = 0; at < raw.length; at += 2) {
    const name = (raw[at] as string).toLowerCase();
    const value = asUtf8(raw[at + 1] as string);
    const values = headers.get(name);
    if (values) values.push(value);
    else headers.set(name, [value]);
  }
  return headers;
}

/** Node.js gives a header's bytes as Latin-1, while names of users and groups are sent in UTF-8. */
function asUtf8(value: string): string {
  return /[\x80-\xff]/.test(value) ? Buffer.from(value, "latin1").toString() : value;
}

export function readPeer({ socket }: NodeRequest): Peer {
  return {
    certificates: readClientChain(socket as TLSSocket),
    peerAddress: socket.remoteAddress,
  };
}
