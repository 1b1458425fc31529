import type { KubeObject } from "../model/objects.ts";
import type { StoredChange } from "./stored-change.ts";

/** The keys of one resource's objects, by the value of one field. */
export class FieldIndex {
  readonly field: string;
  readonly #read: (object: KubeObject) => string;
  readonly #keys = new Map<string, Set<string>>();

  constructor(field: string, read: (object: KubeObject) => string) {
    this.field = field;
    this.#read = read;
  }

  keysWith(value: string): Iterable<string> {
    return this.#keys.get(value) ?? [];
  }

  /** The values that the field had before and has after a change. */
  valuesIn({ before, after }: StoredChange): [string | undefined, string | undefined] {
    return [before && this.#read(before), after && this.#read(after)];
  }

  apply(change: StoredChange): void {
    const [was, is] = this.valuesIn(change);
    if (was === is) return;
    if (was !== undefined && this.#keys.get(was)?.delete(change.key) && this.#keys.get(was)?.size === 0)
      this.#keys.delete(was);
    if (is !== undefined) this.#keys.set(is, (this.#keys.get(is) ?? new Set<string>()).add(change.key));
  }
}
