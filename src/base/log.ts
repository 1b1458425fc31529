// The structured log that every part writes to.
import { type Clock, MINUTE } from "./clock.ts";
export type LogFields = Readonly<Record<string, string | number | boolean | undefined>>;

/** Messages are constant text; whatever varies goes in the fields. Neither may hold a token, a key or a Secret's data. */
export interface Log {
  info(message: string, fields?: LogFields): void;
  warn(message: string, fields?: LogFields): void;
  error(message: string, fields?: LogFields): void;
}

export const silentLog: Log = { info() {}, warn() {}, error() {} };

const MAX_LINES_PER_MINUTE = 60;

/** For lines that a client can cause at will. The next line that is written counts those that were dropped. */
export function rateLimitedLog(log: Log, clock: Clock): Log {
  let since = Number.NEGATIVE_INFINITY;
  let lines = 0;
  const writer =
    (level: keyof Log): Log["info"] =>
    (message, fields) => {
      let linesLeftOut = 0;
      if (Math.abs(clock.now() - since) >= MINUTE) {
        linesLeftOut = lines - MAX_LINES_PER_MINUTE;
        since = clock.now();
        lines = 0;
      }
      if (++lines <= MAX_LINES_PER_MINUTE) log[level](message, linesLeftOut > 0 ? { ...fields, linesLeftOut } : fields);
    };
  return { info: writer("info"), warn: writer("warn"), error: writer("error") };
}
