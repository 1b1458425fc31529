// An index of one resource by one field, such as pods by `spec.nodeName`.
import type { KubeObject } from "../model/objects.ts";
import type { StoredChange } from "./stored-change.ts";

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
    const [oldValue, newValue] = this.valuesIn(change);
    if (oldValue === newValue) return;
    if (oldValue !== undefined && this.#keys.get(oldValue)?.delete(change.key) && this.#keys.get(oldValue)?.size === 0)
      this.#keys.delete(oldValue);
    if (newValue !== undefined)
      this.#keys.set(newValue, (this.#keys.get(newValue) ?? new Set<string>()).add(change.key));
  }
}
