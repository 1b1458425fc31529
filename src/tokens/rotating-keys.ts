import { createPrivateKey, createPublicKey, type KeyObject } from "node:crypto";
import { type Clock, HOUR, MINUTE, SECOND } from "../model/clock.ts";
import type { SecretText } from "../pki/generated.ts";
import { generateKey } from "../pki/issue.ts";
import { decodeKeyRecords, encodeKeyRecords, type KeyRecord, type KeyRecords } from "./key-records.ts";
import { KeyRing, keyIdOf, type Payload, type Signer } from "./key-ring.ts";
import { LEEWAY } from "./verifier.ts";

/** A legacy token keeps its key by being in a Secret. This is the time that it has to get there. */
const TIME_TO_STORE_LEGACY = 10 * MINUTE;

type Usage = Pick<KeyRecord, "lastExpiry" | "signedLegacy">;

/**
 * The generated key that signs tokens, and its predecessors while their tokens live. It keeps `ring` up to date.
 * No token leaves before the stored record of its key covers it, so a crash cannot make a key go too early.
 */
export class RotatingKeys implements Signer {
  readonly ring: KeyRing;
  readonly #storage: SecretText;
  readonly #clock: Clock;
  #records: KeyRecords;
  /** What the stored record of the signing key covers. Unknown after a write that failed, and may yet have landed. */
  #covered: Usage | undefined;
  #alsoVerifying: readonly KeyObject[] = [];
  #lastTurn: Promise<unknown> = Promise.resolve();
  #turns = 0;

  static async open(storage: SecretText, clock: Clock): Promise<RotatingKeys> {
    const text = await storage.read();
    if (text !== undefined) return new RotatingKeys(storage, clock, decodeKeyRecords(text, storage.place));
    const records = { signing: newRecord(clock.now()), retired: [] };
    await storage.write(encodeKeyRecords(records));
    return new RotatingKeys(storage, clock, records);
  }

  private constructor(storage: SecretText, clock: Clock, records: KeyRecords) {
    this.#storage = storage;
    this.#clock = clock;
    this.#records = records;
    this.#covered = records.signing;
    this.ring = new KeyRing(this.#ringKeys());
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
    const lastExpiry = claims.exp === undefined ? this.#clock.now() + TIME_TO_STORE_LEGACY : claims.exp * SECOND;
    const usage = { lastExpiry, signedLegacy };
    if (this.#turns === 0 && covers(this.#covered, usage)) return this.#signCovered(claims, usage);
    return this.#inTurn(async () => {
      if (!covers(this.#covered, usage)) await this.#cover(usage);
      return this.#signCovered(claims, usage);
    });
  }

  /** Resolves when the new key is durable and signs. With `dropOld`, no earlier generated key verifies by then. */
  rotate({ dropOld }: { dropOld: boolean }): Promise<void> {
    return this.#inTurn(() => {
      const { signing, retired } = this.#records;
      const predecessors = [{ ...signing, key: createPublicKey(signing.key) }, ...retired];
      return this.#adopt({ signing: newRecord(this.#clock.now()), retired: dropOld ? [] : predecessors });
    });
  }

  /** Forgets the retired keys that no token needs any more, and resolves to their ids. */
  dropUnneeded(hasLegacyTokens: (keyId: string) => boolean): Promise<string[]> {
    const isNeeded = (record: KeyRecord): boolean =>
      this.#clock.now() <= verifiesUntil(record) || (record.signedLegacy && hasLegacyTokens(keyIdOf(record.key)));
    return this.#inTurn(async () => {
      const { signing, retired } = this.#records;
      const needed = retired.filter(isNeeded);
      if (needed.length < retired.length) await this.#adopt({ signing, retired: needed });
      return retired.filter((record) => !needed.includes(record)).map(({ key }) => keyIdOf(key));
    });
  }

  #signCovered(claims: Payload, usage: Usage): Promise<string> {
    const { signing, retired } = this.#records;
    this.#records = { signing: { ...signing, ...union(signing, usage) }, retired };
    return this.ring.sign(claims);
  }

  /** The stored bound runs ahead, so that steady issuing, or ever longer lifetimes, need few writes. */
  #cover(usage: Usage): Promise<void> {
    const { signing, retired } = this.#records;
    const { lastExpiry, signedLegacy } = union(signing, usage);
    const margin = Math.ceil(Math.max(HOUR, (lastExpiry - this.#clock.now()) / 100));
    return this.#store({ signing: { ...signing, signedLegacy, lastExpiry: lastExpiry + margin }, retired });
  }

  async #adopt(records: KeyRecords): Promise<void> {
    await this.#store(records);
    this.#records = records;
    this.ring.replace(this.#ringKeys());
  }

  async #store(records: KeyRecords): Promise<void> {
    this.#covered = undefined;
    await this.#storage.write(encodeKeyRecords(records));
    this.#covered = records.signing;
  }

  #inTurn<T>(task: () => Promise<T>): Promise<T> {
    this.#turns++;
    const result = this.#lastTurn.then(task).finally(() => this.#turns--);
    this.#lastTurn = result.catch(() => {});
    return result;
  }

  #ringKeys(): { signing: KeyObject; verifying: KeyObject[] } {
    const { signing, retired } = this.#records;
    return { signing: signing.key, verifying: [signing.key, ...retired.map(({ key }) => key), ...this.#alsoVerifying] };
  }
}

/** The last moment at which a token of the key is accepted, legacy ones aside. */
export function verifiesUntil({ lastExpiry }: KeyRecord): number {
  return lastExpiry + LEEWAY;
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
