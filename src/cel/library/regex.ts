// `matches`, `find` and `findAll`, on RE2 expressions, which take time linear in the text.
// Upstream: k8s.io/apiserver/pkg/cel/library/regex.go.

import type { RE2JS } from "re2js";
import { characterClassCost, countRepeats, MAX_PATTERN_LENGTH } from "../../base/pattern-cost.ts";
import { messageOf } from "../../base/usage-error.ts";
import type { Budget } from "../budget.ts";
import { fail } from "../errors.ts";
import { type CelType, types } from "../types.ts";
import type { Value } from "../values.ts";
import type { Overload } from "./overload.ts";
import { loadRe2 } from "./re2.ts";

const COST_PER_INSTRUCTION = 5;
const INSTRUCTION_STEPS_PER_UNIT = 10;
const patternsByBudget = new WeakMap<Budget, Map<string, RE2JS>>();

type Search = (pattern: RE2JS, text: string, budget: Budget, limit?: Value) => Value;

/** Charged before the pattern is compiled. */
function parsingCost(pattern: string): number {
  const repeats = countRepeats(pattern, 3) * 5000 + countRepeats(pattern, 1) * 200;
  return 400 + pattern.length * 5 + characterClassCost(pattern) + repeats;
}

function compileUncached(pattern: string, budget: Budget): RE2JS {
  if (pattern.length > MAX_PATTERN_LENGTH)
    fail(`a regular expression can have at most ${MAX_PATTERN_LENGTH} characters`);
  budget.spend(parsingCost(pattern));
  const library = loadRe2();
  let compiled: RE2JS;
  try {
    compiled = library.RE2JS.compile(pattern);
  } catch (thrown) {
    // After its second colon, the message quotes the pattern, which may come from a token.
    return fail(`invalid RE2 regular expression:${messageOf(thrown).split(":")[1] ?? ""}`);
  }
  budget.spend(compiled.programSize() * COST_PER_INSTRUCTION);
  return compiled;
}

/** A pattern is compiled, and paid for, once for each budget. */
function compilePattern(pattern: string, budget: Budget): RE2JS {
  const patterns = patternsByBudget.get(budget) ?? new Map<string, RE2JS>();
  const compiled = patterns.get(pattern) ?? compileUncached(pattern, budget);
  patternsByBudget.set(budget, patterns.set(pattern, compiled));
  return compiled;
}

/** Each search is charged for all the text that is left, because it may have to read it to settle on a short match. */
function* findMatches(pattern: RE2JS, text: string, budget: Budget): Generator<string, undefined> {
  const matcher = pattern.matcher(text);
  for (let end = -1; ; end = matcher.end()) {
    budget.spend(5 + ((text.length - end) * pattern.programSize()) / INSTRUCTION_STEPS_PER_UNIT);
    if (!matcher.find()) return;
    if (matcher.end() > end) yield text.slice(matcher.start(), matcher.end());
  }
}

const matches: Search = (pattern, text, budget) => !findMatches(pattern, text, budget).next().done;
const find: Search = (pattern, text, budget) => findMatches(pattern, text, budget).next().value ?? "";
const findAll: Search = (pattern, text, budget, limit = -1n) => {
  const found: string[] = [];
  if (limit === 0n) return found;
  for (const match of findMatches(pattern, text, budget)) if (found.push(match) === Number(limit)) break;
  return found;
};

function searchOverload(name: string, result: CelType, search: Search, ...more: CelType[]): Overload {
  return {
    name,
    parameters: [types.string, types.string, ...more],
    result,
    run: ([text, pattern, limit], budget) =>
      search(compilePattern(String(pattern), budget), String(text), budget, limit),
    prepare: ([, literal], compileBudget) => {
      if (typeof literal?.constant !== "string") return undefined;
      const pattern = compilePattern(literal.constant, compileBudget);
      return ([text, , limit], budget) => search(pattern, String(text), budget, limit);
    },
  };
}

export const REGEX: Overload[] = [
  searchOverload("matches", types.bool, matches),
  searchOverload(".matches", types.bool, matches),
  searchOverload(".find", types.string, find),
  searchOverload(".findAll", types.list(types.string), findAll),
  searchOverload(".findAll", types.list(types.string), findAll, types.int),
];
