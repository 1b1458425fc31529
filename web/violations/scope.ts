// What the violations were measured against, and whether having none is an all-clear.
import { counted } from "../../src/base/phrases.ts";
import type { Explorer } from "../context.ts";

export function rulesText({ rules }: Explorer): string {
  return rules?.rules.length ? counted(rules.rules.length, "rule") : "the built-in rules";
}

export function isInDoubt({ check, rules }: Explorer): boolean {
  return check.blindSpots.length > 0 || rules?.isInDoubt === true;
}
