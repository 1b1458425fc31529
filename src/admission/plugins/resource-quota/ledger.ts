// The quotas of each namespace, and what is used of them: by stored objects, and by writes that are on their way.
//
// Admission charges a write to the quota's `status.used` with a compare-and-swap before the object is stored. Every
// replica sees that charge in the feed, and holds it as pending until it sees the object. So a recount, wherever it is
// made, cannot hand out again what has been promised.
import { isDeepStrictEqual } from "node:util";
import { type Clock, SECOND } from "../../../base/clock.ts";
import { own } from "../../../base/json.ts";
import type { KubeObject, ResourceId } from "../../../model/objects.ts";
import { minus, plus, type ResourceList, smaller, toQuantity, toResourceList } from "../../../model/resource-list.ts";
import { RESOURCE_QUOTAS, type ResourceQuota } from "../../../model/types/resource-policy.ts";
import type { Change } from "../../../store/cluster.ts";
import type { Store } from "../../../store/store.ts";
import type { StoredChange } from "../../../store/stored-change.ts";
import { Tally } from "./tally.ts";
import { growthIn, isOnlyCounted, resourceLimitedBy, usageOf } from "./usage.ts";

/** The author of admission's writes to a quota. */
export const CHARGE_AUTHOR = "system:apiserver/quota";
/** A write that fails after it was charged, as by losing a race for its name, holds its share for this long. */
export const PENDING_TIMEOUT = 10 * SECOND;

export interface Account {
  quota: ResourceQuota;
  /** The names that the quota limits, by the resource whose objects use them. */
  names: ReadonlyMap<ResourceId, readonly string[]>;
  /** Oldest first. */
  pending: { readonly amounts: ResourceList; readonly expires: number }[];
}

interface Books {
  readonly accounts: Map<string, Account>;
  /** Each is made when it is first needed. */
  readonly tallies: Map<ResourceId, Tally>;
}

export class QuotaLedger {
  readonly #store: Store;
  readonly #clock: Clock;
  readonly #byNamespace = new Map<string, Books>();
  #onChange: ((namespace: string, name: string) => void) | undefined;

  constructor(store: Store, clock: Clock) {
    this.#store = store;
    this.#clock = clock;
    store.followAll((change) => {
      const books = this.#byNamespace.get(change.namespace);
      if (books) this.#applyObject(books, change);
      if (change.resource === RESOURCE_QUOTAS) this.#applyQuota(change as Change as Change<ResourceQuota>);
    });
  }

  /** Without this, a quota is what its status says, which is then for a controller elsewhere to keep. */
  get isCounting(): boolean {
    return this.#onChange !== undefined;
  }

  /** The listener hears of each quota whose status may be out of date. Call this before the store starts. */
  startCounting(onChange: (namespace: string, name: string) => void): void {
    this.#onChange = onChange;
  }

  /** By the quota's name. Undefined for a namespace without quotas. */
  accountsIn(namespace: string): ReadonlyMap<string, Account> | undefined {
    return this.#byNamespace.get(namespace)?.accounts;
  }

  /** The namespace and name of each quota that limits this resource. */
  *quotasOn(resource: ResourceId): Iterable<[namespace: string, name: string]> {
    for (const [namespace, { accounts }] of this.#byNamespace)
      for (const [name, { names }] of accounts) if (names.has(resource)) yield [namespace, name];
  }

  /** Resolves once `usedOf` knows about this resource, unless the namespace's quotas have gone meanwhile. */
  async count(namespace: string, resource: ResourceId): Promise<void> {
    const tallies = this.#byNamespace.get(namespace)?.tallies;
    if (!tallies || !this.isCounting) return;
    const tally = tallies.get(resource) ?? new Tally(this.#store, resource, namespace);
    tallies.set(resource, tally);
    try {
      await tally.counted;
    } catch (thrown) {
      if (tallies.get(resource) === tally) tallies.delete(resource);
      throw thrown;
    }
  }

  /** What the resource's objects use under each name of the quota, pending writes included. */
  usedOf(account: Account, resource: ResourceId): ResourceList | undefined {
    const tally = this.#talliesOf(account)?.get(resource);
    if (!tally?.isCounted) return undefined;
    const used = tally.usedIn(account.quota, account.names.get(resource) ?? [], this.#clock.now());
    for (const { amounts } of this.#pendingOf(account))
      for (const [name, quantity] of amounts) if (used.has(name)) used.set(name, plus(used.get(name), quantity));
    return used;
  }

  /** The next time at which the quota's usage can fall without a write. Infinity if there is none. */
  nextDeadline(account: Account): number {
    const now = this.#clock.now();
    const ofPods = [...(this.#talliesOf(account)?.values() ?? [])].map((tally) => tally.nextDeadline(now));
    const times = [...ofPods, ...this.#pendingOf(account).map(({ expires }) => expires)];
    return times.reduce((first, time) => Math.min(first, time + 1), Infinity);
  }

  #talliesOf({ quota }: Account): ReadonlyMap<ResourceId, Tally> | undefined {
    return this.#byNamespace.get(quota.metadata.namespace ?? "")?.tallies;
  }

  #pendingOf(account: Account): Account["pending"] {
    const now = this.#clock.now();
    account.pending = account.pending.filter(({ amounts, expires }) => amounts.size > 0 && now <= expires);
    return account.pending;
  }

  #applyQuota({ namespace, name, after, author }: Change<ResourceQuota>): void {
    const books: Books = this.#byNamespace.get(namespace) ?? { accounts: new Map(), tallies: new Map() };
    const known = books.accounts.get(name);
    if (!after) books.accounts.delete(name);
    else if (!known) books.accounts.set(name, { quota: after, names: this.#namesOf(after), pending: [] });
    else {
      const before = known.quota;
      [known.quota, known.names] = [after, this.#namesOf(after)];
      // The author of another replica's write is not known.
      if (this.isCounting && (author ?? CHARGE_AUTHOR) === CHARGE_AUTHOR) this.#holdCharge(known, before);
    }
    if (books.accounts.size > 0) this.#byNamespace.set(namespace, books);
    else this.#byNamespace.delete(namespace);
    this.#onChange?.(namespace, name);
  }

  #namesOf({ spec, status }: ResourceQuota): Account["names"] {
    const names = new Map<ResourceId, string[]>();
    for (const name of Object.keys((this.isCounting ? spec : status)?.hard ?? {})) {
      const resource = resourceLimitedBy(name);
      if (resource && !names.get(resource)?.push(name)) names.set(resource, [name]);
    }
    return names;
  }

  /** A rise of `status.used` is a charge, as far as nothing that is already known explains it. */
  #holdCharge(account: Account, before: ResourceQuota): void {
    const recorded = toResourceList(account.quota.status?.used);
    const amounts: ResourceList = new Map();
    for (const [resource, names] of account.names) {
      const known = this.usedOf(account, resource);
      for (const name of names) {
        const earlier = own(before.status?.used, name);
        if (!known && earlier === undefined) continue;
        const rise = minus(recorded.get(name), toQuantity(earlier ?? "0"));
        const charge = known ? smaller(rise, minus(recorded.get(name), known.get(name))) : rise;
        if (charge.billionths > 0n) amounts.set(name, charge);
      }
    }
    if (amounts.size > 0) account.pending.push({ amounts, expires: this.#clock.now() + PENDING_TIMEOUT });
  }

  #applyObject({ accounts, tallies }: Books, change: StoredChange): void {
    const { resource, namespace, previous, deleted } = change;
    if (!this.isCounting || (isOnlyCounted(resource) && previous && !deleted)) return;
    const concerned = [...accounts].filter(([, { names }]) => names.has(resource));
    if (concerned.length === 0 && !tallies.has(resource)) return;
    const before = previous ? usageOf(resource, () => change.before as KubeObject) : undefined;
    const after = deleted ? undefined : usageOf(resource, () => change.after as KubeObject);
    if (isDeepStrictEqual(before, after)) return;
    tallies.get(resource)?.replace(before, after);
    for (const [name, account] of concerned) {
      const { quota, names, pending } = account;
      if (pending.length > 0)
        this.#settle(account, growthIn(quota, names.get(resource) ?? [], { before, after }, this.#clock.now()));
      this.#onChange?.(namespace, name);
    }
  }

  /** What an object has grown by is no longer pending. The newest charges go first, so that a failed write's expires. */
  #settle(account: Account, growth: ResourceList): void {
    const pending = this.#pendingOf(account).toReversed();
    for (let [name, left] of growth) {
      for (const { amounts } of pending) {
        const rest = minus(amounts.get(name), left);
        left = minus(left, amounts.get(name));
        if (rest.billionths > 0n) amounts.set(name, rest);
        else amounts.delete(name);
        if (left.billionths <= 0n) break;
      }
    }
  }
}
