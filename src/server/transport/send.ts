// Writes an `HttpResponse` to its connection, as fast as the client reads and in turn with other long work.
import type { ServerResponse } from "node:http";
import { chargeSlice, nextSlice, sliceIsOver } from "../../base/time-slices.ts";
import { type Chunk, type HttpResponse, isStream, type Stream } from "./http.ts";
import { OVERHEAD_BYTES, TIMEOUT_SECONDS } from "./limits.ts";
import type { OpenRequest } from "./open-request.ts";

/** TLS copies what it is given. With pieces, the connections that send the same bytes each hold a copy of one piece. */
const PIECE_BYTES = 64 * 1024;
/** With its headers, an answer of this size stays under the 16 KiB at which a socket of Node.js 20 needs to drain. */
const MAX_HTTP1_BYTES_AT_ONCE = 12 * 1024;
/** About what encrypting and sending takes. Node.js does that after the write has returned. */
const BYTES_PER_MILLISECOND = 256 * 1024;

export function send(open: OpenRequest, { code, headers, body }: HttpResponse): Promise<void> | undefined {
  const response = open.response as ServerResponse;
  if (isStream(body)) return sendStream(open, response.writeHead(code, headers), body);
  const size = Buffer.byteLength(body);
  if (code !== 304) headers["content-length"] = String(size);
  if (size > ("stream" in response ? PIECE_BYTES : MAX_HTTP1_BYTES_AT_ONCE))
    return sendStream(open, response.writeHead(code, headers), lastByteApart(toBytes(body)));
  // With a text body Node.js would encode the headers' bytes a second time.
  response.writeHead(code, headers).end(headers.warning ? Buffer.from(body) : body);
  open.awaitReader(body.length, TIMEOUT_SECONDS.unread);
  open.hold(body.length);
  return undefined;
}

async function sendStream(open: OpenRequest, response: ServerResponse, stream: Stream): Promise<void> {
  let resume = (_hasRead: boolean): void => {};
  let patience = stream.ended ? TIMEOUT_SECONDS.unreadWatch : TIMEOUT_SECONDS.unread;
  const end = (): void => {
    patience = TIMEOUT_SECONDS.closing;
    stream.cancel?.();
    resume(false);
  };
  /** Resolves to false if the answer is broken off. */
  const write = async (chunk: Chunk): Promise<boolean> => {
    const whole = chunk.length > OVERHEAD_BYTES ? toBytes(chunk) : chunk;
    open.hold(whole.length);
    for (let start = 0; start < whole.length; start += PIECE_BYTES) {
      if (whole.length > OVERHEAD_BYTES && sliceIsOver()) await nextSlice(open.user);
      if (isClosed(open)) return false;
      const piece = typeof whole === "string" ? whole : whole.subarray(start, start + PIECE_BYTES);
      chargeSlice(piece.length / BYTES_PER_MILLISECOND);
      if (response.write(piece)) continue;
      open.awaitReader(piece.length, patience);
      if (!(await new Promise<boolean>((resolve) => (resume = resolve)))) return false;
      open.readerCaughtUp();
    }
    open.hold(0);
    return true;
  };
  open.whenClosed(end);
  if (isClosed(open)) return;
  response.on("drain", () => resume(true));
  void stream.ended?.then(end);
  response.flushHeaders();
  const chunks = stream[Symbol.asyncIterator]();
  // With `for await`, this function would keep the last chunk in memory while it waits for the next.
  const sendNext = (): Promise<boolean | "done"> =>
    chunks.next().then<boolean | "done">(({ done, value }) => (done ? "done" : write(value)));
  let outcome = await sendNext();
  while (outcome === true) outcome = await sendNext();
  if (!outcome && !isClosed(open)) response.destroy();
  if (!outcome) return void (await chunks.return?.());
  if (isClosed(open)) return;
  open.awaitReader(response.writableLength, TIMEOUT_SECONDS.unread);
  response.end();
}

/**
 * Node.js resets an HTTP/1.1 connection whose next request has several TLS records and comes before the socket's
 * "drain". The last byte is written after that event, so a client that waits for the whole answer cannot be too early.
 */
async function* lastByteApart(bytes: Uint8Array): Stream {
  yield bytes.subarray(0, -1);
  yield bytes.subarray(-1);
}

function toBytes(chunk: Chunk): Uint8Array {
  return typeof chunk === "string" ? Buffer.from(chunk) : chunk;
}

function isClosed({ isClosed, response }: OpenRequest): boolean {
  return isClosed || ("stream" in response ? response.stream.destroyed : response.destroyed);
}
