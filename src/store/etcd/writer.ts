// Compare-and-swap on etcd, also for deletions when it has used up its space quota.
import { StoreFullError } from "../store-full.ts";
import type { EtcdClient } from "./client.ts";
import { isFull } from "./errors.ts";
import { type Format, isOutdated, type KeyLayout, moveHead, raiseFormat, resumeHead } from "./layout.ts";
import type { Operation, Outcome, Transaction } from "./messages.ts";
import type { Reflector } from "./reflector.ts";

/** The key and the revision are etcd's. */
export interface Swap {
  readonly from: string;
  readonly revision: number;
  readonly value: Uint8Array | undefined;
  /** The key `fence` must not have been written after this revision, and is written with the swap. */
  readonly fence?: number;
}

const FULL_MESSAGE =
  "a write was not stored: etcd has used up its space quota. Access can still be taken away by deleting bindings, service accounts and Secrets. Before anything is stored again, a Revocation too, delete what fills etcd and run etcdctl's compact, defrag and alarm disarm";

/** `Prover` says what other replicas conclude from the head key, and so what must be done to it here. */
export class Writer {
  readonly #client: EtcdClient;
  readonly #layout: KeyLayout;
  readonly #reflector: Reflector;
  #isOutdated: boolean;

  constructor(client: EtcdClient, layout: KeyLayout, format: Format, reflector: Reflector) {
    this.#client = client;
    this.#layout = layout;
    this.#reflector = reflector;
    this.#isOutdated = isOutdated(format);
  }

  async swap(swap: Swap): Promise<Outcome> {
    const outcome = await this.#swapAndMoveHead(swap);
    if (outcome) return outcome;
    if (swap.value) throw new StoreFullError(FULL_MESSAGE);
    return this.#deleteWithoutSpace(swap);
  }

  /** Does what must come before a put: raises the format, and makes the head again. False if etcd has no space. */
  async prepare(): Promise<boolean> {
    if (this.#isPrepared) return true;
    try {
      if (this.#isOutdated) await raiseFormat(this.#client, this.#layout);
      this.#isOutdated = false;
      const conditions = [{ from: this.#layout.head, revision: 0 }];
      await this.#client.txn({ conditions, operations: resumeHead(this.#layout) });
    } catch (thrown) {
      if (isFull(thrown)) return false;
      throw thrown;
    }
    await this.#reflector.confirm();
    return true;
  }

  get #isPrepared(): boolean {
    return !this.#isOutdated && this.#reflector.copy.head.value !== undefined;
  }

  /** Resolves to undefined if etcd is full. Only `prepare` may create the head. */
  async #swapAndMoveHead(swap: Swap): Promise<Outcome | undefined> {
    const { from, revision, value } = swap;
    const { copy } = this.#reflector;
    const operation: Operation = value ? { put: from, value } : { delete: { from } };
    const { fence } = this.#layout;
    const fenced: Transaction =
      swap.fence === undefined
        ? { conditions: [], operations: [] }
        : { conditions: [{ from: fence, writtenBefore: swap.fence + 1 }], operations: [{ put: fence, value: "" }] };
    for (;;) {
      while (!this.#isPrepared) if (!(await this.prepare())) return undefined;
      const { created } = copy.head;
      const outcome = await this.#send(swap, {
        conditions: [{ from, revision }, { from: this.#layout.head, created }, ...fenced.conditions],
        operations: [operation, moveHead(this.#layout), ...fenced.operations],
      });
      if (outcome?.succeeded !== false) return outcome;
      await this.#reflector.confirm();
      if (copy.head.created === created) return outcome;
    }
  }

  async #deleteWithoutSpace(swap: Swap): Promise<Outcome> {
    const { from, revision } = swap;
    const head = { from: this.#layout.head };
    const operations = [{ delete: { from } }, { delete: head }];
    const outcome = await this.#send(swap, { conditions: [{ from, revision }], operations });
    if (outcome) return outcome;
    // Once its file is over the quota, etcd before 3.6 refuses every transaction. `#send` has just seen the expected
    // revision, and nothing can be put. The head goes first, so that no replica counts as current without this
    // deletion, and again afterwards, in case space was freed at this very moment.
    await this.#client.delete(head);
    const deletion = await this.#client.delete({ from });
    await this.#client.delete(head);
    return deletion;
  }

  /** Resolves to undefined if etcd is full and the key is as expected. Rejects if the outcome is unknown. */
  async #send({ from, revision }: Swap, transaction: Transaction): Promise<Outcome | undefined> {
    try {
      return await this.#client.txn(transaction);
    } catch (thrown) {
      if (!isFull(thrown)) throw thrown;
      const [stored] = (await this.#client.range({ from })).entries;
      if ((stored?.revision ?? 0) === revision) return undefined;
      // The transaction that fills etcd is carried out, and gets the same error as those that are not.
      throw thrown;
    }
  }
}
