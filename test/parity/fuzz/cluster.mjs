// A random cluster, as the writes that make and change it.
import { Context } from "../lib/context.mjs";

export const collectionOf = (object) => Context.prototype.collection(object);
export const pathOf = (object) => `${collectionOf(object)}/${object.metadata.name}`;
/** Nulls, which remove a key in a patch, are left out. */
export const creation = (object) => ({
  method: "POST",
  path: collectionOf(object),
  body: JSON.parse(JSON.stringify(object, (_, value) => value ?? undefined)),
});
export const deletion = (path) => ({ method: "DELETE", path: `${path}?gracePeriodSeconds=0` });

/**
 * A slot is a name that may be taken. `make()` gives a new object for it. To update the stored one, `change(made)`
 * picks a merge patch from a new object, or `update(stored)` gives a write to a subresource.
 */
export class Cluster {
  #dice;
  #slots;
  #stored = new Map();

  constructor(dice, slots) {
    this.#dice = dice;
    this.#slots = slots;
  }

  /** Roughly what is stored: close enough to aim questions. */
  get objects() {
    return [...this.#stored.values()];
  }

  /** The writes that create, update or delete about this share of the slots. */
  mutate(share) {
    return this.#slots.filter(() => this.#dice.next() < share).flatMap((slot) => this.#mutate(slot));
  }

  #mutate(slot) {
    const stored = this.#stored.get(slot);
    if (!stored) return [this.#create(slot)];
    if ((slot.change || slot.update) && this.#dice.next() < 0.55) return [this.#update(slot, stored)];
    this.#stored.delete(slot);
    return [deletion(pathOf(stored)), ...(this.#dice.next() < 0.4 ? [this.#create(slot)] : [])];
  }

  #create(slot) {
    this.#stored.set(slot, slot.make());
    return creation(this.#stored.get(slot));
  }

  #update(slot, stored) {
    if (slot.change) {
      const body = slot.change(slot.make());
      this.#stored.set(slot, { ...stored, ...body, spec: stored.spec && { ...stored.spec, ...body.spec } });
      return { method: "PATCH", path: pathOf(stored), body };
    }
    const { method, subresource, body, spec } = slot.update(stored);
    this.#stored.set(slot, { ...stored, spec: { ...stored.spec, ...spec } });
    return { method, path: pathOf(stored) + subresource, body };
  }
}
