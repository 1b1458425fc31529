// The worst-case cost of a type-checked expression, in upstream's units. It decides whether upstream accepts a CRD's
// rule, and has nothing to do with what an evaluation is charged here.
// Upstream: github.com/google/cel-go/checker/cost.go.
import type { ASTNode } from "@marcbachmann/cel-js";
import { macroVariableCount } from "../compiler/macros.ts";
import type { NodeOf } from "../compiler/scope.ts";
import { type CelType, isDynamic, parameterOf, types } from "../types.ts";
import { priceOf } from "./prices.ts";
import {
  extendPath,
  ITEM,
  KEY,
  largerEntries,
  type Operand,
  type SizeBounds,
  sizeAt,
  sizeOf,
  times,
  UNBOUNDED,
} from "./sizes.ts";

/** Each node that was compiled as a value. A namespace, such as `sets`, is none. */
export type NodeTypes = Map<ASTNode, CelType>;

type Locals = ReadonlyMap<string, Pick<Operand, "path" | "entries"> & { readonly size: number | undefined }>;

/** An operand before it is sized. `size` is certain, and `orSize` counts only if its path and its type tell nothing. */
type Facts = Omit<Operand, "type" | "size"> & { readonly size?: number; readonly orSize?: number };

const NEW_LIST = 10;
const NEW_MAP = 30;
const SCALARS = new Set(
  [types.bool, types.int, types.uint, types.double, types.duration, types.timestamp].map(({ name }) => name),
);

/** What each macro costs once, and for each item, besides its range and its arguments. */
const MACRO_COSTS: Readonly<Record<string, readonly [once: number, each: number]>> = {
  all: [1, 3],
  exists: [1, 4],
  exists_one: [2, 2],
  existsOne: [2, 2],
  filter: [NEW_LIST + 1, NEW_LIST + 3],
  map: [NEW_LIST + 1, NEW_LIST + 2],
  transformList: [NEW_LIST + 1, NEW_LIST + 2],
  transformMap: [NEW_MAP + 1, 3],
  transformMapEntry: [NEW_MAP + 1, 2],
};

/** Every variable has the same `bounds`, as `self` and `oldSelf` do. */
export function estimateCost(root: ASTNode, nodeTypes: NodeTypes, bounds: SizeBounds): number {
  return new Estimator(nodeTypes, bounds).visit(root, new Map()).cost;
}

class Estimator {
  readonly #types: NodeTypes;
  readonly #bounds: SizeBounds;

  constructor(nodeTypes: NodeTypes, bounds: SizeBounds) {
    this.#types = nodeTypes;
    this.#bounds = bounds;
  }

  visit(node: ASTNode, locals: Locals): Operand {
    const type = this.#types.get(node) ?? types.dyn;
    const { size: certain, orSize, ...facts } = this.#factsOf(node, locals);
    let known = certain;
    const size = (): number | undefined => {
      known ??= sizeAt(this.#bounds, facts.path);
      return known ?? (isScalar(type) ? 1 : orSize);
    };
    return { ...facts, type, size };
  }

  /** An argument is sized as soon as it is met. See `extendPath`. */
  #sized(node: ASTNode, locals: Locals): Operand {
    const operand = this.visit(node, locals);
    operand.size();
    return operand;
  }

  #factsOf(node: ASTNode, locals: Locals): Facts {
    switch (node.op) {
      case "value":
        return literalFacts(node.args);
      case "id": {
        const local = locals.get(node.args);
        return local ? { cost: 1, path: local.path, entries: local.entries, orSize: local.size } : variable(node.args);
      }
      case ".":
        return this.#selection(node, locals);
      case ".?":
        return { cost: 1 + this.#sized(node.args[0], locals).cost };
      case "[]":
        return this.#index(node, locals);
      case "list":
        return this.#collection(
          NEW_LIST,
          node.args.map((item) => [undefined, item]),
          locals,
        );
      case "map":
        return this.#collection(NEW_MAP, node.args, locals);
      case "&&":
      case "||":
        return { cost: totalCost(node.args.map((each) => this.#sized(each, locals))) };
      case "?:": {
        const [condition, a, b] = node.args.map((each) => this.#sized(each, locals)) as [Operand, Operand, Operand];
        const cost = condition.cost + Math.max(a.cost, b.cost);
        return { cost, size: Math.max(sizeOf(a), sizeOf(b)), entries: largerEntries(a.entries, b.entries) };
      }
      case "-_":
      case "!_":
        return this.#negation(node, locals);
      case "call":
        return this.#function(...node.args, locals);
      case "rcall":
        return this.#method(node, locals);
      default:
        return this.#call(node.op, undefined, node.args, locals);
    }
  }

  #selection({ args: [from, field] }: NodeOf<".">, locals: Locals): Facts {
    if (!this.#types.has(from)) return variable(field);
    const { type, cost, path } = this.visit(from, locals);
    return { cost: cost + (type.fields || type.name === "map" ? 1 : 0), path: extendPath(path, field) };
  }

  #index({ args }: NodeOf<"[]">, locals: Locals): Facts {
    const [from, key] = [this.#sized(args[0], locals), this.#sized(args[1], locals)];
    const cost = 1 + from.cost + key.cost;
    if (from.type.name === "optional_type") return { cost };
    const path = extendPath(from.path, ITEM);
    return { cost, path, size: from.entries?.value ?? sizeAt(this.#bounds, path) };
  }

  #collection(base: number, items: readonly (readonly [ASTNode | undefined, ASTNode])[], locals: Locals): Facts {
    const entries = { key: base === NEW_LIST ? 1 : 0, value: 0 };
    let cost = base;
    for (const [keyNode, valueNode] of items) {
      const [key, value] = [keyNode && this.visit(keyNode, locals), this.visit(valueNode, locals)];
      cost += (key?.cost ?? 0) + value.cost;
      if (key) entries.key = Math.max(entries.key, sizeOf(key));
      entries.value = Math.max(entries.value, sizeOf(value));
    }
    return { cost, size: items.length, entries };
  }

  /** Upstream's parser drops a doubled sign, and reads the sign of a number as part of it. */
  #negation({ op, args: operand }: NodeOf<"-_" | "!_">, locals: Locals): Facts {
    if (operand.op === op) return this.#factsOf(operand.args as ASTNode, locals);
    if (op === "-_" && operand.op === "value")
      return literalFacts(typeof operand.args === "bigint" ? -operand.args : operand.args);
    return this.#call(op, undefined, [operand], locals);
  }

  #function(name: string, args: readonly ASTNode[], locals: Locals): Facts {
    const [first] = args;
    if (name === "has" && first?.op === ".") return { cost: this.visit(first.args[0], locals).cost };
    if (name !== "dyn" || !first) return this.#call(name, undefined, args, locals);
    const { cost, size, entries } = this.visit(first, locals);
    return { cost: cost + 1, size: size(), entries };
  }

  #method(node: NodeOf<"rcall">, locals: Locals): Facts {
    const [name, receiver, args] = node.args;
    if (!this.#types.has(receiver)) return this.#call(`${receiver.args}.${name}`, undefined, args, locals);
    const count = macroVariableCount(name, args.length);
    if (count) return this.#macro(node, count, locals);
    const [local, body] = args;
    if ((name !== "optMap" && name !== "optFlatMap") || !local || !body)
      return this.#call(`.${name}`, receiver, args, locals);
    // It is written out as a test of the optional, and a binding of its value.
    const tested = 1 + this.visit(receiver, locals).cost;
    const inner = new Map(locals).set(String(local.args), { size: undefined });
    return { cost: 2 * tested + NEW_LIST + this.visit(body, inner).cost + (name === "optMap" ? 1 : 0) };
  }

  #call(name: string, receiver: ASTNode | undefined, args: readonly ASTNode[], locals: Locals): Facts {
    const operands = args.map((each) => this.#sized(each, locals));
    if (receiver) operands.unshift(this.#sized(receiver, locals));
    const { path } = operands[0] ?? {};
    const itemSize = (): number =>
      (path && sizeAt(this.#bounds, extendPath({ ...path, steps: [...path.steps] }, ITEM))) ?? UNBOUNDED;
    const price = priceOf(name, operands, itemSize);
    return { ...price, cost: price.cost + totalCost(operands) };
  }

  #macro({ args: [name, receiver, args] }: NodeOf<"rcall">, count: number, locals: Locals): Facts {
    const range = this.visit(receiver, locals);
    const isList = range.type.name === "list";
    const inner = new Map(locals);
    for (const [index, { args: local }] of args.slice(0, count).entries()) {
      const isKey = count === 2 ? index === 0 : !isList;
      // The index of a list has no place in a schema.
      const step = isKey ? (isList ? "@index" : KEY) : ITEM;
      inner.set(String(local), { path: extendPath(range.path, step), size: range.entries?.[isKey ? "key" : "value"] });
    }
    const steps = args.slice(count).map((each) => this.#sized(each, inner));
    const made = name === "filter" ? this.#sizeOfLocal(args[0], range, inner) : sizeOf(steps.at(-1));
    const [once = 0, each = 0] = MACRO_COSTS[name] ?? [];
    const cost = range.cost + once + times(sizeOf(range), each + totalCost(steps));
    if (once < NEW_LIST) return { cost };
    return { cost, size: sizeOf(range), entries: once < NEW_MAP ? { key: 1, value: made } : undefined };
  }

  #sizeOfLocal(node: ASTNode | undefined, { type }: Operand, locals: Locals): number {
    const local = locals.get(String(node?.args));
    const isSmall = !isDynamic(type) && isScalar(parameterOf(type));
    return sizeAt(this.#bounds, local?.path) ?? (isSmall ? 1 : local?.size) ?? UNBOUNDED;
  }
}

function variable(name: string): Facts {
  return { cost: 1, path: extendPath(undefined, name) };
}

function literalFacts(literal: unknown): Facts {
  const size = typeof literal === "string" ? [...literal].length : literal instanceof Uint8Array ? literal.length : 1;
  return { cost: 0, size, literal };
}

function totalCost(operands: readonly Operand[]): number {
  return operands.reduce((sum, { cost }) => sum + cost, 0);
}

function isScalar(type: CelType): boolean {
  return SCALARS.has((type.name === "optional_type" ? parameterOf(type) : type).name);
}
