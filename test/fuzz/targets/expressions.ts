// CEL and JSONPath.
import { readFileSync } from "node:fs";
import { CelCompileError, CelError, compile, types } from "../../../src/cel/index.ts";
import { compilePath } from "../../../src/server/api/printers/json-path.ts";
import { mutants, textEdit } from "../mutate.ts";
import { assertOrdinary, attempt, instanceOf } from "../oracles.ts";
import { POD } from "../seeds.ts";

const EXPRESSIONS = ["admission-policy-cel", "admission-policy-cel-more"].flatMap((name) =>
  Object.keys(JSON.parse(readFileSync(new URL(`../../parity/recorded/${name}.json`, import.meta.url), "utf8"))),
);
const CEL_MARKS = [
  ...[..."()[]{}.,?:!-+*/%<'\"\\", "&&", "||", "==", " in ", ".?", "dyn", "null", "object", "has", "b'\\xff'", "''"],
  ...["9223372036854775807", "-9223372036854775808", "18446744073709551615u", "1e308", "0.0", "[]", "{}"],
];
const VALUES = ["null", "0", "-1", "9223372036854775807", "1e308", "0.0/0.0", "1u", "[]", "{}", "[[1], 'a']", "object"];
const STRINGS = ["''", "'%'", "'('", "'😀'", "'__proto__'", "'1e999999999'", "b'\\xff'", "{'__proto__': {'a': 1}}"];
const PATHS = [
  ".spec.containers[0].ports[*].containerPort",
  '.status.conditions[?(@.type == "Ready")].status',
  "..volumes[1:4:2]['name']",
  ".spec.volumes[?(@.secret)][0,-1].*",
  ".metadata.labels.a\\.b",
];

/** `dyn` gets a value of any type past the checker, and so to the function that has to refuse it. */
function literalEdit(text, roll) {
  const literal = roll([...text.matchAll(/'[^']*'|\b\d+\b/g)]);
  if (!literal) return text;
  const { index, 0: found } = literal;
  return `${text.slice(0, index)}dyn(${roll([...VALUES, ...STRINGS])})${text.slice(index + found.length)}`;
}

export const EXPRESSION_TARGETS = {
  cel: {
    runs: 1500,
    inputs: mutants(EXPRESSIONS, (text, roll) => roll([literalEdit, literalEdit, textEdit(CEL_MARKS)])(text, roll), 3),
    check(text) {
      const variables = { object: types.dyn, oldObject: types.dyn, request: types.dyn };
      const program = attempt(() => compile(text, { variables }), instanceOf(CelCompileError))?.value;
      assertOrdinary(attempt(() => program?.evaluate({ object: POD }), instanceOf(CelError))?.value);
      return program !== undefined;
    },
  },
  "json-path": {
    runs: 1000,
    inputs: mutants(PATHS, textEdit([...".[]()?@*:,'\"\\<", "..", "==", "[?(@", ")]"])),
    check(text) {
      const select = compilePath(text);
      // An inherited member, such as `constructor`, would be no JSON.
      structuredClone(select?.(POD));
      return select !== undefined;
    },
  },
};
