import type { Awaitable } from "../base/async.ts";

/** A text that holds private keys, wherever it is kept. */
export interface SecretText {
  /** Names it in errors. */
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

/** What replicas have in common. */
export interface SharedTexts {
  authority(): SecretText;
  tokenKeys(): SecretText;
}

/** Gives `use` the text, in the step in which it is read. Of servers that race to create it, all get the winner's. */
export async function useText<T>(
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
