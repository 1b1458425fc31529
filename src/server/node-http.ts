// Between Node.js's two HTTP servers and the app's requests and responses.
import { X509Certificate } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { Http2ServerRequest, type Http2ServerResponse } from "node:http2";
import type { DetailedPeerCertificate, TLSSocket } from "node:tls";
import { MINUTE } from "../model/clock.ts";
import { badRequest, StatusError, tooLarge } from "../model/status.ts";
import type { HttpRequest, HttpResponse, Stream } from "./http.ts";

export type NodeRequest = IncomingMessage | Http2ServerRequest;
export type NodeResponse = ServerResponse | Http2ServerResponse;

type Peer = Pick<HttpRequest, "certificates" | "peerAddress">;

const MOST_BODY_BYTES = 3 * 2 ** 20;
const peers = new WeakMap<object, Peer>();

export function requestOf(message: NodeRequest): HttpRequest {
  const { certificates, peerAddress } = peerOf(message);
  return {
    method: message.method ?? "",
    url: message.url ?? "",
    headers: headersOf(message.rawHeaders),
    certificates,
    peerAddress,
    body: () => readBody(message),
  };
}

function headersOf(raw: readonly string[]): Map<string, string[]> {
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

function peerOf(message: NodeRequest): Peer {
  const connection = (message instanceof Http2ServerRequest && message.stream.session) || message.socket;
  const peer = peers.get(connection) ?? {
    certificates: chainOf((message.socket as TLSSocket).getPeerCertificate?.(true)),
    peerAddress: message.socket.remoteAddress,
  };
  peers.set(connection, peer);
  return peer;
}

function chainOf(leaf: Partial<DetailedPeerCertificate> | null | undefined): X509Certificate[] {
  const seen = new Set<Buffer>();
  for (let each = leaf; each?.raw && !seen.has(each.raw); each = each.issuerCertificate) seen.add(each.raw);
  return Array.from(seen, (der) => new X509Certificate(der));
}

function readBody(message: NodeRequest): Promise<Uint8Array> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    let ended = false;
    const overdue = setTimeout(
      () => reject(new StatusError(408, "Timeout", "the body did not arrive within a minute")),
      MINUTE,
    );
    message.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size <= MOST_BODY_BYTES) chunks.push(chunk);
      else if (size - chunk.length <= MOST_BODY_BYTES)
        reject(tooLarge(`a request's body can have ${MOST_BODY_BYTES} bytes at most`));
    });
    message.on("end", () => {
      clearTimeout(overdue);
      ended = !message.aborted;
      if (ended) resolve(chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks));
    });
    message.on("close", () => {
      clearTimeout(overdue);
      if (!ended) reject(badRequest("the connection closed before the body was complete"));
    });
  });
}

export function send(target: NodeResponse, { code, headers, body }: HttpResponse): Promise<void> | undefined {
  const response = target as ServerResponse;
  if (typeof body !== "string" && !(body instanceof Uint8Array))
    return sendStream(response.writeHead(code, headers), body);
  if (code !== 304) headers["content-length"] = String(Buffer.byteLength(body));
  // With a text body Node.js would encode the headers' bytes a second time.
  response.writeHead(code, headers).end(headers.warning ? Buffer.from(body) : body);
  return undefined;
}

async function sendStream(response: ServerResponse, stream: Stream): Promise<void> {
  let resume = (): void => {};
  let state: "open" | "ending" | "closed" = isClosed(response) ? "closed" : "open";
  const become = (next: typeof state): void => {
    if (state !== "closed") state = next;
    stream.cancel?.();
    resume();
  };
  if (state === "closed") return stream.cancel?.();
  response.on("drain", () => resume()).once("close", () => become("closed"));
  void stream.ended?.then(() => become("ending"));
  response.flushHeaders();
  for await (const chunk of stream) {
    if (isClosed(response)) return;
    if (response.write(chunk) || state !== "open") continue;
    await new Promise<void>((resolve) => (resume = resolve));
    if (state !== "open") return void response.destroy();
  }
  response.end();
}

function isClosed(response: NodeResponse): boolean {
  return "stream" in response ? response.stream.destroyed : response.destroyed;
}
