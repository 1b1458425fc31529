// Compiles `&&`, `||` and `?:`, which do not evaluate all their operands.
import type { ASTNode } from "@marcbachmann/cel-js";
import { CelCostError, CelError, CelUnknown } from "../errors.ts";
import { formatType, isDynamic, types } from "../types.ts";
import { either, orUnknown, UNKNOWN } from "../unknowns.ts";
import { noOverload, type Value } from "../values.ts";
import { type Compiled, type Frame, failCompile, type NodeOf, type Scope } from "./scope.ts";
import { unify } from "./unify.ts";

/** Throwing takes about as long as this many steps. */
const ERROR_COST = 20;

export type Condition = (frame: Frame) => boolean;

export function compileCondition(node: ASTNode, scope: Scope): Condition {
  const { type, run } = scope.compile(node, scope);
  if (type !== types.bool && !isDynamic(type)) failCompile(node, `a condition must be a bool, not ${formatType(type)}`);
  return (frame) => {
    const value = run(frame);
    return typeof value === "boolean" ? value : noOverload("a condition", value);
  };
}

/** Tests items until one gives the `decisive` result. An error is thrown only if no item gives it, or might. */
export function shortCircuit<T>(
  items: Iterable<T>,
  decisive: boolean,
  frame: Frame,
  test: (item: T) => boolean,
): boolean {
  let error: CelError | undefined;
  for (const item of items) {
    try {
      if (test(item) === decisive) return decisive;
    } catch (thrown) {
      if (!(thrown instanceof CelError) || thrown instanceof CelCostError) throw thrown;
      frame.budget.spend(ERROR_COST);
      if (!error || thrown instanceof CelUnknown) error = thrown;
    }
  }
  if (error) throw error;
  return !decisive;
}

export function compileLogical(node: NodeOf<"&&" | "||">, scope: Scope): Compiled {
  const operands: ASTNode[] = [];
  let rest: ASTNode = node;
  for (; (rest.op === "&&" || rest.op === "||") && rest.op === node.op; rest = rest.args[0])
    operands.push(rest.args[1]);
  const conditions = [rest, ...operands.reverse()].map((operand) => compileCondition(operand, scope));
  return {
    type: types.bool,
    run: (frame) =>
      shortCircuit(conditions, node.op === "||", frame, (holds) => {
        frame.budget.spend(0.25);
        return holds(frame);
      }),
  };
}

export function compileConditional(node: NodeOf<"?:">, scope: Scope): Compiled {
  const holds = compileCondition(node.args[0], scope);
  const [yes, no] = [scope.compile(node.args[1], scope), scope.compile(node.args[2], scope)];
  const type =
    unify(yes.type, no.type) ??
    failCompile(node, `both branches of ?: must have one type, not ${formatType(yes.type)} and ${formatType(no.type)}`);
  return {
    type,
    run: (frame) => {
      const condition = orUnknown(holds, frame);
      if (condition !== UNKNOWN) return (condition ? yes : no).run(frame);
      return either(runBranch(yes, frame), runBranch(no, frame));
    },
  };
}

/** The branch may not be the one that is taken, so its error is not sure to happen. */
function runBranch({ run }: Compiled, frame: Frame): Value {
  try {
    return run(frame);
  } catch (thrown) {
    throw thrown instanceof CelError && !(thrown instanceof CelCostError) ? new CelUnknown() : thrown;
  }
}
