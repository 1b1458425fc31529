// A cache of the decoded objects that admission reads for every write, such as Namespaces and ServiceAccounts.
// Without it a pod create takes 9% more CPU time.
import { freezeJson } from "../base/json.ts";
import type { KubeObject } from "../model/objects.ts";
import { decodeObject } from "./encoding.ts";

const MAX_BYTES = 1024 * 1024;

/** Each object is frozen, and is returned only for the revision that wrote it. */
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
    this.#clearIfFull(value.length);
    this.#known.set(key, { revision, object });
    return object;
  }

  #clearIfFull(bytes: number): void {
    this.#bytes += bytes;
    if (this.#bytes <= MAX_BYTES) return;
    this.#known.clear();
    this.#bytes = bytes;
  }
}
