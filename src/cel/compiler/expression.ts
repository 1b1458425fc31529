// Type-checks and compiles a whole expression, by dispatching on each kind of syntax node.
import type { ASTNode } from "@marcbachmann/cel-js";
import { Budget } from "../budget.ts";
import { estimateCost } from "../estimate/cost.ts";
import type { SizeBounds } from "../estimate/sizes.ts";
import type { CelType } from "../types.ts";
import { compileHas, compileIdentifier, compileIndex, compileSelection } from "./access.ts";
import { compileCall, compileMethod } from "./calls.ts";
import { compileListLiteral, compileMapLiteral, compileNegation, compileScalarLiteral } from "./literals.ts";
import { compileConditional, compileLogical } from "./logic.ts";
import { compileMacro } from "./macros.ts";
import { parseExpression } from "./parse.ts";
import { type Compiled, failCompile, type Scope } from "./scope.ts";
import { isTooLarge } from "./unify.ts";

const MAX_DEPTH = 500;

export function compileExpression(
  text: string,
  variables: Readonly<Record<string, CelType>>,
  references: Set<string>,
  bounds?: SizeBounds,
): Compiled & { readonly estimatedCost?: number } {
  const source = parseExpression(text);
  const nodeTypes = bounds && new Map<ASTNode, CelType>();
  const scope = { source, variables, references, locals: [], depth: 0, budget: new Budget(), nodeTypes, compile };
  const compiled = compile(source.root, scope);
  return nodeTypes ? { ...compiled, estimatedCost: estimateCost(source.root, nodeTypes, bounds) } : compiled;
}

function compile(node: ASTNode, scope: Scope): Compiled {
  if (scope.depth > MAX_DEPTH) failCompile(node, `is nested more than ${MAX_DEPTH} deep`);
  const compiled = compileNode(node, { ...scope, depth: scope.depth + 1 });
  if (isTooLarge(compiled.type)) failCompile(node, "has a type that is nested too deeply");
  scope.nodeTypes?.set(node, compiled.type);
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
      return compileScalarLiteral(node);
    case "list":
      return compileListLiteral(node, scope);
    case "map":
      return compileMapLiteral(node, scope);
    case "id":
      return compileIdentifier(node, scope);
    case ".":
    case ".?":
      return compileSelection(node, scope);
    case "[]":
    case "[?]":
      return compileIndex(node, scope);
    case "&&":
    case "||":
      return compileLogical(node, scope);
    case "?:":
      return compileConditional(node, scope);
    case "-_":
      return compileNegation(node, scope);
    case "!_":
      return compileCall(node, "!", [node.args], scope);
    case "call":
      return node.args[0] === "has" ? compileHas(node, scope) : compileCall(node, ...node.args, scope);
    case "rcall":
      return compileMacro(node, scope) ?? compileMethod(node, scope);
    default:
      return compileCall(node, node.op, node.args, scope);
  }
}
