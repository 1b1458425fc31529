// A small patch must not buy a large object or a long computation.
import type { JsonObject } from "../../model/objects.ts";
import { tooLarge } from "../../model/status.ts";
import { MAX_DEPTH } from "../decoded.ts";

export const MOST_OBJECT_BYTES = 3 * 1024 * 1024;

/** An object that is already too large may still be changed, as long as it does not grow. */
export function checkGrowth(result: unknown, before: unknown): void {
  const bytes = sizeOf(result);
  if (bytes > MOST_OBJECT_BYTES && bytes > sizeOf(before))
    throw tooLarge(`the object would be larger than ${MOST_OBJECT_BYTES} bytes`);
}

/** The bytes of a value as JSON. Throws if it is too deep to be walked by recursion. */
export function sizeOf(value: unknown): number {
  checkDepth(value, 1);
  return Buffer.byteLength(JSON.stringify(value ?? null));
}

function checkDepth(value: unknown, depth: number): void {
  if (typeof value !== "object" || value === null) return;
  if (depth > MAX_DEPTH) throw tooLarge(`the object would be nested more than ${MAX_DEPTH} deep`);
  for (const member of Object.values(value as JsonObject)) checkDepth(member, depth + 1);
}

/** Counts the steps of a patch that comes back to the same long list again and again. */
export class Effort {
  #left: number;

  constructor(steps: number) {
    this.#left = steps;
  }

  spend(steps: number): void {
    this.#left -= steps;
    if (this.#left < 0) throw tooLarge("the patch changes long lists too many times; split it, or replace the lists");
  }
}
