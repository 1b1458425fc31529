// Compiles calls of functions, methods and operators. Static types narrow the overloads, and the values pick one.
import type { ASTNode } from "@marcbachmann/cel-js";
import { CelError } from "../errors.ts";
import { callIncomplete, TAKES_UNKNOWN } from "../library/incomplete.ts";
import { overloadsOf } from "../library/index.ts";
import type { Overload } from "../library/overload.ts";
import { type CelType, formatType, isDynamic, types } from "../types.ts";
import { Incomplete, orUnknown } from "../unknowns.ts";
import { noOverload, textLength, typeNameOf, type Value } from "../values.ts";
import { dottedName } from "./access.ts";
import { type Compiled, failCompile, type NodeOf, type Scope } from "./scope.ts";
import { isAssignable, isTypeVariable, sameType, substitute } from "./unify.ts";

function inferResultType({ parameters, result }: Overload, args: readonly Compiled[]): CelType | undefined {
  const bound = new Map<string, CelType>();
  const fitting =
    parameters.length === args.length && args.every(({ type }, i) => isAssignable(parameters[i] ?? type, type, bound));
  return fitting ? substitute(result, bound) : undefined;
}

function accepts({ parameters }: Overload, values: readonly Value[]): boolean {
  return parameters.every(
    (type, i) => type.name === typeNameOf(values[i] ?? null) || isTypeVariable(type) || isDynamic(type),
  );
}

/** Lets an overload reject its literal arguments, or precompute from them, at compile time. */
function prepareOverload(node: ASTNode, overload: Overload, args: readonly Compiled[], scope: Scope): Overload {
  try {
    return { ...overload, run: overload.prepare?.(args, scope.budget) ?? overload.run };
  } catch (thrown) {
    if (thrown instanceof CelError) failCompile(node, thrown.message);
    throw thrown;
  }
}

function compileOverloads(node: ASTNode, name: string, args: readonly Compiled[], scope: Scope): Compiled {
  const declared = overloadsOf(name);
  if (declared.length === 0) failCompile(node, `undeclared reference to the function '${name}'`);
  const [type, ...others] = declared.flatMap((overload) => inferResultType(overload, args) ?? []);
  if (!type)
    failCompile(
      node,
      `no matching overload for '${name}' applied to (${args.map((a) => formatType(a.type)).join(", ")})`,
    );
  const overloads = declared
    .filter((each) => inferResultType(each, args))
    .map((each) => prepareOverload(node, each, args, scope));
  const takesUnknown = TAKES_UNKNOWN.has(name);
  return {
    type: others.every((other) => sameType(type, other)) ? type : types.dyn,
    run: (frame) => {
      const values = args.map(({ run }) => (takesUnknown ? orUnknown(run, frame) : run(frame)));
      if (values.some((value) => value instanceof Incomplete)) return callIncomplete(name, values, frame.budget);
      const overload = overloads.find((each) => accepts(each, values)) ?? noOverload(name, ...values);
      if (overload.chargesItself) return overload.run(values, frame.budget);
      for (const value of values) frame.budget.spendOnLength(textLength(value));
      return overload.run(values, frame.budget);
    },
  };
}

export function compileCall(node: ASTNode, name: string, args: readonly ASTNode[], scope: Scope): Compiled {
  const compiled = args.map((argument) => scope.compile(argument, scope));
  return compileOverloads(node, name, compiled, scope);
}

export function compileMethod(node: NodeOf<"rcall">, scope: Scope): Compiled {
  const [name, receiver, args] = node.args;
  const namespace = dottedName(receiver, scope);
  if (namespace && overloadsOf(`${namespace}.${name}`).length > 0)
    return compileCall(node, `${namespace}.${name}`, args, scope);
  const inner = name === "format" ? { ...scope, mixedLiterals: true } : scope;
  return compileCall(node, `.${name}`, [receiver, ...args], inner);
}
