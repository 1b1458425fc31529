// The error that the command prints as one line, with no stack.

/** A problem with a flag, a file or the environment that the user can fix. It names the cause and the place. */
export class UsageError extends Error {
  override readonly name = "UsageError";
}

export function messageOf(thrown: unknown): string {
  return thrown instanceof Error ? thrown.message : String(thrown);
}
