// The error of a store that has no space left, but still deletes.
import type { Log } from "../base/log.ts";
import { StatusError } from "../model/status.ts";

/** The write was not stored. */
export class StoreFullError extends StatusError {
  constructor(message: string) {
    super(500, "InternalError", message);
  }
}

/** For a write that a start can do without. Only a running server can delete what fills the store. */
export function warnIfFull(log: Log, message: string): (thrown: unknown) => void {
  return (thrown) => {
    if (!(thrown instanceof StoreFullError)) throw thrown;
    log.warn(message, { error: thrown.message });
  };
}
