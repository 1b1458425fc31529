// The errors of compiling and evaluating CEL, and the signal that suspends an evaluation.
/** The expression does not compile. The message is one line that names the cause and, if known, the position. */
export class CelCompileError extends Error {}

/** The evaluation failed for this input. The message may quote a key or an index, but no other input. */
export class CelError extends Error {
  constructor(message: string) {
    // `exists` can absorb an error in every iteration, and capturing stack traces would be most of its work.
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    super(message);
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/** A cost limit was exceeded. Unlike other errors, `||`, `&&` and macros never absorb it. */
export class CelCostError extends CelError {}

/** The result depends on a part of the input that is not known. See unknowns.ts. */
export class CelUnknown extends CelError {
  constructor() {
    super("the value is not known");
  }
}

/** Thrown to unwind an evaluation that must wait for the authorizer. It is run again once `answered` has settled. */
export class Suspension {
  readonly answered: Promise<unknown>;

  constructor(answered: Promise<unknown>) {
    this.answered = answered;
  }
}

export function fail(message: string): never {
  throw new CelError(message);
}

/** Throws a CelCompileError that gives the line and column of `position` in `text`. */
export function failCompileAt(text: string, position: number, problem: string): never {
  const lines = text.slice(0, position).split("\n");
  throw new CelCompileError(`${problem} (line ${lines.length}, column ${(lines.at(-1) ?? "").length + 1})`);
}
