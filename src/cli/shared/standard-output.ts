// Writing a command's answer to a reader that may go away.

const BAD_USAGE = 2;

/** Unheard, a failed write would end the process with a stack trace and exit code 1, which means "no". */
export function printText(text: string): void {
  process.stdout.off("error", onFailure).on("error", onFailure).write(text);
}

/** A reader such as `head` leaves once it has enough, and the exit code stays the answer's. */
function onFailure({ code, message }: NodeJS.ErrnoException): void {
  if (code === "EPIPE") return;
  process.stderr.write(`kubevouch: cannot write to standard output: ${message}\n`);
  process.exitCode = BAD_USAGE;
}
