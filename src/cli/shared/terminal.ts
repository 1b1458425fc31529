// Writes safely to standard output and standard error: escaping, closed pipes, and the JSON log.
import type { Log, LogFields } from "../../base/log.ts";
import { unicodeEscape } from "../../base/text.ts";

/** Names and messages can hold a user's text, which must not start a new line or steer the terminal. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu, unicodeEscape);
}

/** The text as one word of a POSIX shell. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

function logWriter(level: string): Log["info"] {
  return (message: string, fields?: LogFields) => {
    process.stderr.write(`${printable(JSON.stringify({ time: new Date(), level, message, ...fields }))}\n`);
  };
}

/** One JSON object a line, on standard error. */
export const jsonLog: Log = { info: logWriter("info"), warn: logWriter("warn"), error: logWriter("error") };

const BAD_USAGE = 2;

/** Handles a failed write, which would otherwise end the process with a stack trace and exit code 1, meaning "no". */
export function printText(text: string): void {
  process.stdout.off("error", onWriteError).on("error", onWriteError).write(text);
}

/** A reader such as `head` leaves once it has enough, and the exit code stays the answer's. */
function onWriteError({ code, message }: NodeJS.ErrnoException): void {
  if (code === "EPIPE") return;
  process.stderr.write(`kubevouch: cannot write to standard output: ${message}\n`);
  process.exitCode = BAD_USAGE;
}
