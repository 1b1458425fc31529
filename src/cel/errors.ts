/** The expression is not acceptable. The message is one line that names the cause and, if it can, the place. */
export class CelCompileError extends Error {}

/** The expression has no value for this input. The message may quote a key or an index, but no other input. */
export class CelError extends Error {
  constructor(message: string) {
    // `exists` can absorb an error at every turn, and a stack trace would be most of its work.
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    super(message);
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/** A cost limit was passed. No operator absorbs this. */
export class CelCostError extends CelError {}

/** Unwinds an evaluation that needs an answer from elsewhere. It is run anew once `answered` has settled. */
export class Suspension {
  readonly answered: Promise<unknown>;

  constructor(answered: Promise<unknown>) {
    this.answered = answered;
  }
}

export function fail(message: string): never {
  throw new CelError(message);
}
