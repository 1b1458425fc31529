import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { parseYaml, parseYamlDocument, toYaml } from "../../src/wire/yaml.ts";
import { refusal } from "./refusal.ts";

const nested = (depth, inner = "") => "[".repeat(depth) + inner + "]".repeat(depth);

test.each([
  ["[yes, Off, n, oN, 'yes', ~]", [true, false, false, "oN", "yes", null]],
  ["[0644, 0o17, -0x1f, 1_000, 089, 1e3, .5]", [420, 15, -31, 1000, 89, 1000, 0.5]],
  ["[1:30, 2001-01-01, 1.2.3]", ["1:30", "2001-01-01", "1.2.3"]],
  ["[!!str 5, !!int '5', !!binary aGk=]", ["5", 5, "hi"]],
  ["{1: a, on: b}", { 1: "a", true: "b" }],
  ["{<<: [{a: 1, b: 1}, {a: 2, c: 2}], b: 3, '<<': x}", { a: 1, b: 3, c: 2, "<<": "x" }],
  ['{"a": yes}', { a: true }],
  ["a: 1\n---\n{{{", { a: 1 }],
  ["", null],
  ["---\n---\na: 1", null],
  ["# first\n---\na: |\n  b\n...\n]", { a: "b\n" }],
  ["a: 1\r---\rb: 2", { a: 1 }],
  ["\ufeffa: 1\r\nb: 2", { a: 1, b: 2 }],
  ["a: 1 # c\u2028b: 2", { a: 1, b: 2 }],
  ['{"a": "b\x85c"}', { a: "b c" }],
  ["a: |\n  b", { a: "b" }],
  ["a: |+\n  b\n\n ", { a: "b\n\n" }],
  ["a: [\n  b\n]\nc: 'd\ne'#f", { a: ["b"], c: "d e" }],
  ["%TAG !k! tag:yaml.org,2002:\n---\n[!k!int '1', !<tag:yaml.org,2002:str> 2, ! 3]", [1, "2", "3"]],
])("%j is read as Kubernetes reads it", (text, value) => {
  expect(parseYaml(text)).toEqual({ value, duplicateFields: [] });
});

test("the last duplicate counts, and is reported", () => {
  expect(parseYaml("l:\n- a: 1\n  a: 2")).toEqual({ value: { l: [{ a: 2 }] }, duplicateFields: ["l[0].a"] });
  expect(parseYaml("a: 1\n<<: {a: 2, b: 2}\nb: 3\na: 4").duplicateFields).toEqual(["a"]);
});

test("an alias is a copy, and __proto__ a key", () => {
  const { value } = parseYaml("a: &x {__proto__: {p: 1}}\nb: *x");
  expect(Object.keys(value.b)).toEqual(["__proto__"]);
  expect(value.b).not.toBe(value.a);
});

const laughs = Array.from({ length: 30 }, (_, i) => `- &a${i + 1} [*a${i}, *a${i}]`).join("\n");

test.each([
  ["bad indentation", "d:\n  a: b\n c: d", "line 3"],
  ["infinity", "a: [.inf]", "a[0] is not a finite"],
  ["a list as a key", "[a]: b", "has a key"],
  ["a merged scalar", "<<: a", "merges something"],
  ["an alias inside its anchor", "&a [*a]", "no anchor"],
  ["aliases that multiply", `- &a0 x\n${laughs}`, "expand"],
  ["aliases of a long string", `- &a ${"x".repeat(100_000)}\n${"- *a\n".repeat(40)}`, "expand"],
  ["a control character", "a: [\n\x02\n]", "a control character at line 2"],
  ["a secret in a tag", "a: !hunter2^ b", "YAML: bad syntax at line 1"],
  ["a value that is not of its tag", "a:\n  b: !!int true", "a.b does not fit its tag at line 2"],
  ["half of a pair", 'a: "\\ud800"', "half of a surrogate pair"],
  ["a key in the middle of a line", "a: &x b: c", "middle of a line"],
  ["an error behind an odd layout", "a: [\n]\nb:\n  c: d\n e: f", "line 5"],
  ["an odd layout that would grow a thousandfold", `${" ".repeat(2000)}a: [${"\n1,".repeat(2000)}]`, "indentation"],
  ["deep brackets", nested(100_000), "nested more"],
  ["deep dashes", "- ".repeat(100_000), "nested more"],
  ["depth through aliases", `- &a ${nested(350)}\n- &b ${nested(350, "*a")}\n- ${nested(350, "*b")}`, "nested more"],
])("%s: refused", (_, text, why) => expect(() => parseYaml(text)).toThrow(refusal(why)));

test("a stray bracket is refused, unless it lies behind the first document", () => {
  for (const text of ["a: 1\n]: [\nb: 2", "a: 1\n}\nb: 2"])
    expect(() => parseYaml(text)).toThrow("at line 2, column 1");
  expect(parseYaml("a: 1\n---\n]").value).toEqual({ a: 1 });
});

test("a long text with an odd layout on every line is read", () => {
  expect(parseYaml(`a:\n${"- b: [\nc\n]\n".repeat(20_000)}`).value.a).toEqual(Array(20_000).fill({ b: ["c"] }));
});

test.each([
  ["a: 1\n...\n# end\n---\n", undefined],
  ["a: 1\n---\n\nb: 2", 4],
  ["a: 1\n--- b", 2],
  ["a: 1\n...\nb: 2", 3],
  ["a: 1 #\u2028---\u2028b: 2", 1],
])("what follows the document in %j is on line %s", (text, line) => {
  expect(parseYamlDocument(text)).toEqual({ value: { a: 1 }, duplicateFields: [], ignoredLine: line });
});

test("nesting just within the bound is read", () => {
  expect(JSON.stringify(parseYaml(nested(398)).value)).toBe(nested(398));
  expect(JSON.stringify(parseYaml(`${"{a: ".repeat(397)}1${"}".repeat(397)}`).value)).toHaveLength(397 * 6 + 1);
});

test("toYaml writes blocks, and quotes what could be misread", () => {
  const value = { kind: "A", l: [{ a: "system:node", b: [] }, [1]], m: { no: "1e3", x: "a\u2028b", u: undefined } };
  expect(toYaml(value)).toBe('kind: A\nl:\n- a: system:node\n  b: []\n- - 1\nm:\n  "no": "1e3"\n  x: "a\\u2028b"\n');
});

test("what toYaml writes is read back, by YAML 1.1 and 1.2", () => {
  const word = fc.oneof(
    fc.constantFrom("y", "NULL", "<<", "0o7", "1:30", "2001-01-01", "a: b", "a #b", "k".repeat(2000)),
    fc.string(),
  );
  const readBack = (value) => {
    const [text, expected] = [toYaml(value), JSON.parse(JSON.stringify(value))];
    expect([parseYaml(text).value, parse(text)]).toEqual([expected, expected]);
  };
  const values = fc.oneof(fc.jsonValue({ stringUnit: "binary" }), fc.array(fc.dictionary(word, fc.array(word))));
  fc.assert(fc.property(values, readBack), { seed: 1, numRuns: 200 });
});

test("toYaml takes the deepest value that is accepted", () => {
  expect(toYaml(JSON.parse(nested(1000))).length).toBeLessThan(2100);
});
