// Names, fields and indexes.
import type { ASTNode } from "@marcbachmann/cel-js";
import { own } from "../../base/json.ts";
import type { Budget } from "../budget.ts";
import { fail } from "../errors.ts";
import { type CelType, isDynamic, namedType, parameterOf, types, typeText } from "../types.ts";
import { CelMap, isList, Optional, textLength, typeNameOf, typeValue, type Value, wholeNumber } from "../values.ts";
import { type Compiled, constant, type NodeOf, refuse, type Scope } from "./scope.ts";
import { join } from "./unify.ts";

const TYPE_NAMES = new Set([
  ..."bool int uint double string bytes list map null_type type optional_type net.IP net.CIDR".split(" "),
  types.duration.name,
  types.timestamp.name,
]);
const LONGEST_QUOTED_KEY = 100;

/** `a.b.c` as text, unless it starts at a macro's variable or is no mere name. */
export function dottedName(node: ASTNode, scope: Scope): string | undefined {
  if (node.op === "id") return scope.locals.some(({ name }) => name === node.args) ? undefined : node.args;
  if (node.op !== ".") return undefined;
  const prefix = dottedName(node.args[0], scope);
  return prefix && `${prefix}.${node.args[1]}`;
}

function declared(name: string, scope: Scope): Compiled | undefined {
  const type = own(scope.variables, name);
  if (!type) return TYPE_NAMES.has(name) ? constant(namedType("type"), typeValue(name)) : undefined;
  scope.references.add(name);
  return { type, run: (frame) => frame.variable(name, type) };
}

export function identifier(node: NodeOf<"id">, scope: Scope): Compiled {
  const slot = scope.locals.findLastIndex(({ name }) => name === node.args);
  const local = scope.locals[slot];
  if (local) return { type: local.type, run: (frame) => frame.locals[slot] ?? null };
  const known = Object.keys(scope.variables).join(", ") || "none";
  return (
    declared(node.args, scope) ?? refuse(node, `undeclared reference to '${node.args}'; the variables are ${known}`)
  );
}

function unwrapped(type: CelType): CelType {
  return type.name === "optional_type" ? parameterOf(type) : type;
}

function fieldType(node: ASTNode, type: CelType, name: string): CelType {
  if (isDynamic(type)) return types.dyn;
  if (type.name === "map") return parameterOf(type, 1);
  if (!type.fields) refuse(node, `a value of type ${typeText(type)} has no fields, so no '${name}'`);
  return type.fields.get(name)?.type ?? refuse(node, `undefined field '${name}' of ${type.name}`);
}

function itemType(node: ASTNode, type: CelType, key: CelType): CelType {
  if (isDynamic(type)) return types.dyn;
  if (type.name === "list" && join(types.int, key)) return parameterOf(type);
  if (type.name === "map" && join(parameterOf(type), key)) return parameterOf(type, 1);
  return refuse(node, `a value of type ${typeText(type)} cannot be indexed by ${typeText(key)}`);
}

/** Undefined if absent. What is neither a list nor a map has no members. */
function member(container: Value, key: Value, budget: Budget): Value | undefined {
  if (container instanceof CelMap) return container.get(key, budget);
  if (!isList(container)) return undefined;
  return container[Number(wholeNumber(key) ?? fail(`a list cannot be indexed by ${typeNameOf(key)}`))];
}

function missing(container: Value, key: Value): never {
  const shown = typeof key === "string" ? key.slice(0, LONGEST_QUOTED_KEY) : (wholeNumber(key) ?? typeNameOf(key));
  return fail(`${isList(container) ? "index out of bounds" : "no such key"}: ${shown}`);
}

/** Once a chain is optional, it stays so. */
function lookUp(container: Value, key: Value, optional: boolean, budget: Budget): Value {
  if (container instanceof Optional)
    return container.value === undefined ? container : lookUp(container.value, key, true, budget);
  const found = member(container, key, budget);
  if (optional) return new Optional(found);
  return found === undefined ? missing(container, key) : found;
}

function access(operand: Compiled, key: Compiled, found: CelType, optional: boolean): Compiled {
  return {
    type: optional || operand.type.name === "optional_type" ? types.optional(found) : found,
    run: (frame) => {
      const [container, name] = [operand.run(frame), key.run(frame)];
      if (key.constant === undefined) frame.budget.spendOnLength(textLength(name));
      return lookUp(container, name, optional, frame.budget);
    },
  };
}

export function selection(node: NodeOf<"." | ".?">, scope: Scope): Compiled {
  const qualified = declared(dottedName(node, scope) ?? "", scope);
  if (qualified) return qualified;
  const [from, name] = node.args;
  const operand = scope.compile(from, scope);
  if (from.op === "id" && dottedName(from, scope)) scope.references.add(`${from.args}.${name}`);
  const type = fieldType(node, unwrapped(operand.type), name);
  return access(operand, constant(types.string, name), type, node.op === ".?");
}

export function index(node: NodeOf<"[]" | "[?]">, scope: Scope): Compiled {
  const [operand, key] = [scope.compile(node.args[0], scope), scope.compile(node.args[1], scope)];
  return access(operand, key, itemType(node, unwrapped(operand.type), key.type), node.op === "[?]");
}

export function presence(node: NodeOf<"call">, scope: Scope): Compiled {
  const [argument, surplus] = node.args[1];
  if (argument?.op !== "." || surplus) refuse(node, "has() takes one field selection, as in has(object.spec)");
  const { run } = selection({ ...argument, input: node.input, op: ".?" }, scope);
  return {
    type: types.bool,
    run: (frame) => {
      const found = run(frame);
      return found instanceof Optional && found.value !== undefined;
    },
  };
}
