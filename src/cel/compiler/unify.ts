// Type unification: the common type of two types, and whether an argument fits a parameter.
import { type CelType, isDynamic, parameterOf, types, UNDECIDED } from "../types.ts";

const NEVER_NULL = new Set(["bool", "int", "uint", "double", "string", "bytes", "list", "map", "type"]);
const MAX_TYPE_NODES = 200;

/** The type that covers both, if there is one. */
export function unify(a: CelType, b: CelType): CelType | undefined {
  if (a === UNDECIDED || b === UNDECIDED) return a === UNDECIDED ? b : a;
  if (isDynamic(a) || isDynamic(b)) return isDynamic(a) ? a : b;
  if (a === types.null) return NEVER_NULL.has(b.name) ? undefined : b;
  if (b === types.null) return unify(b, a);
  if (a.name !== b.name) return undefined;
  const parameters = a.parameters.map((parameter, i) => unify(parameter, parameterOf(b, i)));
  if (!parameters.every((parameter) => parameter !== undefined)) return undefined;
  return parameters.length === 0 ? a : { name: a.name, parameters };
}

export function sameType(a: CelType, b: CelType): boolean {
  if (a === UNDECIDED || b === UNDECIDED) return true;
  return a.name === b.name && a.parameters.every((parameter, i) => sameType(parameter, parameterOf(b, i)));
}

export function isTypeVariable({ name }: CelType): boolean {
  return name.startsWith("$");
}

/** Whether an argument fits a parameter. What that says about type variables is added to `bound`. */
export function isAssignable(parameter: CelType, argument: CelType, bound: Map<string, CelType>): boolean {
  if (isTypeVariable(parameter)) {
    const joined = unify(bound.get(parameter.name) ?? UNDECIDED, argument);
    if (joined) bound.set(parameter.name, joined);
    return joined !== undefined;
  }
  if (parameter.parameters.length === 0) return unify(parameter, argument) !== undefined;
  if (!isDynamic(argument) && parameter.name !== argument.name) return false;
  return parameter.parameters.every((inner, i) => isAssignable(inner, parameterOf(argument, i), bound));
}

export function substitute(type: CelType, bound: ReadonlyMap<string, CelType>): CelType {
  if (isTypeVariable(type)) return bound.get(type.name) ?? UNDECIDED;
  if (type.parameters.length === 0) return type;
  return { name: type.name, parameters: type.parameters.map((inner) => substitute(inner, bound)) };
}

/** Each `.map(x, {x: x})` doubles a type, so its size needs a limit. A schema's depth is limited elsewhere. */
export function isTooLarge(type: CelType): boolean {
  const parts = [type];
  for (const part of parts) if (parts.push(...part.parameters) > MAX_TYPE_NODES) return true;
  return false;
}
