// Compiles identifiers, field selections, indexing and `has()`.
import type { ASTNode } from "@marcbachmann/cel-js";
import { own } from "../../base/json.ts";
import type { Budget } from "../budget.ts";
import { fail } from "../errors.ts";
import { type CelType, formatType, isDynamic, namedType, parameterOf, types } from "../types.ts";
import { failUnknown, Incomplete } from "../unknowns.ts";
import { asInteger, CelMap, isList, Optional, textLength, typeNameOf, typeValue, type Value } from "../values.ts";
import { type Compiled, constant, failCompile, type NodeOf, type Scope } from "./scope.ts";
import { unify } from "./unify.ts";

const TYPE_NAMES = new Set([
  ..."bool int uint double string bytes list map null_type type optional_type net.IP net.CIDR".split(" "),
  types.duration.name,
  types.timestamp.name,
]);
const MAX_QUOTED_KEY_LENGTH = 100;

/** Returns `a.b.c` as text, or undefined if the node is not a qualified name or starts at a macro's variable. */
export function dottedName(node: ASTNode, scope: Scope): string | undefined {
  if (node.op === "id") return scope.locals.some(({ name }) => name === node.args) ? undefined : node.args;
  if (node.op !== ".") return undefined;
  const prefix = dottedName(node.args[0], scope);
  return prefix && `${prefix}.${node.args[1]}`;
}

function resolveDeclared(name: string, scope: Scope): Compiled | undefined {
  const type = own(scope.variables, name);
  if (!type) return TYPE_NAMES.has(name) ? constant(namedType("type"), typeValue(name)) : undefined;
  scope.references.add(name);
  return { type, run: (frame) => frame.variable(name, type) };
}

export function compileIdentifier(node: NodeOf<"id">, scope: Scope): Compiled {
  const slot = scope.locals.findLastIndex(({ name }) => name === node.args);
  const local = scope.locals[slot];
  if (local) return { type: local.type, run: (frame) => frame.locals[slot] ?? null };
  const known = Object.keys(scope.variables).join(", ") || "none";
  return (
    resolveDeclared(node.args, scope) ??
    failCompile(node, `undeclared reference to '${node.args}'; the variables are ${known}`)
  );
}

function unwrapOptional(type: CelType): CelType {
  return type.name === "optional_type" ? parameterOf(type) : type;
}

function fieldType(node: ASTNode, type: CelType, name: string): CelType {
  if (isDynamic(type)) return types.dyn;
  if (type.name === "map") return parameterOf(type, 1);
  if (!type.fields) failCompile(node, `a value of type ${formatType(type)} has no fields, so no '${name}'`);
  return type.fields.get(name)?.type ?? failCompile(node, `undefined field '${name}' of ${type.name}`);
}

function itemType(node: ASTNode, type: CelType, key: CelType): CelType {
  if (isDynamic(type)) return types.dyn;
  if (type.name === "list" && unify(types.int, key)) return parameterOf(type);
  if (type.name === "map" && unify(parameterOf(type), key)) return parameterOf(type, 1);
  return failCompile(node, `a value of type ${formatType(type)} cannot be indexed by ${formatType(key)}`);
}

/** Returns undefined if the member is absent, or if the container is neither a list nor a map. */
function findMember(container: Value, key: Value, budget: Budget): Value | undefined {
  if (container instanceof Incomplete || key instanceof Incomplete) failUnknown(budget);
  if (container instanceof CelMap) return container.get(key, budget);
  if (!isList(container)) return undefined;
  return container[Number(asInteger(key) ?? fail(`a list cannot be indexed by ${typeNameOf(key)}`))];
}

function failMissing(container: Value, key: Value): never {
  const shown = typeof key === "string" ? key.slice(0, MAX_QUOTED_KEY_LENGTH) : (asInteger(key) ?? typeNameOf(key));
  return fail(`${isList(container) ? "index out of bounds" : "no such key"}: ${shown}`);
}

/** After one `.?` or `[?]`, the rest of a chain of selections is optional too. */
function lookUp(container: Value, key: Value, optional: boolean, budget: Budget): Value {
  if (container instanceof Optional)
    return container.value === undefined ? container : lookUp(container.value, key, true, budget);
  const found = findMember(container, key, budget);
  if (optional) return new Optional(found);
  return found === undefined ? failMissing(container, key) : found;
}

function compileAccess(operand: Compiled, key: Compiled, found: CelType, optional: boolean): Compiled {
  return {
    type: optional || operand.type.name === "optional_type" ? types.optional(found) : found,
    run: (frame) => {
      const [container, name] = [operand.run(frame), key.run(frame)];
      if (key.constant === undefined) frame.budget.spendOnLength(textLength(name));
      return lookUp(container, name, optional, frame.budget);
    },
  };
}

export function compileSelection(node: NodeOf<"." | ".?">, scope: Scope): Compiled {
  const qualified = resolveDeclared(dottedName(node, scope) ?? "", scope);
  if (qualified) return qualified;
  const [from, name] = node.args;
  const operand = scope.compile(from, scope);
  if (from.op === "id" && dottedName(from, scope)) scope.references.add(`${from.args}.${name}`);
  const type = fieldType(node, unwrapOptional(operand.type), name);
  return compileAccess(operand, constant(types.string, name), type, node.op === ".?");
}

export function compileIndex(node: NodeOf<"[]" | "[?]">, scope: Scope): Compiled {
  const [operand, key] = [scope.compile(node.args[0], scope), scope.compile(node.args[1], scope)];
  return compileAccess(operand, key, itemType(node, unwrapOptional(operand.type), key.type), node.op === "[?]");
}

export function compileHas(node: NodeOf<"call">, scope: Scope): Compiled {
  const [argument, surplus] = node.args[1];
  if (argument?.op !== "." || surplus) failCompile(node, "has() takes one field selection, as in has(object.spec)");
  const { run } = compileSelection({ ...argument, input: node.input, op: ".?" }, scope);
  return {
    type: types.bool,
    run: (frame) => {
      const found = run(frame);
      return found instanceof Optional && found.value !== undefined;
    },
  };
}
