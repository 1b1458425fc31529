// The storage of generated private keys: a file for one server, or etcd for replicas.
import type { Awaitable } from "../base/async.ts";

/** One stored text that holds private keys. */
export interface SecretText {
  /** The file or etcd key, for error messages. */
  readonly place: string;
  /** Whether other servers use and change it too. */
  readonly shared: boolean;
  /** Undefined if it has never been written. */
  read(): string | undefined;
  /**
   * Compare-and-swap. Resolves once followers have the new text and it is durable, or to false once they have the
   * text that came first. A crash leaves the old text or the new, and so does a rejection.
   */
  replace(expected: string | undefined, text: string): Promise<boolean>;
  /** The follower gets each later text, whoever wrote it, as it arrives. It throws if it cannot work with one. */
  follow(follower: (text: string) => void): void;
  /** Throws while the followers lack the latest text, since their keys may have been withdrawn. */
  check(): void;
}

/** The keys that all replicas share. */
export interface SharedTexts {
  authority(): SecretText;
  tokenKeys(): SecretText;
}

/** Calls `use` in the same tick as the read, so no update is missed. Racing servers all get the winner's text. */
export async function readOrCreateText<T>(
  secret: SecretText,
  create: () => Awaitable<string>,
  use: (text: string) => T,
): Promise<T> {
  for (;;) {
    const text = secret.read();
    if (text !== undefined) return use(text);
    await secret.replace(undefined, await create());
  }
}
