// Compiles macros: the methods whose arguments are evaluated many times, or not at all.
import type { ASTNode } from "@marcbachmann/cel-js";
import { CelUnknown, fail } from "../errors.ts";
import { type CelType, formatType, isDynamic, parameterOf, types } from "../types.ts";
import { failUnknown, listOf, OpenList, orUnknown, UNKNOWN } from "../unknowns.ts";
import { BuiltMap, CelMap, isList, noOverload, Optional, textLength, type Value } from "../values.ts";
import { compileCondition, shortCircuit } from "./logic.ts";
import { type Compiled, type Frame, failCompile, type NodeOf, type Scope } from "./scope.ts";
import { unify } from "./unify.ts";

interface Loop {
  /** The scope of the body, which includes the loop's variables. */
  readonly scope: Scope;
  /** The type of the first variable. */
  readonly first: CelType;
  /** Sets the variables for each iteration, and yields the first of them. */
  iterate(frame: Frame): Iterable<Value>;
}

type Macro = (loop: Loop, body: ASTNode, filter: ASTNode | undefined) => Compiled;

function variableTypes(node: ASTNode, range: CelType, count: number): CelType[] {
  if (range.name === "list") return count === 1 ? [parameterOf(range)] : [types.int, parameterOf(range)];
  if (range.name === "map" || (isDynamic(range) && range !== types.claim))
    return [parameterOf(range), parameterOf(range, 1)];
  const hint = range === types.claim ? "; put dyn() around it" : "";
  return failCompile(node, `a macro needs a list or a map, not ${formatType(range)}${hint}`);
}

function compileLoop(receiver: ASTNode, variables: readonly ASTNode[], scope: Scope): Loop {
  const range = scope.compile(receiver, scope);
  const declared = variableTypes(receiver, range.type, variables.length);
  const locals = variables.map((node, i) => ({
    name: node.op === "id" ? node.args : failCompile(node, "a macro's variable must be a simple name"),
    type: declared[i] ?? types.dyn,
  }));
  if (locals[0]?.name === locals[1]?.name) failCompile(receiver, "a macro's two variables must differ");
  return {
    scope: { ...scope, locals: [...scope.locals, ...locals] },
    first: declared[0] ?? types.dyn,
    iterate: (frame) => iterate(range.run(frame), scope.locals.length, locals.length === 2, frame),
  };
}

function* iterate(
  range: Value,
  slot: number,
  paired: boolean,
  { budget, locals }: Pick<Frame, "budget" | "locals">,
): Generator<Value> {
  if (range instanceof OpenList) {
    budget.hasMetUnknown = true;
    for (const first of iterate(range.items, slot, paired, { budget, locals })) {
      if (paired) locals[slot] = UNKNOWN;
      yield paired ? UNKNOWN : first;
    }
    failUnknown(budget);
  }
  const items = range instanceof CelMap ? range.keys(budget) : isList(range) ? range : noOverload("a macro", range);
  for (let i = 0; i < items.length; i++) {
    budget.spend(1);
    const item = items[i] ?? null;
    const first = paired && isList(range) ? BigInt(i) : item;
    if (paired) locals[slot + 1] = range instanceof CelMap ? (range.get(item, budget) ?? null) : item;
    locals[slot] = first;
    yield first;
  }
}

function quantifier(decisive: boolean): Macro {
  return (loop, body) => {
    const holds = compileCondition(body, loop.scope);
    return { type: types.bool, run: (frame) => shortCircuit(loop.iterate(frame), decisive, frame, () => holds(frame)) };
  };
}

/** Returns a function that collects the result of `make` for each iteration that passes the filter. */
function collector(loop: Loop, filter: ASTNode | undefined): <T>(frame: Frame, make: (first: Value) => T) => T[] {
  const holds = filter && compileCondition(filter, loop.scope);
  return <T>(frame: Frame, make: (first: Value) => T): T[] => {
    const made: T[] = [];
    for (const first of loop.iterate(frame)) if (!holds || holds(frame)) made.push(make(first));
    return made;
  };
}

/** Like `collector`, for a list. It is an open one if the range, the filter or an item is not known in full. */
function listCollector(
  loop: Loop,
  filter: ASTNode | undefined,
): (frame: Frame, make: (first: Value) => Value) => Value {
  const holds = filter && compileCondition(filter, loop.scope);
  return (frame, make) => {
    const made: Value[] = [];
    try {
      for (const first of loop.iterate(frame)) {
        const passes = !holds || orUnknown(holds, frame);
        if (passes) made.push(passes === true ? orUnknown(make, first) : UNKNOWN);
      }
    } catch (thrown) {
      if (!(thrown instanceof CelUnknown)) throw thrown;
      made.push(UNKNOWN);
    }
    return listOf(made);
  };
}

const existsOne: Macro = (loop, body) => {
  const collect = listCollector(loop, body);
  return {
    type: types.bool,
    run: (frame) => {
      const found = collect(frame, () => true);
      if (isList(found)) return found.length === 1;
      return (found as OpenList).items.length > 1 ? false : failUnknown(frame.budget);
    },
  };
};

const filterList: Macro = (loop, body) => {
  const collect = listCollector(loop, body);
  return { type: types.list(loop.first), run: (frame) => collect(frame, (item) => item) };
};

const transformList: Macro = (loop, body, filter) => {
  const [collect, { type, run }] = [listCollector(loop, filter), loop.scope.compile(body, loop.scope)];
  return { type: types.list(type), run: (frame) => collect(frame, () => run(frame)) };
};

function buildMap(entries: readonly (readonly [Value, Value])[], { budget }: Frame): CelMap {
  const map = new BuiltMap();
  budget.spend(10);
  for (const [key, value] of entries) {
    budget.spend(1 + textLength(key) / 10);
    if (map.get(key) !== undefined) fail("two entries have the same key");
    map.add(key, value);
  }
  return map;
}

const transformMap: Macro = (loop, body, filter) => {
  const [collect, { type, run }] = [collector(loop, filter), loop.scope.compile(body, loop.scope)];
  const entries = (frame: Frame): [Value, Value][] => collect(frame, (key) => [key, run(frame)]);
  return { type: types.map(loop.first, type), run: (frame) => buildMap(entries(frame), frame) };
};

function entriesOf(map: Value, { budget }: Frame): [Value, Value][] {
  if (!(map instanceof CelMap)) return noOverload("transformMapEntry", map);
  budget.spend(map.keys(budget).length);
  return map.keys(budget).map((key) => [key, map.get(key, budget) ?? null]);
}

const transformMapEntry: Macro = (loop, body, filter) => {
  const [collect, { type, run }] = [collector(loop, filter), loop.scope.compile(body, loop.scope)];
  if (type.name !== "map" && !isDynamic(type)) failCompile(body, `an entry must be a map, not ${formatType(type)}`);
  return {
    type: types.map(parameterOf(type), parameterOf(type, 1)),
    run: (frame) => buildMap(collect(frame, () => entriesOf(run(frame), frame)).flat(), frame),
  };
};

/** Maps `name/argument count` to the macro, and to how many of its arguments are variables. */
const MACROS = new Map<string, [Macro, number]>([
  ["all/2", [quantifier(false), 1]],
  ["all/3", [quantifier(false), 2]],
  ["exists/2", [quantifier(true), 1]],
  ["exists/3", [quantifier(true), 2]],
  ["exists_one/2", [existsOne, 1]],
  ["exists_one/3", [existsOne, 2]],
  ["existsOne/3", [existsOne, 2]],
  ["filter/2", [filterList, 1]],
  ["map/2", [transformList, 1]],
  ["map/3", [transformList, 1]],
  ["transformList/3", [transformList, 2]],
  ["transformList/4", [transformList, 2]],
  ["transformMap/3", [transformMap, 2]],
  ["transformMap/4", [transformMap, 2]],
  ["transformMapEntry/3", [transformMapEntry, 2]],
  ["transformMapEntry/4", [transformMapEntry, 2]],
]);

/** How many of a call's arguments are variables, if it is a macro that loops. */
export function macroVariableCount(name: string, argumentCount: number): number | undefined {
  return MACROS.get(`${name}/${argumentCount}`)?.[1];
}

/** Returns undefined if the call is an ordinary method and not a macro. */
export function compileMacro(node: NodeOf<"rcall">, scope: Scope): Compiled | undefined {
  const [name, receiver, args] = node.args;
  const [found, body] = [MACROS.get(`${name}/${args.length}`), args.at(-1)];
  if (!found || !body) return compileOptionalMacro(node, scope);
  const [expand, count] = found;
  return expand(compileLoop(receiver, args.slice(0, count), scope), body, args.slice(count, -1)[0]);
}

// The methods of an optional that evaluate their argument only if they need it.

function contentType(node: ASTNode, type: CelType): CelType {
  if (type.name === "optional_type" || isDynamic(type)) return parameterOf(type);
  return failCompile(node, `expected an optional, such as a.?b, not ${formatType(type)}`);
}

function asOptional(value: Value, name: string): Optional {
  return value instanceof Optional ? value : noOverload(name, value);
}

function compileOptionalOr({ args: [name, receiver] }: NodeOf<"rcall">, argument: ASTNode, scope: Scope): Compiled {
  const [first, second] = [scope.compile(receiver, scope), scope.compile(argument, scope)];
  const content = contentType(receiver, first.type);
  const wanted = name === "or" ? types.optional(content) : content;
  return {
    type:
      unify(wanted, second.type) ??
      failCompile(argument, `${name} needs ${formatType(wanted)}, not ${formatType(second.type)}`),
    run: (frame) => {
      const optional = asOptional(first.run(frame), name);
      if (optional.value === undefined) return second.run(frame);
      return name === "or" ? optional : optional.value;
    },
  };
}

function compileOptionalMap(
  { args: [name, receiver] }: NodeOf<"rcall">,
  variable: ASTNode,
  body: ASTNode,
  scope: Scope,
): Compiled {
  if (variable.op !== "id") failCompile(variable, "a macro's variable must be a simple name");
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

function compileOptionalMacro(node: NodeOf<"rcall">, scope: Scope): Compiled | undefined {
  const [name, , [first, second, surplus]] = node.args;
  if (!first || surplus) return undefined;
  if (second)
    return name === "optMap" || name === "optFlatMap" ? compileOptionalMap(node, first, second, scope) : undefined;
  return name === "or" || name === "orValue" ? compileOptionalOr(node, first, scope) : undefined;
}
