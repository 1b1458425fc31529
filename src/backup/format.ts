// The bytes of a backup file. docs/backup.md describes them.
import { createHash } from "node:crypto";
import type { FileHandle } from "node:fs/promises";
import { UsageError } from "../base/usage-error.ts";
import { unknownFormat } from "../store/encoding.ts";
import type { Entries, Entry } from "./contents.ts";

export const SIGNATURE = "kubevouch backup ";

const FORMAT = 1;
const HEADING = new RegExp(`^${SIGNATURE}(\\d{1,9})\\n`);
const LENGTHS = 8;
const CHECKSUM = 32;
const CHUNK = 256 * 1024;
/** Far above any object. It keeps a damaged length from being allocated. */
const LONGEST_ENTRY = 64 * 1024 * 1024;

export async function* encodeBackup(entries: Entries): AsyncIterable<Buffer> {
  const hash = createHash("sha256");
  let parts: Uint8Array[] = [Buffer.from(`${SIGNATURE}${FORMAT}\n`)];
  let size = 0;
  const take = (): Buffer => {
    const chunk = Buffer.concat(parts);
    [parts, size] = [[], 0];
    hash.update(chunk);
    return chunk;
  };
  for await (const entry of entries) {
    const frame = frameOf(entry);
    parts.push(frame);
    size += frame.length;
    if (size >= CHUNK) yield take();
  }
  yield take();
  yield hash.digest();
}

function frameOf({ name, value }: Entry): Buffer {
  const [lengths, nameBytes] = [Buffer.alloc(LENGTHS), Buffer.from(name)];
  if (nameBytes.length + value.length > LONGEST_ENTRY) throw new UsageError(`${name} is too large for a backup`);
  lengths.writeUInt32BE(nameBytes.length, 0);
  lengths.writeUInt32BE(value.length, 4);
  return Buffer.concat([lengths, nameBytes, value]);
}

/** The checksum comes last, so no entry is to be trusted before the iteration has ended without an error. */
export async function* decodeBackup(file: FileHandle, path: string): AsyncIterable<Entry> {
  const start = await headingLength(file, path);
  const end = (await file.stat()).size - CHECKSUM;
  const body = new HashingReader(file, end, path);
  await body.take(start);
  while (body.left > 0) {
    const lengths = await body.take(LENGTHS);
    const nameLength = lengths.readUInt32BE(0);
    const frame = await body.take(nameLength + lengths.readUInt32BE(4));
    yield { name: frame.toString("utf8", 0, nameLength), value: frame.subarray(nameLength) };
  }
  if (!body.hash.digest().equals(await readAt(file, end, CHECKSUM))) throw damaged(path);
}

export function damaged(path: string): UsageError {
  return new UsageError(`${path} is damaged or cut short: copy it again, or restore another backup`);
}

async function headingLength(file: FileHandle, path: string): Promise<number> {
  const start = (await readAt(file, 0, SIGNATURE.length + 10)).toString("latin1");
  const [heading, format] = HEADING.exec(start) ?? [];
  if (!heading) throw new UsageError(`${path} is not a backup: give a file that kubevouch backup wrote`);
  if (Number(format) === FORMAT) return heading.length;
  throw unknownFormat(path, format, FORMAT);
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
  #ahead: Buffer = Buffer.alloc(0);

  constructor(file: FileHandle, end: number, path: string) {
    this.#file = file;
    this.#end = end;
    this.#path = path;
  }

  get left(): number {
    return this.#end - this.#position + this.#ahead.length;
  }

  async take(length: number): Promise<Buffer> {
    if (length > Math.min(this.left, LONGEST_ENTRY)) throw damaged(this.#path);
    while (this.#ahead.length < length) await this.#readAhead(Math.max(CHUNK, length - this.#ahead.length));
    const taken = this.#ahead.subarray(0, length);
    this.#ahead = this.#ahead.subarray(length);
    return taken;
  }

  async #readAhead(most: number): Promise<void> {
    const chunk = await readAt(this.#file, this.#position, Math.min(most, this.#end - this.#position));
    if (chunk.length === 0) throw damaged(this.#path);
    this.hash.update(chunk);
    this.#position += chunk.length;
    this.#ahead = Buffer.concat([this.#ahead, chunk]);
  }
}
