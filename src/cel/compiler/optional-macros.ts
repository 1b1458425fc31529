// The methods of an optional that evaluate their argument only if they need it.
import type { ASTNode } from "@marcbachmann/cel-js";
import { type CelType, isDynamic, parameterOf, types, typeText } from "../types.ts";
import { noOverload, Optional, type Value } from "../values.ts";
import { type Compiled, type NodeOf, refuse, type Scope } from "./scope.ts";
import { join } from "./unify.ts";

function contentType(node: ASTNode, type: CelType): CelType {
  if (type.name === "optional_type" || isDynamic(type)) return parameterOf(type);
  return refuse(node, `expected an optional, such as a.?b, not ${typeText(type)}`);
}

function asOptional(value: Value, name: string): Optional {
  return value instanceof Optional ? value : noOverload(name, value);
}

function fallback({ args: [name, receiver] }: NodeOf<"rcall">, argument: ASTNode, scope: Scope): Compiled {
  const [first, second] = [scope.compile(receiver, scope), scope.compile(argument, scope)];
  const content = contentType(receiver, first.type);
  const wanted = name === "or" ? types.optional(content) : content;
  return {
    type:
      join(wanted, second.type) ?? refuse(argument, `${name} needs ${typeText(wanted)}, not ${typeText(second.type)}`),
    run: (frame) => {
      const optional = asOptional(first.run(frame), name);
      if (optional.value === undefined) return second.run(frame);
      return name === "or" ? optional : optional.value;
    },
  };
}

function mapping(
  { args: [name, receiver] }: NodeOf<"rcall">,
  variable: ASTNode,
  body: ASTNode,
  scope: Scope,
): Compiled {
  if (variable.op !== "id") refuse(variable, "a macro's variable must be a simple name");
  const operand = scope.compile(receiver, scope);
  const local = { name: variable.args, type: contentType(receiver, operand.type) };
  const { type, run } = scope.compile(body, { ...scope, locals: [...scope.locals, local] });
  return {
    type: types.optional(name === "optMap" ? type : contentType(body, type)),
    run: (frame) => {
      const optional = asOptional(operand.run(frame), name);
      if (optional.value === undefined) return optional;
      frame.locals[scope.locals.length] = optional.value;
      return name === "optMap" ? new Optional(run(frame)) : run(frame);
    },
  };
}

export function optionalMacro(node: NodeOf<"rcall">, scope: Scope): Compiled | undefined {
  const [name, , [first, second, surplus]] = node.args;
  if (!first || surplus) return undefined;
  if (second) return name === "optMap" || name === "optFlatMap" ? mapping(node, first, second, scope) : undefined;
  return name === "or" || name === "orValue" ? fallback(node, first, scope) : undefined;
}
