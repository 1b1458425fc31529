// Converts between Node.js' HTTP/1.1 and HTTP/2 messages and `HttpRequest` and `HttpResponse`.
import { X509Certificate } from "node:crypto";
import type { ServerResponse } from "node:http";
import type { DetailedPeerCertificate, TLSSocket } from "node:tls";
import type { NodeRequest } from "./body.ts";
import type { Peer } from "./connections.ts";
import { type HttpRequest, type HttpResponse, isStream, type Stream } from "./http.ts";
import { TIMEOUT_SECONDS } from "./limits.ts";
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
    certificates: parseChain((socket as TLSSocket).getPeerCertificate?.(true)),
    peerAddress: socket.remoteAddress,
  };
}

function parseChain(leaf: Partial<DetailedPeerCertificate> | null | undefined): X509Certificate[] {
  const seen = new Set<Buffer>();
  for (let each = leaf; each?.raw && !seen.has(each.raw); each = each.issuerCertificate) seen.add(each.raw);
  return Array.from(seen, (der) => new X509Certificate(der));
}

export function send(open: OpenRequest, { code, headers, body }: HttpResponse): Promise<void> | undefined {
  const response = open.response as ServerResponse;
  if (isStream(body)) return sendStream(open, response.writeHead(code, headers), body);
  if (code !== 304) headers["content-length"] = String(Buffer.byteLength(body));
  // With a text body Node.js would encode the headers' bytes a second time.
  response.writeHead(code, headers).end(headers.warning ? Buffer.from(body) : body);
  open.awaitReader(body.length, TIMEOUT_SECONDS.unread);
  return undefined;
}

async function sendStream(open: OpenRequest, response: ServerResponse, stream: Stream): Promise<void> {
  let resume = (): void => {};
  let isEnding = false;
  const end = (): void => {
    isEnding = true;
    stream.cancel?.();
    resume();
  };
  open.whenClosed(end);
  if (isClosed(open)) return;
  response.on("drain", () => resume());
  void stream.ended?.then(end);
  response.flushHeaders();
  for await (const chunk of stream) {
    if (isClosed(open)) return;
    if (response.write(chunk) || isEnding) continue;
    open.awaitReader(chunk.length, stream.ended ? TIMEOUT_SECONDS.unreadWatch : TIMEOUT_SECONDS.unread);
    await new Promise<void>((resolve) => (resume = resolve));
    if (isEnding) return void response.destroy();
    open.readerCaughtUp();
  }
  open.awaitReader(response.writableLength, TIMEOUT_SECONDS.unread);
  response.end();
}

function isClosed({ isClosed, response }: OpenRequest): boolean {
  return isClosed || ("stream" in response ? response.stream.destroyed : response.destroyed);
}
