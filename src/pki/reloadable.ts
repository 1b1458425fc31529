// Values that follow files. Looking at intervals works through swapped links and on mounts that send no events.
import { statSync } from "node:fs";
import { type Clock, every, SECOND } from "../base/clock.ts";
import type { Log } from "../base/log.ts";
import { messageOf } from "../base/usage-error.ts";

/** What `read` last made of the files without throwing. The first reading is the constructor's, and may throw. */
export class Reloadable<T> {
  readonly #paths: readonly string[];
  readonly #read: (previous?: T) => T;
  readonly #listeners: (() => void)[] = [];
  #current: T;
  #loaded: string;
  #seen: string;
  #complaint: string | undefined;

  constructor(paths: readonly string[], read: (previous?: T) => T) {
    this.#paths = paths;
    this.#read = read;
    this.#seen = this.#loaded = stampOf(paths);
    this.#current = read();
  }

  get current(): T {
    return this.#current;
  }

  /** The listener must not throw: whatever can be wrong with the files is for `read` to find. */
  onChange(listener: () => void): void {
    this.#listeners.push(listener);
  }

  /** Reads files that have changed and then stood still since the last look, so that a writer can finish. */
  look(log: Log): void {
    const before = this.#seen;
    this.#seen = stampOf(this.#paths);
    if (this.#seen !== before) this.#complaint = undefined;
    else if (this.#seen !== this.#loaded) this.#reload(log);
  }

  /** A failure is tried again at each look, since its cause may lie outside the files. */
  #reload(log: Log): void {
    const files = this.#paths.join(", ");
    try {
      const value = this.#read(this.#current);
      if (stampOf(this.#paths) !== this.#seen) return;
      this.#current = value;
    } catch (thrown) {
      const error = messageOf(thrown);
      if (error !== this.#complaint)
        log.error("a changed file is not used: its last good content is", { files, error });
      this.#complaint = error;
      return;
    }
    this.#loaded = this.#seen;
    for (const listener of this.#listeners) listener();
    log.info("a changed file is now in use", { files });
  }
}

/** Looks at each, in order, every second until the returned function is called. */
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

function stampOf(paths: readonly string[]): string {
  return paths.map(fileStamp).join();
}

function fileStamp(path: string): string {
  try {
    const file = statSync(path, { bigint: true });
    // A pipe can be read only once, and a second try could wait for ever.
    return file.isFile() ? `${file.dev} ${file.ino} ${file.size} ${file.mtimeNs} ${file.ctimeNs}` : "no regular file";
  } catch {
    return "missing";
  }
}
