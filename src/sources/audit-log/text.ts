// Streams the text of an audit log of any size.
import { createReadStream } from "node:fs";
import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { decodeTextStream, InvalidTextError } from "../../base/text.ts";
import { messageOf, UsageError } from "../../base/usage-error.ts";

const CHUNK_BYTES = 2 ** 18;
const GZIP_MAGIC = Buffer.of(0x1f, 0x8b);
const CAUSES = new Map([
  ["ENOENT", "there is no such file"],
  ["EISDIR", "it is a folder; name the logs in it"],
  ["Z_BUF_ERROR", "the gzip data is cut off; copy the file again, or unpack what is there with `gunzip < FILE`"],
  ["Z_DATA_ERROR", "the gzip data is damaged; copy the file again"],
]);

/** Gzipped or not, in UTF-8 or in UTF-16 with a byte order mark. The path "-" is standard input. */
export async function* streamLogText(path: string, file: string): AsyncIterable<string> {
  try {
    const raw = await peekMagic(path === "-" ? process.stdin : createReadStream(path, { highWaterMark: CHUNK_BYTES }));
    yield* decodeTextStream(raw.magic.equals(GZIP_MAGIC) ? gunzip(raw.bytes) : raw.bytes);
  } catch (thrown) {
    const cause =
      thrown instanceof InvalidTextError
        ? "it is not UTF-8, UTF-16 or gzip; unpack it, or save it as UTF-8"
        : (CAUSES.get((thrown as NodeJS.ErrnoException).code ?? "") ?? messageOf(thrown));
    throw new UsageError(`cannot read ${file}: ${cause}`);
  }
}

/** An error reaches whoever reads the result. */
function gunzip(bytes: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  return pipeline(Readable.from(bytes, { highWaterMark: 1 }), createGunzip({ chunkSize: CHUNK_BYTES }), () => {});
}

/** Returns the first two bytes, and a stream that still starts with them. */
async function peekMagic(source: AsyncIterable<Buffer>): Promise<{ magic: Buffer; bytes: AsyncIterable<Buffer> }> {
  const rest = source[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  while (head.length < 2) {
    const { done, value } = await rest.next();
    if (done) break;
    head = Buffer.concat([head, value]);
  }
  async function* bytes(): AsyncIterable<Buffer> {
    try {
      yield head;
      yield* { [Symbol.asyncIterator]: () => rest };
    } finally {
      await rest.return?.();
    }
  }
  return { magic: head.subarray(0, 2), bytes: bytes() };
}
