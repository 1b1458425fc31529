import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { ManifestSyntaxError, WHOLE_DOCUMENT } from "../../../src/sources/manifests/document.ts";
import { yamlDocuments } from "../../../src/sources/manifests/yaml-documents.ts";
import { compareWithKubectl } from "../../fuzz/kubectl/compare.ts";
import { generateInputs } from "../../fuzz/kubectl/inputs.ts";
import { describeWith } from "../../support/programs.ts";
import { hasSamples, SAMPLES } from "../../support/samples.ts";

const HEAD = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n";
const OBJECT = { apiVersion: "v1", kind: "Secret", metadata: { name: "a" } };
const JSON_HEAD = JSON.stringify(OBJECT).slice(0, -1);
const values = (text) => yamlDocuments(text, "f.yaml").map(({ value }) => value);

/** What follows `HEAD`, and the `v` that kubectl reads from it. */
const READ = [
  ...[..."\r\x85\u2028\u2029"].map((end) => [`v:\n- alice\n# reviewed${end}- mallory\n`, ["alice", "mallory"]]),
  ["v: [alice]\n# reviewed\xa0\ufeff- mallory\n", ["alice"]],
  ['v: ["a\u2028b", \'c \u2029 d\', e\u2028\n f, "g\x85h"]', ["a\u2028b", "c\u2029d", "e\u2028\nf", "g h"]],
  ["v: |\n  a\u2028  b\x85  c", "a\u2028b\nc\n"],
  ['v: "a\ufeffb"', "a\ufeffb"],
  ...["<<", "!!merge <<", '!!merge "<<"', "! '<<'", "!<tag:yaml.org,2002:merge> <<"].map((key) => [
    `v: alice\n${key}: {v: mallory}`,
    "mallory",
  ]),
  ...['"<<"', "!!str <<", "!merge <<"].map((key) => [`v:\n  ${key}: {a: b}`, { "<<": { a: "b" } }]),
  ["v:\n- &m <<\n- *m : {a: b}", ["<<", { "<<": { a: "b" } }]],
  ["v: [&a [&a inner], *a]", [["inner"], "inner"]],
  ["v: [0b-1, .5_5, 0x00000000000000001, -0xffffffffffffffff]", [-1, 0.55, 1, "-0xffffffffffffffff"]],
  ["v: !!binary 4oIgw6k=", "\ufffd\ufffd é"],
  ["v: 1\n... # end\n# more\n", 1],
  ["v: 1\n---#c\n", 1],
  // Layouts that YAML 1.2 forbids.
  ['v: [\n  "a",\n]', ["a"]],
  ["v:\n  - k: &x {\na: b\nc, # d\n\te: [\n]}", [{ k: { a: "b c", e: [] } }]],
  ["v:\n  k: \"a\nb\\\nc\"\n  l: 'd\n# e'", { k: "a bc", l: "d # e" }],
  ['v:\n- "a"#c\n- [b,#c\n  d]#c\n- e#f\n- |#c\n  g', ["a", ["b", "d"], "e#f", "g\n"]],
  ["v:\t[a,\tb\tc\t, '\t']", ["a", "b\tc", "\t"]],
  ["v: [&a\n b, !!str\n1]", ["b", "1"]],
  // Brackets and quotes that are only text, beside such a layout.
  ['v:\n- |\n  [a\n  \'b"#\n- c\n  [d\n  "e\n- [\n]', ["[a\n'b\"#\n", 'c [d "e', []]],
];

/** kubectl reads these otherwise than YAML 1.2 does, or than it looks, or not at all. */
const REFUSED = [
  [`...\n${HEAD}`, 5, "kubectl ignores this"],
  [`v: 1\r---\r${HEAD}`, 6, "end each line with LF or CRLF"],
  [`#\u2028---\u2028${HEAD}`, 4, "kubectl ignores this"],
  ["--- # c\u2028v: 1\n", 4, "only a comment may follow"],
  ["---v: 1\n", 4, "only a comment may follow"],
  ["v: [mallory]\n\ufeffv: []", 5, "byte order mark"],
  [`\ufeff---\n${HEAD}`, 4, "byte order mark"],
  [`---\n${JSON_HEAD}}\nv: 1`, 6, "more text after the end"],
  ["v: [system:]", 4, "needs quotes"],
  ["v: [?a]", 4, "needs quotes"],
  ["v: &a:b c", 4, "anchor's name"],
  ["v: [!!str, a]", 4, "tag with no space"],
  ["!!m%65rge <<: {v: 1}", 4, "escaped tag"],
  ['v: {1: a, "1": b}', 4, "with and without quotes"],
  ["v: {1e6: a}", 4, "number as a key"],
  ["v: >\n  a\u2028  b", 5, "U+2028"],
  ["v:\n- [a]b: c\n", 5, "not valid YAML"],
  ["l: &l [{v: 1}]\n<<: *l", 5, "not a map"],
];

/** Whole files, and the `v` of each object. */
const STREAMS = [
  [`${HEAD}v: 1\n---\n\ufeff${HEAD}v: 2`, [1, 2]],
  [`${HEAD}v: 1\n...\n---\xa0\n${HEAD}v: 2`, [1, 2]],
  [`${JSON_HEAD},"v":"a\x85b"}\n---\n${JSON_HEAD},"v":"a\x85b"}`, ["a\x85b", "a b"]],
  [`\xa0${JSON_HEAD},"v":1}`, [1]],
  [`${HEAD}v: 1`.replaceAll("\n", "\r"), [1]],
];

test.each(READ)("%j is read as kubectl reads it", (text, v) => expect(values(HEAD + text)).toEqual([{ ...OBJECT, v }]));

test.each(STREAMS)("%j is cut as kubectl cuts it", (text, each) => {
  expect(values(text)).toEqual(each.map((v) => ({ ...OBJECT, v })));
});

function refusalOf(text) {
  try {
    return values(text);
  } catch (thrown) {
    expect(thrown).toBeInstanceOf(ManifestSyntaxError);
    return thrown;
  }
}

test.each(REFUSED)("%j is refused with its place", (text, line, why) => {
  const problem = expect.stringContaining(why);
  expect(refusalOf(HEAD + text)).toMatchObject({ file: "f.yaml", line, problem, isTemplate: false });
});

test("a refusal tells a template from a slip beside one", () => {
  expect(refusalOf(`${HEAD}v: {{ .Values.v }}`)).toMatchObject({ line: 4, isTemplate: true });
  expect(refusalOf(`${HEAD}v: "{{ x }}"\n---\nv: [`)).toMatchObject({ line: 6, isTemplate: false });
});

describe("lines", () => {
  const outline = (text) =>
    yamlDocuments(text, "f.yaml").map(({ line, itemLines, ruleLines }) => [line, itemLines, [...ruleLines]]);

  test("of rules, in any style, and never of what only looks like them", () => {
    const text = "a: 1\n---\n# c\nnote: |\n  rules:\n  - x\nspec: {rules: [1]}\n'rules': [\n{a: [b]},\n\n{c: d}\n]";
    expect(outline(text)).toEqual([
      [1, [], []],
      [4, [], [[WHOLE_DOCUMENT, [9, 11]]]],
    ]);
  });

  test("of a list's items and their rules", () => {
    const text = "items:\r\n- a: 1 #\u2028\r\n- rules:\r\n  - &r {a: 1}\r\n  - *r\r\n  items: [1]\r\n";
    expect(outline(text)).toEqual([[1, [2, 3], [[1, [4, 5]]]]]);
  });
});

describeWith(["kubectl"], "beside kubectl", ({ kubectl }) => {
  const others = (texts, isExpected) =>
    compareWithKubectl(kubectl, texts).filter(({ verdict }) => !isExpected(verdict));

  test("the cases above give its objects", { timeout: 60_000 }, () => {
    const texts = [...READ.map(([text]) => HEAD + text), ...STREAMS.map(([text]) => text)];
    expect(others(texts, (verdict) => verdict === "same")).toEqual([]);
  });

  test("fuzzed files give its objects or a refusal", { timeout: 60_000 }, () => {
    const results = compareWithKubectl(kubectl, generateInputs(1, 600));
    expect(results.filter(({ verdict }) => verdict === "silent difference")).toEqual([]);
    expect(results.filter(({ verdict }) => verdict === "same").length).toBeGreaterThan(150);
  });

  test.runIf(hasSamples)("real manifests give its objects", { timeout: 120_000 }, () => {
    const files = readdirSync(SAMPLES, { recursive: true }).filter((name) => /(?<!kustomization)\.yaml$/.test(name));
    const texts = files.map((name) => readFileSync(join(SAMPLES, name), "utf8"));
    expect(texts.length).toBeGreaterThan(0);
    expect(others(texts, (verdict) => verdict === "same").map(({ text }) => text.slice(0, 200))).toEqual([]);
  });
});
