// Compiles an expression to a program, and evaluates it against JSON bindings.
import { own } from "../base/json.ts";
import { Budget } from "./budget.ts";
import { compileExpression } from "./compiler/expression.ts";
import type { Compiled } from "./compiler/scope.ts";
import { CelCompileError, CelError, Suspension } from "./errors.ts";
import type { SizeBounds } from "./estimate/sizes.ts";
import { fromJson, toJson } from "./json-values.ts";
import { type CelType, formatType } from "./types.ts";
import { CelMap, type Value } from "./values.ts";

interface CompileOptions {
  readonly variables: Readonly<Record<string, CelType>>;
  /** The static type that the result must have, or a choice of them. `dyn` is not accepted in place of `bool`. */
  readonly result?: CelType | readonly CelType[];
  /** The sizes of the variables' values. With them, the program has an `estimatedCost`. */
  readonly bounds?: SizeBounds;
}

/** Plain JSON by variable name; a missing one is null. A function is called for its JSON when an expression reads it. */
export type Bindings = Readonly<Record<string, unknown>>;

export class Program {
  readonly resultType: CelType;
  /** The variables that the expression mentions, and their fields that it names, as `claims` and `claims.email`. */
  readonly references: ReadonlySet<string>;
  /** What upstream expects an evaluation to cost at worst. */
  readonly estimatedCost: number | undefined;
  readonly #compiled: Compiled;

  constructor(compiled: ReturnType<typeof compileExpression>, references: ReadonlySet<string>) {
    this.resultType = compiled.type;
    this.references = references;
    this.estimatedCost = compiled.estimatedCost;
    this.#compiled = compiled;
  }

  /**
   * Returns the result as plain JSON, or throws a CelError. Returns a promise only if an `authorizer` check had to
   * wait.
   */
  evaluate(bindings: Bindings, budget: Budget = new Budget()): unknown {
    try {
      return budget.meter(() => toJson(this.run(bindings, budget), budget));
    } catch (thrown) {
      if (thrown instanceof Suspension) return thrown.answered.then(() => this.evaluate(bindings, budget));
      throw thrown instanceof RangeError ? new CelError("a value is too large or too deeply nested") : thrown;
    }
  }

  /** The result as a CEL value, for use in another expression. */
  run(bindings: Bindings, budget: Budget): Value {
    const read = new Map<string, Value>();
    const variable = (name: string, type: CelType): Value => {
      if (!read.has(name)) {
        const bound = own(bindings, name);
        read.set(name, fromJson(typeof bound === "function" ? bound() : bound, type, budget));
      }
      return read.get(name) ?? null;
    };
    return this.#compiled.run({ budget, variable, locals: [] });
  }
}

/** Throws a CelCompileError for an expression that upstream would refuse. */
export function compile(expression: string, { variables, result = [], bounds }: CompileOptions): Program {
  const references = new Set<string>();
  const compiled = compileExpression(expression, variables, references, bounds);
  const [wanted, found] = [[result].flat().map(formatType), formatType(compiled.type)];
  if (wanted.length === 0 || wanted.includes(found)) return new Program(compiled, references);
  const hint = found === "dyn" || found === "any" ? "; compare or convert the value to make its type certain" : "";
  throw new CelCompileError(`must evaluate to ${wanted.join(" or ")}, not ${found}${hint}`);
}

class LazyVariables extends CelMap {
  readonly #programs: ReadonlyMap<string, Program>;
  readonly #bindings: Bindings;
  readonly #results = new Map<string, Value | CelError>();

  constructor(programs: ReadonlyMap<string, Program>, bindings: Bindings) {
    super();
    this.#programs = programs;
    this.#bindings = { ...bindings, variables: this };
  }

  get(name: Value, budget: Budget): Value | undefined {
    if (typeof name !== "string") return undefined;
    const program = this.#programs.get(name);
    if (program && !this.#results.has(name)) this.#evaluate(name, program, budget);
    const result = this.#results.get(name);
    if (result instanceof CelError) throw result;
    return result;
  }

  keys(): readonly string[] {
    return [...this.#programs.keys()];
  }

  #evaluate(name: string, program: Program, budget: Budget): void {
    try {
      // A variable can reach itself through `dyn(variables)`.
      this.#results.set(name, new CelError(`variables.${name} depends on itself`));
      this.#results.set(
        name,
        budget.meter(() => program.run(this.#bindings, budget)),
      );
    } catch (thrown) {
      this.#results.delete(name);
      if (!(thrown instanceof CelError)) throw thrown;
      this.#results.set(name, thrown);
    }
  }
}

/**
 * Adds a policy's `variables`. Each is evaluated once, on first use, and charged to the budget of that use. Declare
 * them as `types.object("variables", { name: program.resultType })`.
 */
export function withVariables(bindings: Bindings, programs: ReadonlyMap<string, Program>): Bindings {
  return { ...bindings, variables: new LazyVariables(programs, bindings) };
}
