import { type Clock, MINUTE } from "../../base/clock.ts";
import type { Log } from "../../base/log.ts";

const MAX_LINES_PER_MINUTE = 60;

/** For lines that a client can cause at will. The next line that is written counts those that were dropped. */
export function sparingLog(log: Log, clock: Clock): Log {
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
