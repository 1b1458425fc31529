import { type Clock, MINUTE } from "../../base/clock.ts";
import type { Log } from "../../base/log.ts";

const MOST_LINES_A_MINUTE = 60;

/** For lines that a caller can cause at will. The next line that is written counts those that were left out. */
export function sparingLog(log: Log, clock: Clock): Log {
  let since = Number.NEGATIVE_INFINITY;
  let lines = 0;
  const writer =
    (level: keyof Log): Log["info"] =>
    (message, fields) => {
      let linesLeftOut = 0;
      if (Math.abs(clock.now() - since) >= MINUTE) {
        linesLeftOut = lines - MOST_LINES_A_MINUTE;
        since = clock.now();
        lines = 0;
      }
      if (++lines <= MOST_LINES_A_MINUTE) log[level](message, linesLeftOut > 0 ? { ...fields, linesLeftOut } : fields);
    };
  return { info: writer("info"), warn: writer("warn"), error: writer("error") };
}
