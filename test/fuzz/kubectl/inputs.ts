// Manifests in many layouts, with a few edits at the places where YAML's versions and parsers part ways.
import fc from "fast-check";

const HEAD = "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRoleBinding\nmetadata:\n  name: a\n";
const JSON_OBJECT = '{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "j"}, "data": {"a b": ["c d", 1.5]}}';
const FLOW_OBJECT = "{apiVersion: v1, kind: Secret, metadata: {name: f}, data: {a: [b, 'c']}}";

const BODIES = [
  "subjects:\n- kind: User # first\n  name: alice\n# reviewed\n- {kind: Group, name: 'system:masters'}\n",
  'rules:\n  - verbs: [get, "*", a: b]\n    names:\n    - no\n    -\n    - - x\n      - y\n  -\n    none:\n',
  "base: &b {a: 1, b: [x]}\nmore: &m\n  c: 2\none:\n  <<: *b\n  a: 3\ntwo:\n  c: 0\n  <<: [*m, *b]\nthree: *m\n",
  "literal: |\n  a: b\n\n    # c\n  'd\nfolded: >-\n  e\n  f\n\n   g\n  [h\nkept: |+\n  i\n\nstated: |2\n    j\n  k\n",
  "plain: one\n  two\n\n  \"three\nsingle: 'it''s\n  so\n\n  '\ndouble: \"a\\tb \\\n  c\\u00e9\n  d\"\n",
  'verbs: [\n  "get", # why\n  list\n]\nmap: {\na: b,\nc: [d,\ne]\n}\nlist:\n- k: "x\ny"#c\n  t: |#c\n    [z\n  u: [v\n w]\n',
  "? key\n: value\n? other\nlist:\n- ? a\n  : [b]\n- &k c: !!str 1\n- *k : !!int '2'\n- !x {d: ! e}\n- !!binary aGk=\n",
  "values: [1, -0x1f, 0o17, 017, 089, 1_000, .5, 1e3, 1:30, 2001-01-01, ~, Yes, off, 0b11]\nkeys: {1: a, on: b, 1.5: c}\n",
  'outer:\n  - a: &x ["b c", {"d":"e", f: [g h]}]\n    i: !!str "j k"\n    l:\n      [m, \'n o\']\n    p: >\n      q\n  - |-\n    r\n  - s\n  - *x\n',
  "a: &a\n- !!map\n  b: &b !!null\n- &c\n  &d e: f\n- []\n- {}\n- {g, h: , ? i : j}\nk: !!seq\n  - *d\n  - *a\n!!merge <<: *c\n",
];
const PIECES = [
  ..." \n\t\r:-#'\"[]{},|>?&*!%~\\@`=.+_01ex",
  ..."\x85\u2028\u2029\ufeff\xa0\u3000\x7f\x1b\0é😀",
  ...[
    "\n ",
    "\n  ",
    "\n    ",
    "\n\n",
    "\r\n",
    ": ",
    "- ",
    "? ",
    " #",
    ", ",
    "''",
    '""',
    "[]",
    "{}",
    "\\\n",
    "|\n",
    ">\n",
  ],
  ...["---", "---\n", "\n---\n", "\n--- ", "\n--- #", "...", "\n...\n", "%YAML 1.1\n", "%TAG ! tag:yaml.org,2002:\n"],
  ...["<<", "<<: ", '"<<"', "&b ", "&m ", "*b", "*m ", "null", ".inf", "__proto__", "\n- x", "\nx: y", "\n  x: y"],
  ...["! ", "!!merge ", "!!str ", "!!int ", "!!float ", "!!null ", "!!bool ", "!!map ", "!!set ", "!!binary ", "!<!> "],
];

const SPACING = [..."   \t\t\n\n\r\x85\u2028\u2029", "\n ", "\n  ", "\n    ", "#c\n", " #c\n", "\n#c\n", "\n \n"];

const text = (units, maxLength) => fc.array(fc.constantFrom(...units), { maxLength }).map((all) => all.join(""));
const number = text([..."0011789+-._exXob", "0x", "0b", "9223372036854775808", "ffffffff"], 5);
const soup = text([...PIECES, ..."aaabbb   \n\n", "a: ", "b: ", "\n  a: ", "\n- ", "\n  - "], 7);
const body = fc.oneof(
  { weight: 8, arbitrary: fc.constantFrom(...BODIES) },
  { weight: 1, arbitrary: fc.tuple(number, number).map(([key, value]) => `v: ${value}\nk:\n  ${key}: v\n`) },
  { weight: 1, arbitrary: soup.map((value) => `v: ${value}\n`) },
  { weight: 1, arbitrary: soup.map((value) => `v: [${value}]\n`) },
);
const edits = (pieces, minLength, maxLength) =>
  fc.array(
    fc.record({
      at: fc.noBias(fc.nat(9999)),
      cut: fc.constantFrom(0, 0, 0, 1, 1, 2),
      piece: fc.noBias(fc.constantFrom("", ...pieces)),
      // Most of a text is the inside of words, where little can go wrong.
      snapsTo: fc.constantFrom(/^/, /\n/, /(?<=\n)/, /\W/, /(?<=\W)/),
    }),
    { minLength, maxLength },
  );

function applyEdits([original, list]) {
  const edited = list.reduce((sofar, { at, cut, piece, snapsTo }) => {
    const near = at % (sofar.length + 1);
    const start = near + Math.max(0, sofar.slice(near).search(snapsTo));
    return sofar.slice(0, start) + piece + sofar.slice(start + cut);
  }, original);
  return edited.toWellFormed();
}

const oneDocument = fc
  .tuple(body, fc.oneof(edits(PIECES, 1, 1), edits(PIECES, 0, 3), edits(SPACING, 1, 3)))
  .map((parts) => HEAD + applyEdits(parts));
const documents = fc.array(fc.constantFrom(HEAD, `${HEAD}text: |\n  a\n`, `${JSON_OBJECT}\n`, `${FLOW_OBJECT}\n`), {
  minLength: 1,
  maxLength: 3,
});
const stream = fc
  .tuple(fc.constantFrom("", "", "---\n", "# top\n"), documents, fc.constantFrom("---\n", "---\n", "...\n---\n", ""))
  .map(([start, each, separator]) => start + each.join(separator));
const input = fc.oneof(
  { weight: 5, arbitrary: oneDocument },
  { weight: 1, arbitrary: fc.tuple(stream, edits(PIECES, 1, 2)).map(applyEdits) },
);

export function generateInputs(seed, count) {
  return fc.sample(input, { seed, numRuns: count, unbiased: true });
}
