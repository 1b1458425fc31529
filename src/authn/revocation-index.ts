// The index of revoked credential ids.
import { REVOCATIONS, type Revocation } from "../model/types/kubevouch.ts";
import type { Change, Feed } from "../store/cluster.ts";
import { RevokedUsers } from "./revocation-users.ts";

interface RevokedId {
  /** The names of the Revocations that list the id. */
  readonly names: Set<string>;
  /** The latest expiry of the genuine credentials that have been presented under the id. */
  expires?: number;
}

/** An id is revoked for as long as any Revocation lists it, whatever the time. */
export class RevocationIndex {
  readonly users: RevokedUsers;
  readonly #byId = new Map<string, RevokedId>();
  readonly #listeners: ((name: string) => void)[] = [];

  constructor(feed: Feed) {
    this.users = new RevokedUsers(feed);
    feed.follow(REVOCATIONS, (change) => this.#apply(change));
  }

  get isEmpty(): boolean {
    return this.#byId.size === 0 && this.users.isEmpty;
  }

  has(id: string): boolean {
    return this.#byId.has(id);
  }

  /** Records when a revoked credential expires. Call it only for a credential whose signature was verified. */
  recordExpiry(id: string, expires: number): void {
    const entry = this.#byId.get(id);
    if (!entry || (entry.expires !== undefined && entry.expires >= expires)) return;
    entry.expires = expires;
    for (const name of entry.names) for (const listener of this.#listeners) listener(name);
  }

  recordedExpiry(id: string): number | undefined {
    return this.#byId.get(id)?.expires;
  }

  /** The listener gets the name of each Revocation for one of whose ids a later expiry was recorded. */
  onExpiryRecorded(listener: (name: string) => void): void {
    this.#listeners.push(listener);
  }

  #apply({ name, before, after }: Change<Revocation>): void {
    const listed = new Set(after?.spec?.credentialIDs);
    for (const id of listed) {
      const entry = this.#byId.get(id) ?? { names: new Set() };
      entry.names.add(name);
      this.#byId.set(id, entry);
    }
    for (const id of before?.spec?.credentialIDs ?? []) {
      const names = this.#byId.get(id)?.names;
      if (!listed.has(id) && names?.delete(name) && names.size === 0) this.#byId.delete(id);
    }
  }
}
