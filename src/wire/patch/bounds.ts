// Limits that keep a small patch from causing a large object or a long computation.
import type { JsonObject } from "../../base/json.ts";
import { tooLarge } from "../../model/status.ts";
import { MAX_DEPTH } from "../decoded.ts";

export const MAX_OBJECT_BYTES = 3 * 1024 * 1024;
/** As in `\u0000`. */
const MAX_CHARACTER_BYTES = 6;
/** The longest number and a comma. It also covers quotes and brackets. */
const MAX_SCALAR_BYTES = 26;

/** An object that is already too large may still be changed, as long as it does not grow. */
export function checkGrowth(result: unknown, before: unknown): void {
  if (estimateJsonBytes(result, 1) <= MAX_OBJECT_BYTES) return;
  const bytes = measureJsonBytes(result);
  if (bytes > MAX_OBJECT_BYTES && bytes > measureJsonBytes(before))
    throw tooLarge(`the object would be larger than ${MAX_OBJECT_BYTES} bytes`);
}

/** Throws if a value is too deep to be walked by recursion. */
export function checkDepth(value: unknown): void {
  estimateJsonBytes(value, 1);
}

/** The bytes of a value as JSON. Throws as `checkDepth` does. */
export function measureJsonBytes(value: unknown): number {
  checkDepth(value);
  return Buffer.byteLength(JSON.stringify(value ?? null));
}

/** A generous bound on `measureJsonBytes`, at a fraction of its cost. Throws as it does. */
function estimateJsonBytes(value: unknown, depth: number): number {
  if (typeof value === "string") return MAX_SCALAR_BYTES + value.length * MAX_CHARACTER_BYTES;
  if (typeof value !== "object" || value === null) return MAX_SCALAR_BYTES;
  if (depth > MAX_DEPTH) throw tooLarge(`the object would be nested more than ${MAX_DEPTH} deep`);
  let bytes = MAX_SCALAR_BYTES;
  if (Array.isArray(value)) for (const item of value) bytes += estimateJsonBytes(item, depth + 1);
  else
    for (const key in value)
      bytes += estimateJsonBytes(key, depth) + estimateJsonBytes((value as JsonObject)[key], depth + 1);
  return bytes;
}

/** Counts the steps of a patch that comes back to the same long list again and again. */
export class StepBudget {
  #left: number;

  constructor(steps: number) {
    this.#left = steps;
  }

  spend(steps: number): void {
    this.#left -= steps;
    if (this.#left < 0) throw tooLarge("the patch changes long lists too many times; split it, or replace the lists");
  }
}
