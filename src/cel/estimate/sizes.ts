// What the cost estimate knows of a value before there is one: how large it can be, and where in the variables it is.
import type { CelType } from "../types.ts";

/** The most characters, bytes, items or entries that a variable's value can have, and the same of its parts. */
export interface SizeBounds {
  readonly size: number;
  /** A step is an escaped field name, `ITEM` or `KEY`. */
  below(step: string): SizeBounds | undefined;
}

/** An item of a list, or a value of a map. */
export const ITEM = "@item";
export const KEY = "@key";
/** Beyond every limit, and still zero when it is multiplied by zero. */
export const UNBOUNDED = 2 ** 64;

/** The first `length` of `steps`. The first step stands for the variable, whatever it is. */
export interface Path {
  readonly steps: string[];
  readonly length: number;
}

/** The sizes of the parts of a list or a map that the expression itself builds. */
export interface EntrySizes {
  readonly key: number;
  readonly value: number;
}

/** A value in an expression, with the cost of computing it. */
export interface Operand {
  readonly type: CelType;
  readonly cost: number;
  readonly path?: Path;
  readonly entries?: EntrySizes;
  /** The value of a literal. */
  readonly literal?: unknown;
  /** Undefined if nothing bounds it. */
  size(): number | undefined;
}

/**
 * Upstream's paths share their steps while there is room for one more, so that a later selection from a macro's
 * variable can redirect an earlier one that has not been sized yet. CRDs pass or fail by that, so these share too.
 */
export function extendPath(path: Path | undefined, step: string): Path {
  const { steps = [], length = 0 } = path ?? {};
  const isFull = (length & (length - 1)) === 0;
  const extended = isFull ? steps.slice(0, length) : steps;
  extended[length] = step;
  return { steps: extended, length: length + 1 };
}

export function sizeAt(bounds: SizeBounds, path: Path | undefined): number | undefined {
  const steps = path?.steps.slice(1, path.length);
  return steps?.reduce<SizeBounds | undefined>((at, step) => at?.below(step), bounds)?.size;
}

export function sizeOf(operand: Operand | undefined): number {
  return operand?.size() ?? UNBOUNDED;
}

export function times(a: number, b: number): number {
  return Math.min(a * b, UNBOUNDED);
}

export function largerEntries(a: EntrySizes | undefined, b: EntrySizes | undefined): EntrySizes | undefined {
  return a && b && { key: Math.max(a.key, b.key), value: Math.max(a.value, b.value) };
}
