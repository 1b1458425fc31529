// Turns stored objects into the chunks of an answer: in slices, and within the memory for answers.
import type { Awaitable } from "../../base/async.ts";
import { nextSlice, sliceIsOver } from "../../base/time-slices.ts";
import { type Converter, converting } from "../../registry/converter.ts";
import type { Derivation, SharedReads, Steps } from "../../registry/shared-reads.ts";
import { IDLE } from "../../registry/watch/watch.ts";
import type { StoredValue } from "../../store/stored-value.ts";
import type { Chunk, RequestConnection } from "../transport/http.ts";
import { OVERHEAD_BYTES } from "../transport/limits.ts";

/** An object that is yet to be written out. */
export interface ObjectPart {
  readonly value: StoredValue;
  readonly encoding: Derivation<Chunk>;
  /** Whether others are about to send the same. A large object is shared anyway. */
  readonly isShared: boolean;
}

/** Undefined is a step of work that gave nothing. */
export type Part = string | ObjectPart | typeof IDLE | undefined;

/** Access is checked once for each chunk, which on a replica takes a call to etcd. */
const CHUNK_BYTES = 256 * 1024;
/** From this size on, an object is a chunk by itself, and all who send it share its bytes. */
const SHARED_BYTES = 64 * 1024;

export function encodingOf(id: string, write: (value: StoredValue) => Steps<string>): Derivation<Chunk> {
  return {
    id,
    *make(value) {
      const text = yield* write(value);
      if (text.length >= SHARED_BYTES) return Buffer.from(text);
      // In V8, a piece of a string keeps all of it in memory, until it is copied.
      return text.length * 2 < value.size ? Buffer.from(text).toString() : text;
    },
    bytesOf: ({ length }) => length,
  };
}

/** Makes the body of one answer. */
export class Sender {
  readonly #reads: SharedReads;
  readonly #user: string;
  readonly #connection: RequestConnection | undefined;
  readonly #converter: Converter | undefined;
  /** What did not fit into the chunk before. */
  #carried: ObjectPart | Uint8Array | undefined;

  constructor(reads: SharedReads, user: string, connection: RequestConnection | undefined, converter?: Converter) {
    this.#converter = converter;
    this.#reads = reads;
    this.#user = user;
    this.#connection = connection;
  }

  /** A whole answer. It may wait, and the handler chain then checks access again. */
  async one(part: ObjectPart): Promise<Chunk> {
    await this.#reserve(part.value.size);
    return this.#encode(part);
  }

  /**
   * Undefined at the end, or once the client is gone. A chunk ends where a part does. It may have waited, so access is
   * to be checked before it is sent.
   */
  async nextChunk(parts: AsyncIterator<Part>): Promise<Chunk | undefined> {
    let text = "";
    let room = OVERHEAD_BYTES;
    while (!this.#connection?.isClosed) {
      if (sliceIsOver()) {
        if (text) return text;
        await nextSlice(this.#user);
      }
      const next = this.#carried ? { value: this.#carried, done: false } : await parts.next();
      this.#carried = undefined;
      let part: Part | Uint8Array = next.value;
      if (next.done || (part === IDLE && text)) return text || undefined;
      if (typeof part === "object" && "encoding" in part) {
        const size = this.#sizeOf(part);
        if (text && (size >= SHARED_BYTES || text.length + size > CHUNK_BYTES)) return this.#carry(part, text);
        if (text.length + size > room) {
          room = size >= SHARED_BYTES ? size : CHUNK_BYTES;
          await this.#reserve(room);
          if (this.#connection?.isClosed) break;
        }
        part = await this.#encode(part);
      }
      if (typeof part === "string") text += part;
      else if (part instanceof Uint8Array) return text ? this.#carry(part, text) : part;
    }
    return undefined;
  }

  #carry(part: ObjectPart | Uint8Array, text: string): string {
    this.#carried = part;
    return text;
  }

  async #reserve(bytes: number): Promise<void> {
    await this.#connection?.reserve(bytes);
    if (sliceIsOver()) await nextSlice(this.#user);
  }

  #sizeOf({ value, encoding, isShared }: ObjectPart): number {
    return (isShared ? this.#reads.find(encoding, value)?.length : undefined) ?? value.size;
  }

  #encode({ value, encoding, isShared }: ObjectPart): Awaitable<Chunk> {
    const keep = isShared || value.size >= SHARED_BYTES;
    return converting(this.#converter, () => this.#reads.derive(encoding, value, this.#user, keep));
  }
}
