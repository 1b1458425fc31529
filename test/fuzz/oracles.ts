// What must hold for every input.
import assert from "node:assert/strict";
import { StatusError } from "../../src/model/status.ts";

const BUILT_INS = [Object, Array, Function, String, Number, Boolean, Map, Set, Promise, RegExp, Error];
/** Parsers that add a place to whatever they catch would otherwise pass off a defect as a refusal. */
export const DEFECT =
  /Cannot (read|set|convert|destructure|use 'in')|is not (a function|iterable)|Maximum call stack|Invalid (time|array|string) |out of range\. It|outside buffer bounds/;

const isClientError = (thrown) => thrown instanceof StatusError && thrown.code >= 400 && thrown.code < 500;
export const instanceOf = (type) => (thrown) => thrown instanceof type;

/** `{ value }`, or undefined if the parser refused with an error of its own. Any other error is thrown on. */
export function attempt(parse, isRefusal = isClientError) {
  try {
    return { value: parse() };
  } catch (thrown) {
    if (!isRefusal(thrown) || DEFECT.test(thrown.message)) throw thrown;
    return undefined;
  }
}

/** Fails if a key named `__proto__` became the prototype of some part of a decoded value. */
export function assertOrdinary(value) {
  if (typeof value !== "object" || value === null) return;
  const ordinary = Array.isArray(value) ? Array.prototype : Object.prototype;
  assert(Object.getPrototypeOf(value) === ordinary, "a result has a prototype of its own");
  for (const member of Object.values(value)) assertOrdinary(member);
}

export function assertSameJson(actual, expected) {
  assert.deepEqual(JSON.parse(JSON.stringify([actual])), JSON.parse(JSON.stringify([expected])));
}

/** Returns a check that the built-in prototypes and constructors are still as they are now. */
export function watchBuiltIns() {
  const holders = [...BUILT_INS.flatMap((type) => [type, type.prototype]), Object.prototype.toString];
  // The members of RegExp itself are the last match.
  const watched = holders.filter((holder) => holder !== RegExp);
  const members = () =>
    watched.flatMap((holder) => [
      Object.getPrototypeOf(holder),
      ...Reflect.ownKeys(holder).map((key) => Object.getOwnPropertyDescriptor(holder, key).value),
    ]);
  const before = members();
  return () => {
    const after = members();
    assert(
      after.length === before.length && after.every((each, i) => Object.is(each, before[i])),
      "a built-in changed",
    );
  };
}
