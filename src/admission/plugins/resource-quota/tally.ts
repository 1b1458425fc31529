// The sum of what the objects of one resource in one namespace use.
import { nextSlice, sliceIsOver } from "../../../base/time-slices.ts";
import type { KubeObject, ResourceId } from "../../../model/objects.ts";
import { minus, plus, type ResourceList, ZERO } from "../../../model/resource-list.ts";
import type { ResourceQuota } from "../../../model/types/resource-policy.ts";
import type { Store } from "../../../store/store.ts";
import { isInScope, type Usage, usageAt, usageOf } from "./usage.ts";

/** Sums of usage, one for each distinct `scopes` and `until`. */
type Groups = Map<string, Usage & { readonly amounts: ResourceList }>;

/**
 * It counts what is stored at the moment of its making, in slices, and must be given every change from that moment on.
 * Sums do not depend on their order, so the two can interleave.
 */
export class Tally {
  /** Rejects if the store's history has let go of that moment. */
  readonly counted: Promise<void>;
  #isCounted = false;
  /** Objects that are in the same scopes share one sum, so a quota is answered without a look at any object. */
  readonly #totals: Groups = new Map();
  /** The part of the totals that has an end, and the time as of which those that have ended were taken out. */
  readonly #ending: Groups = new Map();
  #asOf = 0;
  #nextDeadline = Infinity;

  constructor(store: Store, resource: ResourceId, namespace: string) {
    this.counted = this.#count(store, resource, namespace);
  }

  get isCounted(): boolean {
    return this.#isCounted;
  }

  /** No pod that is being deleted stops counting before this time. */
  nextDeadline(now: number): number {
    this.#advance(now);
    return this.#nextDeadline;
  }

  replace(before: Usage | undefined, after: Usage | undefined): void {
    if (before) this.#merge(before, minus);
    if (after) this.#merge(after, plus);
  }

  usedIn(quota: ResourceQuota, names: readonly string[], now: number): ResourceList {
    this.#advance(now);
    const used: ResourceList = new Map(names.map((name) => [name, ZERO]));
    for (const group of this.#totals.values()) {
      if (!isInScope(quota, group)) continue;
      // Either list can be long, and a tenant chooses how many groups there are.
      for (const name of (group.amounts.size < used.size ? group.amounts : used).keys())
        if (used.has(name)) used.set(name, plus(used.get(name), group.amounts.get(name)));
    }
    return used;
  }

  async #count(store: Store, resource: ResourceId, namespace: string): Promise<void> {
    for (const value of store.values({ resource, namespace, revision: store.revision })) {
      if (sliceIsOver()) await nextSlice(`namespace/${namespace}`);
      const read = (): KubeObject => value.object();
      this.#merge(usageOf(resource, read), plus);
    }
    this.#isCounted = true;
  }

  #merge(given: Usage, combine: typeof plus): void {
    const usage = usageAt(given, this.#asOf);
    mergeGroup(this.#totals, { ...usage, until: undefined }, combine);
    if (usage.until === undefined) return;
    mergeGroup(this.#ending, usage, combine);
    this.#nextDeadline = Math.min(this.#nextDeadline, usage.until);
  }

  #advance(now: number): void {
    if (now <= this.#nextDeadline) return;
    [this.#asOf, this.#nextDeadline] = [now, Infinity];
    for (const [key, group] of this.#ending) {
      const left = usageAt(group, now);
      if (left.until !== undefined) this.#nextDeadline = Math.min(this.#nextDeadline, left.until);
      else {
        this.#ending.delete(key);
        this.replace({ ...group, until: undefined }, left);
      }
    }
  }
}

function mergeGroup(groups: Groups, { amounts, scopes, until }: Usage, combine: typeof plus): void {
  const key = JSON.stringify([scopes, until]);
  const group = groups.get(key) ?? { scopes, until, amounts: new Map() };
  for (const [name, quantity] of amounts) {
    const sum = combine(group.amounts.get(name), quantity);
    if (sum.billionths === 0n) group.amounts.delete(name);
    else group.amounts.set(name, sum);
  }
  if (group.amounts.size > 0) groups.set(key, group);
  else groups.delete(key);
}
