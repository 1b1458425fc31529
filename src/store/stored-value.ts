// What one revision wrote to a key, read only as far as it is asked for.
import type { KubeObject } from "../model/objects.ts";
import { StatusError } from "../model/status.ts";
import type { SmallMetadata } from "./cluster.ts";

/** Reads what a revision wrote to a key. */
export interface ValueReader {
  size(key: string, revision: number): number;
  json(key: string, revision: number): string;
  object(key: string, revision: number): KubeObject;
  metadata(key: string, revision: number): SmallMetadata;
}

/** It holds nothing of the object, so it can wait. A read throws a 410 once the store has let go of the value. */
export class StoredValue {
  readonly key: string;
  readonly revision: number;
  /** Whether it reads the same for all who have this revision, so that what is made of it can be shared. */
  readonly isExact: boolean;
  readonly #reader: ValueReader;
  #size: number | undefined;

  constructor(key: string, revision: number, reader: ValueReader, isExact = true) {
    this.isExact = isExact;
    this.key = key;
    this.revision = revision;
    this.#reader = reader;
  }

  /** In bytes, as it is stored. */
  get size(): number {
    this.#size ??= this.#reader.size(this.key, this.revision);
    return this.#size;
  }

  /** Without a resource version. */
  json(): string {
    return this.#reader.json(this.key, this.revision);
  }

  object(): KubeObject {
    return this.#reader.object(this.key, this.revision);
  }

  metadata(): SmallMetadata {
    return this.#reader.metadata(this.key, this.revision);
  }

  /** The same value, which reads as `standIn` where it would throw a 410. */
  orElse(standIn: KubeObject): StoredValue {
    const or =
      <T>(read: () => T, instead: T): (() => T) =>
      () => {
        try {
          return read();
        } catch (thrown) {
          if (thrown instanceof StatusError && thrown.code === 410) return instead;
          throw thrown;
        }
      };
    return new StoredValue(
      this.key,
      this.revision,
      {
        size: or(() => this.size, 0),
        json: or(() => this.json(), JSON.stringify(standIn)),
        object: or(() => this.object(), standIn),
        metadata: or(() => this.metadata(), standIn.metadata),
      },
      false,
    );
  }
}
