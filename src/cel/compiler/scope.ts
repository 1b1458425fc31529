// What the parts of the compiler share. Each syntax node becomes its type and a function that evaluates it.
import type { ASTNode } from "@marcbachmann/cel-js";
import type { Budget } from "../budget.ts";
import { failCompileAt } from "../errors.ts";
import type { CelType } from "../types.ts";
import type { Value } from "../values.ts";
import type { ParsedExpression } from "./parse.ts";

export type NodeOf<Operator> = Extract<ASTNode, { op: Operator }>;

export interface Frame {
  readonly budget: Budget;
  /** The macros' variables, by their position in `Scope.locals`. */
  readonly locals: Value[];
  variable(name: string, type: CelType): Value;
}

export interface Compiled {
  readonly type: CelType;
  readonly run: (frame: Frame) => Value;
  /** Set for a literal. */
  readonly constant?: Value;
  /** Set for a list literal. */
  readonly itemTypes?: readonly CelType[];
}

export interface Scope {
  readonly source: ParsedExpression;
  readonly variables: Readonly<Record<string, CelType>>;
  readonly references: Set<string>;
  readonly locals: readonly { readonly name: string; readonly type: CelType }[];
  readonly depth: number;
  /** Is charged for compiling the literal regular expressions of the whole expression. */
  readonly budget: Budget;
  /** The arguments of `format` may be a list of mixed types. */
  readonly mixedLiterals?: boolean;
  /** Is filled in with the type of each node that is compiled. */
  readonly nodeTypes?: Map<ASTNode, CelType>;
  compile(node: ASTNode, scope: Scope): Compiled;
}

export function failCompile(node: ASTNode, problem: string): never {
  return failCompileAt(node.input, node.pos, problem);
}

export function constant(type: CelType, value: Value): Compiled {
  return { type, constant: value, run: () => value };
}
