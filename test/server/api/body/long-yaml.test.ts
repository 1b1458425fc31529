import fc from "fast-check";
import { expect, test } from "vitest";
import { parseLongYaml } from "../../../../src/server/api/body/long-yaml.ts";
import { parseYaml } from "../../../../src/wire/yaml.ts";
import { refusal } from "../../../wire/refusal.ts";

const ROLE = `kind: Role
metadata: &m {name: "a b", labels: {on: 'it''s', n: 010}}
rules:
- verbs: [get, "*", a: b] # all
  names: &n
    - no
    -
    - >-
      long
      name
  text: |
    x: y
    ]

  none:
- <<: *m
  ? k
  : !!str 5
  k: [
    *n
  ]
---
{{{`;

test.each([
  ROLE,
  ROLE.replaceAll("\n", "\r\n"),
  "",
  "# nothing",
  "- -\n- a",
  "a:\t[b,\tc\td, '\t']\ne: |\n  \t\n  f\tg",
  "# first\n---\na: |\n  b\n...\n]",
  "---\n---\na: 1",
  "%TAG !k! tag:yaml.org,2002:\n---\n[!k!int '1', !<tag:yaml.org,2002:str> 2, ! 3, !!binary aGk=]",
  "__proto__: {p: 1}",
])("%j is read as short YAML is", (text) => expect(parseLongYaml(text)).toEqual(parseYaml(text)));

test("what both readers take, they read the same", () => {
  const pieces = fc.constantFrom("", ..." \n:-#'\"[]{},|>?&*!%~\\", "\n  ", ": ", "- ", "<<", "---\n", "&m ", "é");
  const edits = fc.array(fc.tuple(fc.nat(ROLE.length), fc.nat(2), pieces), { minLength: 1, maxLength: 3 });
  const outcome = (read, text) => {
    try {
      return read(text);
    } catch (thrown) {
      expect(thrown.code).toBe(400);
    }
  };
  const seen = { both: 0, one: 0 };
  const property = fc.property(edits, (list) => {
    const text = list.reduce((sofar, [at, cut, piece]) => sofar.slice(0, at) + piece + sofar.slice(at + cut), ROLE);
    const [long, short] = [outcome(parseLongYaml, text), outcome(parseYaml, text)];
    if (long && short) expect(long).toEqual(short);
    if (long || short) seen[long && short ? "both" : "one"]++;
  });
  fc.assert(property, { seed: 1, numRuns: 600 });
  expect(seen.both).toBeGreaterThan(150);
  expect(seen.one).toBeLessThan(10);
});

test.each([
  ["a stray bracket", "a: b\n]", "line 2"],
  ["a control character", "a: [\n\x02\n]", "bad syntax"],
  ["a secret in a tag", "a: !hunter2^ b", "YAML: bad syntax at line 1"],
  ["deep brackets", "[".repeat(100_000), "nested more"],
  ["an alias inside its anchor", "&a [*a]", "no anchor"],
  ["aliases of a long string", `- &a ${"x".repeat(100_000)}\n${"- *a\n".repeat(40)}`, "expand"],
])("%s: refused", (_, text, why) => expect(() => parseLongYaml(text)).toThrow(refusal(why)));
