// The common functions of the types that are parsed from strings, such as quantities, URLs and IP addresses.
import { fail } from "../errors.ts";
import { type CelType, namedType, types } from "../types.ts";
import { type Value, Wrapped } from "../values.ts";
import { type Overload, overload, withFixedCost } from "./overload.ts";

const PARSING_COST = 15;

export interface ParsedTypeSpec<T> {
  readonly name: string;
  /** Ends the sentence "the string is not …". */
  readonly expected: string;
  parse(text: string): T | undefined;
  identity(content: T): Value;
}

export class ParsedType<T> {
  readonly type: CelType<Wrapped<T>>;
  readonly #spec: ParsedTypeSpec<T>;

  constructor(spec: ParsedTypeSpec<T>) {
    this.type = namedType(spec.name);
    this.#spec = spec;
  }

  wrap(content: T): Wrapped<T> {
    return new Wrapped(this.type.name, this.#spec.identity(content), content);
  }

  parse(text: string): T {
    return this.#spec.parse(text) ?? fail(`the string is not ${this.#spec.expected}`);
  }

  /** The function that parses, and the one that says whether it would. */
  constructors(name: string, test: string): Overload[] {
    return [
      overload(name, [types.string], this.type, ([text]) => this.wrap(this.parse(text))),
      overload(test, [types.string], types.bool, ([text]) => this.#spec.parse(text) !== undefined),
    ].map(withParsingCost);
  }

  getter<R extends Value>(name: string, result: CelType<R>, read: (content: T) => NoInfer<R>): Overload {
    return overload(`.${name}`, [this.type], result, ([{ content }]) => read(content));
  }

  /** `order` gives -1, 0 or 1. */
  comparisons(order: (a: T, b: T) => number): Overload[] {
    const both = [this.type, this.type] as const;
    return [
      overload(".compareTo", both, types.int, ([a, b]) => BigInt(order(a.content, b.content))),
      overload(".isLessThan", both, types.bool, ([a, b]) => order(a.content, b.content) < 0),
      overload(".isGreaterThan", both, types.bool, ([a, b]) => order(a.content, b.content) > 0),
    ];
  }
}

/** Adds the cost of parsing the string arguments, which is higher than that of reading them. */
export function withParsingCost(plain: Overload): Overload {
  const run: Overload["run"] = (args, budget) => {
    for (const text of args) if (typeof text === "string") budget.spend(text.length / 2);
    return plain.run(args, budget);
  };
  return withFixedCost(PARSING_COST, { ...plain, run });
}
