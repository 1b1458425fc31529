// What the account client and the guard check of their options alike.
import { KubevouchError } from "./error.ts";

export function refuse(message: string): never {
  throw new KubevouchError("invalid-configuration", message);
}

export function isListOfNames(value: unknown): value is string[] {
  return Array.isArray(value) && value.length > 0 && value.every((each) => typeof each === "string" && each !== "");
}

/** Types do not bind a JavaScript caller, and a misspelt key would be dropped in silence. */
export function checkKeys(what: string, value: unknown, known: readonly string[]): void {
  if (typeof value !== "object" || value === null) refuse(`${what} must be an object`);
  const unknown = Object.keys(value).find((key) => !known.includes(key));
  if (unknown !== undefined) refuse(`${what} cannot have ${JSON.stringify(unknown)}, only ${known.join(", ")}`);
}
