import type { ASTNode } from "@marcbachmann/cel-js";
import { Budget } from "../budget.ts";
import type { CelType } from "../types.ts";
import { identifier, index, presence, selection } from "./access.ts";
import { call, method } from "./calls.ts";
import { listLiteral, mapLiteral, negation, scalarLiteral } from "./literals.ts";
import { conditional, logical } from "./logic.ts";
import { macro } from "./macros.ts";
import { type Compiled, refuse, type Scope } from "./scope.ts";
import { parse } from "./source.ts";
import { isTooLarge } from "./unify.ts";

const DEEPEST = 500;

export function compileExpression(
  text: string,
  variables: Readonly<Record<string, CelType>>,
  references: Set<string>,
): Compiled {
  const source = parse(text);
  return compile(source.root, { source, variables, references, locals: [], depth: 0, budget: new Budget(), compile });
}

function compile(node: ASTNode, scope: Scope): Compiled {
  if (scope.depth > DEEPEST) refuse(node, `is nested more than ${DEEPEST} deep`);
  const compiled = compileNode(node, { ...scope, depth: scope.depth + 1 });
  if (isTooLarge(compiled.type)) refuse(node, "has a type that is nested too deeply");
  if (compiled.constant !== undefined) return compiled;
  const { run } = compiled;
  return {
    ...compiled,
    run: (frame) => {
      frame.budget.spend(1);
      return run(frame);
    },
  };
}

function compileNode(node: ASTNode, scope: Scope): Compiled {
  switch (node.op) {
    case "value":
      return scalarLiteral(node);
    case "list":
      return listLiteral(node, scope);
    case "map":
      return mapLiteral(node, scope);
    case "id":
      return identifier(node, scope);
    case ".":
    case ".?":
      return selection(node, scope);
    case "[]":
    case "[?]":
      return index(node, scope);
    case "&&":
    case "||":
      return logical(node, scope);
    case "?:":
      return conditional(node, scope);
    case "-_":
      return negation(node, scope);
    case "!_":
      return call(node, "!", [node.args], scope);
    case "call":
      return node.args[0] === "has" ? presence(node, scope) : call(node, ...node.args, scope);
    case "rcall":
      return macro(node, scope) ?? method(node, scope);
    default:
      return call(node, node.op, node.args, scope);
  }
}
