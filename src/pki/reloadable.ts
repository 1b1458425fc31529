// Values that are reloaded when their files change. Polling also sees swapped links, and mounts that send no events.
// Upstream: k8s.io/apiserver/pkg/server/dynamiccertificates/dynamic_cafile_content.go.
import { statSync } from "node:fs";
import { type Clock, every, SECOND } from "../base/clock.ts";
import type { Log } from "../base/log.ts";
import { messageOf } from "../base/usage-error.ts";

/** Holds the last result of `read` that did not throw. The constructor reads first, and lets an error through. */
export class Reloadable<T> {
  readonly #paths: readonly string[];
  readonly #read: (previous?: T) => T;
  readonly #listeners: (() => void)[] = [];
  #current: T;
  #loaded: string;
  #seen: string;
  #lastError: string | undefined;

  constructor(paths: readonly string[], read: (previous?: T) => T) {
    this.#paths = paths;
    this.#read = read;
    this.#seen = this.#loaded = statFiles(paths);
    this.#current = read();
  }

  get current(): T {
    return this.#current;
  }

  /** The listener must not throw: whatever can be wrong with the files is for `read` to find. */
  onChange(listener: () => void): void {
    this.#listeners.push(listener);
  }

  /** Reloads files that have changed and then stayed the same for one poll, so that a writer can finish. */
  look(log: Log): void {
    const before = this.#seen;
    this.#seen = statFiles(this.#paths);
    if (this.#seen !== before) this.#lastError = undefined;
    else if (this.#seen !== this.#loaded) this.#reload(log);
  }

  /** A failure is tried again at each poll, since its cause may lie outside the files. */
  #reload(log: Log): void {
    const files = this.#paths.join(", ");
    try {
      const value = this.#read(this.#current);
      if (statFiles(this.#paths) !== this.#seen) return;
      this.#current = value;
    } catch (thrown) {
      const error = messageOf(thrown);
      if (error !== this.#lastError)
        log.error("a changed file is not used: its last good content is", { files, error });
      this.#lastError = error;
      return;
    }
    this.#loaded = this.#seen;
    for (const listener of this.#listeners) listener();
    log.info("a changed file is now in use", { files });
  }
}

/** Polls each value, in order, every second until the returned function is called. */
export function keepReloading(
  values: readonly Pick<Reloadable<unknown>, "look">[],
  clock: Clock,
  log: Log,
): () => void {
  if (values.length === 0) return () => {};
  return every(clock, SECOND, () => {
    for (const value of values) value.look(log);
  });
}

function statFiles(paths: readonly string[]): string {
  return paths.map(statFile).join();
}

function statFile(path: string): string {
  try {
    const file = statSync(path, { bigint: true });
    // A pipe can be read only once, and a second try could wait for ever.
    return file.isFile() ? `${file.dev} ${file.ino} ${file.size} ${file.mtimeNs} ${file.ctimeNs}` : "no regular file";
  } catch {
    return "missing";
  }
}
