// Encodes and decodes the bytes of a backup file, format 2. Format 1 differs only in that values have no checksums.
import { createHash } from "node:crypto";
import type { FileHandle } from "node:fs/promises";
import { UsageError } from "../base/usage-error.ts";
import { unknownFormat } from "../store/encoding.ts";
import type { BackupEntries, BackupEntry } from "./contents.ts";

export const SIGNATURE = "kubevouch backup ";

const FORMAT_VERSION = 2;
const HEADER = new RegExp(`^${SIGNATURE}(\\d{1,9})\\n`);
const LENGTHS_BYTES = 8;
const CHECKSUM_BYTES = 32;
const CHUNK_BYTES = 256 * 1024;
/** Far above any object. It keeps a damaged length from being allocated. */
const MAX_ENTRY_BYTES = 64 * 1024 * 1024;

export async function* encodeBackup(entries: BackupEntries): AsyncIterable<Buffer> {
  const hash = createHash("sha256");
  let parts: Uint8Array[] = [Buffer.from(`${SIGNATURE}${FORMAT_VERSION}\n`)];
  let size = 0;
  const take = (): Buffer => {
    const chunk = Buffer.concat(parts);
    [parts, size] = [[], 0];
    hash.update(chunk);
    return chunk;
  };
  for await (const entry of entries) {
    const frame = encodeFrame(entry);
    parts.push(frame);
    size += frame.length;
    if (size >= CHUNK_BYTES) yield take();
  }
  yield take();
  yield hash.digest();
}

function encodeFrame({ name, value }: BackupEntry): Buffer {
  const [lengths, nameBytes] = [Buffer.alloc(LENGTHS_BYTES), Buffer.from(name)];
  if (nameBytes.length + value.length > MAX_ENTRY_BYTES) throw new UsageError(`${name} is too large for a backup`);
  lengths.writeUInt32BE(nameBytes.length, 0);
  lengths.writeUInt32BE(value.length, 4);
  return Buffer.concat([lengths, nameBytes, value]);
}

/** The checksum comes last, so no entry is to be trusted before the iteration has ended without an error. */
export async function* decodeBackup(file: FileHandle, path: string): AsyncIterable<BackupEntry> {
  const start = await readHeaderLength(file, path);
  const end = (await file.stat()).size - CHECKSUM_BYTES;
  const body = new HashingReader(file, end, path);
  await body.take(start);
  while (body.remaining > 0) {
    const lengths = await body.take(LENGTHS_BYTES);
    const nameLength = lengths.readUInt32BE(0);
    const frame = await body.take(nameLength + lengths.readUInt32BE(4));
    yield { name: frame.toString("utf8", 0, nameLength), value: frame.subarray(nameLength) };
  }
  if (!body.hash.digest().equals(await readAt(file, end, CHECKSUM_BYTES))) throw damagedError(path);
}

export function damagedError(path: string): UsageError {
  return new UsageError(`${path} is damaged or cut short: copy it again, or restore another backup`);
}

async function readHeaderLength(file: FileHandle, path: string): Promise<number> {
  const start = (await readAt(file, 0, SIGNATURE.length + 10)).toString("latin1");
  const [header, format] = HEADER.exec(start) ?? [];
  if (!header) throw new UsageError(`${path} is not a backup: give a file that kubevouch backup wrote`);
  if (Number(format) === 1 || Number(format) === FORMAT_VERSION) return header.length;
  throw unknownFormat(path, format, FORMAT_VERSION);
}

async function readAt(file: FileHandle, position: number, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, position);
  return buffer.subarray(0, bytesRead);
}

/** Hands out the bytes of a file up to `end`, in order. */
class HashingReader {
  readonly hash = createHash("sha256");
  readonly #file: FileHandle;
  readonly #end: number;
  readonly #path: string;
  #position = 0;
  #buffered: Buffer = Buffer.alloc(0);

  constructor(file: FileHandle, end: number, path: string) {
    this.#file = file;
    this.#end = end;
    this.#path = path;
  }

  get remaining(): number {
    return this.#end - this.#position + this.#buffered.length;
  }

  async take(length: number): Promise<Buffer> {
    if (length > Math.min(this.remaining, MAX_ENTRY_BYTES)) throw damagedError(this.#path);
    while (this.#buffered.length < length) await this.#readAhead(Math.max(CHUNK_BYTES, length - this.#buffered.length));
    const taken = this.#buffered.subarray(0, length);
    this.#buffered = this.#buffered.subarray(length);
    return taken;
  }

  async #readAhead(maxBytes: number): Promise<void> {
    const chunk = await readAt(this.#file, this.#position, Math.min(maxBytes, this.#end - this.#position));
    if (chunk.length === 0) throw damagedError(this.#path);
    this.hash.update(chunk);
    this.#position += chunk.length;
    this.#buffered = Buffer.concat([this.#buffered, chunk]);
  }
}
