// Compiles scalar, list and map literals.
import type { ASTNode } from "@marcbachmann/cel-js";
import { encodeUtf8 } from "../bytes.ts";
import { type CelType, formatType, isDynamic, parameterOf, types, UNDECIDED } from "../types.ts";
import { listOf, orUnknown } from "../unknowns.ts";
import { BuiltMap, noOverload, Optional, textLength, Uint, type Value } from "../values.ts";
import { compileCall } from "./calls.ts";
import { type Compiled, constant, type Frame, failCompile, type NodeOf, type Scope } from "./scope.ts";
import { sameType, unify } from "./unify.ts";

interface Item {
  readonly node: ASTNode;
  readonly type: CelType;
  /** Undefined leaves the item out. */
  readonly run: (frame: Frame) => Value | undefined;
}

function compileIntLiteral(node: ASTNode, value: bigint): Compiled {
  return BigInt.asIntN(64, value) === value
    ? constant(types.int, value)
    : failCompile(node, "an int must fit in 64 bits");
}

export function compileScalarLiteral(node: NodeOf<"value">): Compiled {
  const value = node.args;
  if (value === null) return constant(types.null, null);
  if (typeof value === "bigint") return compileIntLiteral(node, value);
  if (typeof value === "string") return constant(types.string, value);
  if (typeof value === "number") return constant(types.double, value);
  if (typeof value === "boolean") return constant(types.bool, value);
  if (value instanceof Uint8Array) return constant(types.bytes, decodeBytesLiteral(node, value));
  return constant(types.uint, new Uint(BigInt(value.valueOf())));
}

/** The parser keeps only the low byte of a non-ASCII character, where CEL specifies its UTF-8 encoding. */
function decodeBytesLiteral(node: ASTNode, parsed: Uint8Array): Uint8Array {
  const written = node.input.slice(node.start, node.end);
  if (!/[\u0080-\uffff]/.test(written)) return parsed;
  if (written.includes("\\")) failCompile(node, "write a bytes literal with either escapes or characters beyond ASCII");
  const quote = /^b("""|''')/i.test(written) ? 3 : 1;
  return encodeUtf8(written.slice(1 + quote, -quote));
}

export function compileNegation(node: NodeOf<"-_">, scope: Scope): Compiled {
  const operand = node.args;
  if (operand.op === "value" && typeof operand.args === "bigint") return compileIntLiteral(node, -operand.args);
  return compileCall(node, "-", [operand], scope);
}

function compileItem(node: ASTNode, optional: boolean, scope: Scope): Item {
  const { type, run } = scope.compile(node, scope);
  if (!optional) return { node, type, run };
  if (type.name !== "optional_type" && !isDynamic(type))
    failCompile(node, `? needs an optional, not ${formatType(type)}`);
  const unwrap = (value: Value): Value | undefined =>
    value instanceof Optional ? value.value : noOverload("?", value);
  return { node, type: parameterOf(type), run: (frame) => unwrap(run(frame)) };
}

function commonType(items: readonly Item[], { mixedLiterals }: Scope): CelType {
  return items.reduce((common, { node, type }) => {
    if (!mixedLiterals && !sameType(common, type))
      failCompile(
        node,
        `a literal cannot mix ${formatType(common)} and ${formatType(type)}; put dyn() around its items`,
      );
    return unify(common, type) ?? types.dyn;
  }, UNDECIDED);
}

export function compileListLiteral(node: NodeOf<"list">, scope: Scope): Compiled {
  const items = node.args.map((each) => compileItem(each, scope.source.isOptional(each), scope));
  return {
    type: types.list(commonType(items, scope)),
    itemTypes: items.map(({ type }) => type),
    run: (frame) => {
      frame.budget.spend(items.length / 4);
      return listOf(items.map(({ run }) => orUnknown(run, frame)).filter((value) => value !== undefined));
    },
  };
}

export function compileMapLiteral(node: NodeOf<"map">, scope: Scope): Compiled {
  const keys = node.args.map(([key]) => compileItem(key, false, scope));
  const values = node.args.map(([key, value]) => compileItem(value, scope.source.isOptional(key), scope));
  return {
    type: types.map(commonType(keys, scope), commonType(values, scope)),
    run: (frame) => {
      const map = new BuiltMap();
      frame.budget.spend(10);
      for (const [i, { run }] of keys.entries()) {
        const [key = null, value] = [run(frame), values[i]?.run(frame)];
        frame.budget.spend(1 + textLength(key) / 10);
        if (value !== undefined) map.add(key, value);
      }
      return map;
    },
  };
}
