// Generated signing keys: their rotation, and how long a retired key keeps verifying.
import { createPrivateKey, createPublicKey, type KeyObject } from "node:crypto";
import { type Clock, HOUR, MINUTE, SECOND } from "../base/clock.ts";
import { generateKey } from "../pki/issue.ts";
import { readOrCreateText, type SecretText } from "../pki/secret-text.ts";
import { decodeKeyRecords, encodeKeyRecords, type KeyRecord, type KeyRecords } from "./key-records.ts";
import { KeyRing, keyIdOf, type Payload, type Signer } from "./key-ring.ts";
import { LEEWAY_MS } from "./verifier.ts";

/** A key is kept while a Secret holds a legacy token that it signed. A new token has this long to reach its Secret. */
const LEGACY_STORE_GRACE_MS = 10 * MINUTE;

type Usage = Pick<KeyRecord, "lastExpiry" | "signedLegacy">;

/**
 * The generated key that signs tokens, and its predecessors while their tokens live. It keeps `ring` up to date.
 * A token is signed only once its key's stored record covers its expiry, so a crash cannot drop a key too early.
 * Each change is a compare-and-swap that is retried on a conflict, so no replica undoes another's.
 */
export class RotatingKeys implements Signer {
  readonly ring: KeyRing;
  readonly #storage: SecretText;
  readonly #clock: Clock;
  #text: string;
  #records: KeyRecords;
  /** What the stored record of the signing key covers. Unknown after a write that failed, and may yet have landed. */
  #covered: Usage | undefined;
  #alsoVerifying: readonly KeyObject[] = [];
  #lastTask: Promise<unknown> = Promise.resolve();
  #pendingTasks = 0;

  static open(storage: SecretText, clock: Clock): Promise<RotatingKeys> {
    const create = (): string => encodeKeyRecords({ signing: newRecord(clock.now()), retired: [] });
    return readOrCreateText(storage, create, (text) => new RotatingKeys(storage, clock, text));
  }

  private constructor(storage: SecretText, clock: Clock, text: string) {
    this.#storage = storage;
    this.#clock = clock;
    this.#text = text;
    this.#records = decodeKeyRecords(text, storage.place);
    this.#covered = this.#records.signing;
    this.ring = new KeyRing(this.#ringKeys());
    storage.follow((later) => this.#adopt(later));
  }

  get records(): KeyRecords {
    return this.#records;
  }

  /** Keys from elsewhere that verify beside the generated ones. */
  alsoVerifyWith(keys: readonly KeyObject[]): void {
    this.#alsoVerifying = keys;
    this.ring.replace(this.#ringKeys());
  }

  /** Waits only while a write is under way, or for one that this token needs. */
  sign(claims: Payload): Promise<string> {
    const signedLegacy = claims.exp === undefined;
    const lastExpiry = claims.exp === undefined ? this.#clock.now() + LEGACY_STORE_GRACE_MS : claims.exp * SECOND;
    const usage = { lastExpiry, signedLegacy };
    if (this.#pendingTasks === 0 && covers(this.#covered, usage)) return this.#signCovered(claims, usage);
    return this.#serialize(async () => {
      while (!covers(this.#covered, usage)) await this.#cover(usage);
      return this.#signCovered(claims, usage);
    });
  }

  /** Resolves when the new key is durable and signs. With `dropOld`, no earlier generated key verifies by then. */
  rotate({ dropOld }: { dropOld: boolean }): Promise<void> {
    const rotated = ({ signing, retired }: KeyRecords): KeyRecords => ({
      signing: newRecord(this.#clock.now()),
      retired: dropOld ? [] : [{ ...signing, key: createPublicKey(signing.key) }, ...retired],
    });
    return this.#serialize(async () => {
      while (!(await this.#store(rotated(this.#records))));
    });
  }

  /** Forgets the retired keys that no token needs any more, and resolves to their ids. */
  dropUnneeded(hasLegacyTokens: (keyId: string) => boolean): Promise<string[]> {
    const isNeeded = (record: KeyRecord): boolean =>
      this.#clock.now() <= verifiesUntil(record) || (record.signedLegacy && hasLegacyTokens(keyIdOf(record.key)));
    return this.#serialize(async () => {
      for (;;) {
        const { signing, retired } = this.#records;
        const needed = retired.filter(isNeeded);
        if (needed.length === retired.length || (await this.#store({ signing, retired: needed })))
          return retired.filter((record) => !needed.includes(record)).map(({ key }) => keyIdOf(key));
      }
    });
  }

  async #signCovered(claims: Payload, usage: Usage): Promise<string> {
    this.#storage.check();
    const { signing, retired } = this.#records;
    this.#records = { signing: { ...signing, ...union(signing, usage) }, retired };
    return this.ring.sign(claims);
  }

  /** Stores an expiry later than needed, so that steady issuing, or ever longer lifetimes, need few writes. */
  #cover(usage: Usage): Promise<boolean> {
    const { signing, retired } = this.#records;
    const { lastExpiry, signedLegacy } = union(signing, usage);
    const margin = Math.ceil(Math.max(HOUR, (lastExpiry - this.#clock.now()) / 100));
    return this.#store({ signing: { ...signing, signedLegacy, lastExpiry: lastExpiry + margin }, retired });
  }

  /** Resolves to false if the records have changed in the meantime. */
  async #store(records: KeyRecords): Promise<boolean> {
    try {
      return await this.#storage.replace(this.#text, encodeKeyRecords(records));
    } catch (thrown) {
      this.#covered = undefined;
      throw thrown;
    }
  }

  #adopt(text: string): void {
    const stored = decodeKeyRecords(text, this.#storage.place);
    const { signing } = this.#records;
    // A lone server knows what it has signed. Of other replicas' tokens, the stored bound is all that is known.
    const hasExactUsage = !this.#storage.shared && signing.key.equals(stored.signing.key);
    this.#text = text;
    this.#records = hasExactUsage ? { signing, retired: stored.retired } : stored;
    this.#covered = stored.signing;
    this.ring.replace(this.#ringKeys());
  }

  #serialize<T>(task: () => Promise<T>): Promise<T> {
    this.#pendingTasks++;
    const result = this.#lastTask.then(task).finally(() => this.#pendingTasks--);
    this.#lastTask = result.catch(() => {});
    return result;
  }

  #ringKeys(): { signing: KeyObject; verifying: KeyObject[] } {
    const { signing, retired } = this.#records;
    return { signing: signing.key, verifying: [signing.key, ...retired.map(({ key }) => key), ...this.#alsoVerifying] };
  }
}

/** The last moment at which a token of the key is accepted, legacy ones aside. */
export function verifiesUntil({ lastExpiry }: KeyRecord): number {
  return lastExpiry + LEEWAY_MS;
}

function newRecord(now: number): KeyRecord {
  return { key: createPrivateKey(generateKey()), created: now, lastExpiry: now, signedLegacy: false };
}

function covers(covered: Usage | undefined, usage: Usage): boolean {
  return (
    covered !== undefined && usage.lastExpiry <= covered.lastExpiry && (covered.signedLegacy || !usage.signedLegacy)
  );
}

function union(a: Usage, b: Usage): Usage {
  return { lastExpiry: Math.max(a.lastExpiry, b.lastExpiry), signedLegacy: a.signedLegacy || b.signedLegacy };
}
