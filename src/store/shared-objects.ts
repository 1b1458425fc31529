import { freezeJson } from "../base/json.ts";
import type { KubeObject } from "../model/objects.ts";
import { decodeObject } from "./encoding.ts";

const MOST_BYTES = 1024 * 1024;

/** Decoded objects that are read again and again. Each is frozen, and is given only for the revision that wrote it. */
export class SharedObjects {
  readonly #read: (key: string, revision: number) => Uint8Array;
  readonly #known = new Map<string, { revision: number; object: KubeObject }>();
  #bytes = 0;

  constructor(read: (key: string, revision: number) => Uint8Array) {
    this.#read = read;
  }

  get(key: string, revision: number): KubeObject {
    const known = this.#known.get(key);
    if (known?.revision === revision) return known.object;
    const value = this.#read(key, revision);
    const object = freezeJson(decodeObject(value, revision));
    this.#makeRoom(value.length);
    this.#known.set(key, { revision, object });
    return object;
  }

  #makeRoom(bytes: number): void {
    this.#bytes += bytes;
    if (this.#bytes <= MOST_BYTES) return;
    this.#known.clear();
    this.#bytes = bytes;
  }
}
