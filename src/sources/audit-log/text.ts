// Streams the text of an audit log of any size.
import { createReadStream } from "node:fs";
import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { decodeTextStream } from "../../base/text.ts";
import { messageOf, UsageError } from "../../base/usage-error.ts";

/** Larger chunks are no faster, and their text lands where V8 frees it late. */
const CHUNK_BYTES = 2 ** 16;
/** Firehose can compress again what CloudWatch has compressed. */
const MAX_GZIP_LAYERS = 2;
/** Each format's name, the offset of its signature, and the signature in hex. */
const PACKED_FORMATS = [
  ["gzip", 0, "1f8b"],
  ["zip", 0, "504b0304"],
  ["zstd", 0, "28b52ffd"],
  ["xz", 0, "fd377a585a00"],
  ["bzip2", 4, "314159265359"],
  ["Parquet", 0, "5041523115"],
  ["tar", 256, "007573746172"],
] as const;
const HEAD_BYTES = 262;

/** The gzip data is cut off or damaged, after the text that was already given. */
export class DamagedFileError extends Error {
  override readonly name = "DamagedFileError";
}

/**
 * Gzipped or not, in UTF-8 or in UTF-16 with a byte order mark. The path "-" is standard input. A log can be cut off
 * inside a character, so a stray byte becomes U+FFFD.
 */
export async function* streamLogText(path: string, file: string): AsyncIterable<string> {
  try {
    const raw = path === "-" ? process.stdin : createReadStream(path, { highWaterMark: CHUNK_BYTES });
    yield* decodeTextStream(await unpack(raw, MAX_GZIP_LAYERS), { fatal: false });
  } catch (thrown) {
    if ((thrown as NodeJS.ErrnoException).code?.startsWith("Z_")) throw new DamagedFileError();
    throw new UsageError(`cannot read ${file}: ${messageOf(thrown)}`);
  }
}

async function unpack(source: AsyncIterable<Buffer>, layers: number): Promise<AsyncIterable<Buffer>> {
  const { head, bytes } = await peek(source, HEAD_BYTES);
  const [format] = PACKED_FORMATS.find(([, at, hex]) => head.toString("hex", at, at + hex.length / 2) === hex) ?? [];
  if (!format) return bytes;
  if (format !== "gzip" || layers === 0) throw new Error(`it is a ${format} file; unpack it first`);
  // An error reaches whoever reads the result.
  const gunzip = createGunzip({ chunkSize: CHUNK_BYTES });
  return unpack(
    pipeline(Readable.from(bytes, { highWaterMark: 1 }), gunzip, () => {}),
    layers - 1,
  );
}

/** Returns at least `size` bytes if there are that many, and a stream that still starts with them. */
async function peek(
  source: AsyncIterable<Buffer>,
  size: number,
): Promise<{ head: Buffer; bytes: AsyncIterable<Buffer> }> {
  const rest = source[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  while (head.length < size) {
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
  return { head, bytes: bytes() };
}
