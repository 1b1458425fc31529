import type { Log, LogFields } from "../../base/log.ts";
import { printable } from "./terminal.ts";

function writer(level: string): Log["info"] {
  return (message: string, fields?: LogFields) => {
    process.stderr.write(`${printable(JSON.stringify({ time: new Date(), level, message, ...fields }))}\n`);
  };
}

/** One JSON object a line, on standard error. */
export const jsonLog: Log = { info: writer("info"), warn: writer("warn"), error: writer("error") };
