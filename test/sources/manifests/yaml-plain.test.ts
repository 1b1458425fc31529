import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parsePlainYaml } from "../../../src/sources/manifests/yaml-plain.ts";
import { parseYaml } from "../../../src/wire/yaml.ts";
import { hasSamples, SAMPLES } from "../../support/samples.ts";

const ROLE = `kind: Role
metadata: {name: "a b", labels: {on: 'it''s', n: 010}}
rules:
- verbs: [get, "*"] # all
  resourceNames:
    - no
    - >-
      long
      name
  text: |
    x: y

  none:
`;
const PIECES = [
  ..." \n:-#'\"[]{},|>?&*!%~\\\t@`",
  "\n  ",
  ": ",
  "- ",
  "null",
  ".inf",
  "<<",
  "__proto__",
  "kind: x\n",
  "é",
  "\u0085",
  "\u2028",
  "\u00a0",
];
const edits = fc.array(fc.tuple(fc.nat(ROLE.length), fc.nat(3), fc.constantFrom("", ...PIECES)), {
  minLength: 1,
  maxLength: 3,
});

function fully(text) {
  try {
    return parseYaml(text);
  } catch (thrown) {
    return thrown.message;
  }
}

test("whatever the quick reader reads, the full one reads the same or refuses for its layout", () => {
  let taken = 0;
  const property = fc.property(edits, (list) => {
    const text = list.reduce((sofar, [at, cut, piece]) => sofar.slice(0, at) + piece + sofar.slice(at + cut), ROLE);
    const value = parsePlainYaml(text);
    if (value === undefined) return;
    const read = fully(text);
    if (/^not valid YAML: (bad indent|missing char)/.test(read.toString())) return;
    taken++;
    expect({ text, read: { value, duplicateFields: [] } }).toEqual({ text, read });
  });
  fc.assert(property, { seed: 5, numRuns: 3000 });
  expect(taken).toBeGreaterThan(500);
});

test.each([
  "a: 1\na: 2",
  "a: &x 1\nb: *x",
  "a: {{ .b }}",
  "a: .inf",
  "null: 1",
  "a: !!binary eA==",
  `${"[".repeat(500)}${"]".repeat(500)}`,
])("leaves %j to the full reader", (text) => {
  expect(parsePlainYaml(text)).toBeUndefined();
});

test.runIf(hasSamples)("the two agree on real manifests", { timeout: 120_000 }, () => {
  const files = readdirSync(SAMPLES, { recursive: true }).filter((name) => name.endsWith(".yaml"));
  const documents = files.flatMap((name) => readFileSync(join(SAMPLES, name), "utf8").split(/^---.*\n/m));
  const plain = documents.filter((text) => parsePlainYaml(text) !== undefined);
  expect(plain.length).toBeGreaterThan(documents.length / 2);
  for (const text of plain) expect(parsePlainYaml(text)).toEqual(parseYaml(text).value);
});
