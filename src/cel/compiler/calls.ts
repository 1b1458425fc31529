// Functions, methods and operators: overloads are narrowed by static types, and one is picked by the values.
import type { ASTNode } from "@marcbachmann/cel-js";
import { CelError } from "../errors.ts";
import { overloadsOf } from "../library/index.ts";
import type { Overload } from "../library/overload.ts";
import { type CelType, isDynamic, types, typeText } from "../types.ts";
import { noOverload, textLength, typeNameOf, type Value } from "../values.ts";
import { dottedName } from "./access.ts";
import { type Compiled, type NodeOf, refuse, type Scope } from "./scope.ts";
import { fits, isTypeVariable, sameType, substitute } from "./unify.ts";

function resultOf({ parameters, result }: Overload, args: readonly Compiled[]): CelType | undefined {
  const bound = new Map<string, CelType>();
  const fitting =
    parameters.length === args.length && args.every(({ type }, i) => fits(parameters[i] ?? type, type, bound));
  return fitting ? substitute(result, bound) : undefined;
}

function accepts({ parameters }: Overload, values: readonly Value[]): boolean {
  return parameters.every(
    (type, i) => type.name === typeNameOf(values[i] ?? null) || isTypeVariable(type) || isDynamic(type),
  );
}

/** Gives an overload the chance to refuse its literal arguments, or to work on them once. */
function prepared(node: ASTNode, overload: Overload, args: readonly Compiled[], scope: Scope): Overload {
  try {
    return { ...overload, run: overload.prepare?.(args, scope.budget) ?? overload.run };
  } catch (thrown) {
    if (thrown instanceof CelError) refuse(node, thrown.message);
    throw thrown;
  }
}

function apply(node: ASTNode, name: string, args: readonly Compiled[], scope: Scope): Compiled {
  const declared = overloadsOf(name);
  if (declared.length === 0) refuse(node, `undeclared reference to the function '${name}'`);
  const [type, ...others] = declared.flatMap((overload) => resultOf(overload, args) ?? []);
  if (!type)
    refuse(node, `no matching overload for '${name}' applied to (${args.map((a) => typeText(a.type)).join(", ")})`);
  const overloads = declared.filter((each) => resultOf(each, args)).map((each) => prepared(node, each, args, scope));
  return {
    type: others.every((other) => sameType(type, other)) ? type : types.dyn,
    run: (frame) => {
      const values = args.map(({ run }) => run(frame));
      const overload = overloads.find((each) => accepts(each, values)) ?? noOverload(name, ...values);
      if (overload.chargesItself) return overload.run(values, frame.budget);
      for (const value of values) frame.budget.spendOnLength(textLength(value));
      return overload.run(values, frame.budget);
    },
  };
}

export function call(node: ASTNode, name: string, args: readonly ASTNode[], scope: Scope): Compiled {
  const compiled = args.map((argument) => scope.compile(argument, scope));
  return apply(node, name, compiled, scope);
}

export function method(node: NodeOf<"rcall">, scope: Scope): Compiled {
  const [name, receiver, args] = node.args;
  const namespace = dottedName(receiver, scope);
  if (namespace && overloadsOf(`${namespace}.${name}`).length > 0)
    return call(node, `${namespace}.${name}`, args, scope);
  const inner = name === "format" ? { ...scope, mixedLiterals: true } : scope;
  return call(node, `.${name}`, [receiver, ...args], inner);
}
