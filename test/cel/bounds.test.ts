import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Budget, CelCompileError, CelCostError, CelError, compile, types } from "../../src/cel/index.ts";

const o = {
  items: Array.from({ length: 2000 }, (_, i) => i),
  text: "a".repeat(100_000),
  mixed: "aB".repeat(50_000),
  keys: Object.fromEntries(Array.from({ length: 2000 }, (_, i) => [`k${i}`, i])),
};
const compiled = (expression) => compile(expression, { variables: { o: types.dyn } });
const run = (expression, budget?) => compiled(expression).evaluate({ o }, budget);
const forever = (body) => `o.items.all(a, o.items.all(b, ${body}))`;
const doubled = (start, step) => `[${start}]${`.map(x, dyn(${step}))`.repeat(60)}`;

describe("the cost limit stops", () => {
  test.each([
    ["nested loops", forever("true")],
    ["errors that are absorbed", forever("o.absent")],
    ["a loop beside a deciding operand", `${forever("true")} || true`],
    ["a string that doubles", doubled("'a'", "x + x")],
    ["a list that doubles", doubled("[1]", "x + x")],
    ["comparing a value made of shared parts", `${doubled("1", "[x, x]")}.all(v, v == v)`],
    ["formatting such a value", `'%s'.format(${doubled("1", "{1: x, 2: x}")})`],
    ["returning such a value", doubled("1", "[x, x]")],
    ["a quadratic replacement", "o.text.replace('a', o.text)"],
    ["a quadratic join", "o.items.map(i, o.text).join(o.text)"],
    ["a quadratic search", "o.text.lastIndexOf(o.text.substring(50000) + 'b')"],
    ["splitting", forever("o.text.split('').size() > 0")],
    ["changing case", forever("o.mixed.lowerAscii() != ''")],
    ["ordering strings", forever("o.text <= o.text")],
    ["sets", "sets.equivalent(o.items, o.items)"],
    ["comparing maps", forever("o.keys == o.keys")],
    ["long map keys", forever("{o.text: 1}.size() == 1")],
    ["a large regex", "o.text.matches('(a?){500}b')"],
    ["repeated matching", forever("!o.text.matches('(a|aa)*[bc]')")],
    ["a search that rereads the text", "o.text.findAll('a*b|a')"],
    ["ever new regexes", forever("!'x'.matches('a{30}' + string(a) + '-' + string(b))")],
    ["time zones", forever("timestamp(0).getHours('Asia/Tokyo') == 9")],
    ["unknown time zones", forever("timestamp(0).getHours(string(b)) == 9")],
    ["parsing", forever("isQuantity('1e400') && isIP('::1') && isURL('/a') && isSemver('1.2.3')")],
  ])("%s", (_, expression) => {
    expect(() => run(expression)).toThrow(CelCostError);
  });
});

test("a regex that would backtrack takes one pass", () => {
  expect(run("o.text.matches('^(a+)+b$')")).toBe(false);
});

test("a large input passes where the work is linear", () => {
  expect(run("o.items.all(i, ('k' + string(i)) in o.keys) && o.keys.all(k, k.matches('^k[0-9]+$'))")).toBe(true);
});

test("expressions share a total, and one that passes its own limit leaves the rest of it", () => {
  const budget = new Budget(2_500_000);
  for (const exhausted of [false, false, true]) {
    expect(run("o.items[1]", budget)).toBe(1);
    expect(() => run(forever("true"), budget)).toThrow(CelCostError);
    expect(budget.exhausted).toBe(exhausted);
  }
  expect(() => run("o.items[1]", budget)).toThrow(/shared cost limit/);
});

test.each([
  ["length", `'${"a".repeat(100_000)}'`],
  ["parentheses", `${"(".repeat(5000)}1${")".repeat(5000)}`],
  ["negations", `${"!".repeat(90_000)}true`],
  ["a sum", `1${"+1".repeat(40_000)}`],
  ["a type that doubles", `[1]${".map(x, {x: x})".repeat(60)}`],
  ["regexes", Array.from({ length: 500 }, (_, i) => `''.matches('\\\\pL{1000}${i}')`).join("||")],
  ["unfinished strings", "'''\\".repeat(24_999)],
])("compiling refuses too much of %s", (_, expression) => {
  expect(() => compiled(expression)).toThrow(CelCompileError);
});

test("any run of tokens gives a value or one of CEL's own errors", () => {
  const operand = fc.constantFrom(
    ..."o o.keys o.items[1] 1 -1 2u 1.5 1e308 '' 'a' '%s' b'\\xff' null true [] {} [1] o.?a timestamp(0) duration('1s') int".split(
      " ",
    ),
  );
  const names = "size int uint double string timestamp duration has type url ip cidr quantity semver".split(" ");
  const methods = "split format indexOf join charAt substring find orValue or getHours sum min value replace".split(
    " ",
  );
  const { expression } = fc.letrec((tie) => {
    const part = tie("expression");
    return {
      expression: fc.oneof(
        { maxDepth: 3 },
        operand,
        part.map((a) => `dyn(${a})`),
        fc.tuple(part, fc.constantFrom(..."+ - * / % < == in && || ?".split(" ")), part).map((all) => all.join(" ")),
        fc.tuple(part, part).map(([a, b]) => `${a}[${b}]`),
        fc.tuple(fc.constantFrom(...names), part).map(([name, a]) => `${name}(dyn(${a}))`),
        fc
          .tuple(part, fc.constantFrom(...methods), fc.array(part, { maxLength: 2 }))
          .map(([a, name, args]) => `dyn(${a}).${name}(${args})`),
      ),
    };
  });
  fc.assert(
    fc.property(expression, (text) => {
      try {
        return run(text) !== undefined;
      } catch (thrown) {
        return thrown instanceof CelError || thrown instanceof CelCompileError;
      }
    }),
    { seed: 1, numRuns: 2000 },
  );
});
