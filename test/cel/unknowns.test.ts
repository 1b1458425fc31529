import { isIP } from "node:net";
import { expect, test } from "vitest";
import { CelError, CelUnknown, compile, openList, openMap, types, UNKNOWN } from "../../src/cel/index.ts";
import { random } from "../parity/lib/objects.mjs";

const bindings = {
  u: UNKNOWN,
  m: openMap({ a: 1, list: openList([1, 2]) }),
  l: openList(["a", "b"]),
  closed: { a: 1, b: UNKNOWN },
};
const variables = Object.fromEntries(Object.keys(bindings).map((name) => [name, types.dyn]));

function evaluate(expression) {
  try {
    return compile(expression, { variables }).evaluate(bindings);
  } catch (thrown) {
    if (!(thrown instanceof CelError)) throw thrown;
    return thrown instanceof CelUnknown ? "unknown" : "error";
  }
}

test.each([
  ["u && false", false],
  ["u && true", "unknown"],
  ["u || true", true],
  ["1 / 0 == 1 || u", "unknown"],
  ["1 / 0 == u", "error"],
  ["m.a == 1", true],
  ["has(m.a)", true],
  ["has(m.b)", "unknown"],
  ["m.?b.orValue(1) == 1", "unknown"],
  ["'b' in m", "unknown"],
  ["m == {'a': 1}", "unknown"],
  ["m == null", false],
  ["m.all(k, k == 'a' || k == 'list')", "unknown"],
  ["has(closed.c)", false],
  ["has(closed.b)", "unknown"],
  ["size(closed) == 2", "unknown"],
  ["l.all(x, x != 'b')", false],
  ["l.all(x, x != 'c')", "unknown"],
  ["l.exists(x, x == 'b')", true],
  ["l.exists(x, x == 'c')", "unknown"],
  ["l.exists_one(x, x != 'c')", false],
  ["l.exists_one(x, x == 'a')", "unknown"],
  ["l.all(i, x, x != 'a')", false],
  ["l.all(i, x, i > 0 || x != 'a')", "unknown"],
  ["l[0] == 'a'", "unknown"],
  ["l[?5].hasValue()", "unknown"],
  ["l.first() == optional.of('a')", "unknown"],
  ["l.join(',') == 'a,b'", "unknown"],
  ["l == ['a', 'b']", "unknown"],
  ["['a', 'b'] == l", "unknown"],
  ["[dyn(['a', 'b'])] == [l]", "unknown"],
  ["l == []", false],
  ["l != null", true],
  ["'a' in l", true],
  ["'c' in l", "unknown"],
  ["size(l) > 1", true],
  ["size(l) > 2", "unknown"],
  ["size(l) >= 2", true],
  ["size(l) >= 3", "unknown"],
  ["size(l) < 2", false],
  ["size(l) <= 2", "unknown"],
  ["1 < size(l)", true],
  ["size(l) == 2", "unknown"],
  ["size(l) - 2 == 0", "unknown"],
  ["size(l) + size(u) == 0", false],
  ["size(l.filter(x, x == 'a')) == 0", false],
  ["size(l.filter(x, x == 'c')) == 0", "unknown"],
  ["size(['a'].filter(x, x == u)) == 1", "unknown"],
  ["'aa' in l.map(x, x + x)", true],
  ["(u + l + u).all(x, x != 'a')", false],
  ["(u + ['a']).all(x, x == 'a')", "unknown"],
  ["u + 'a' == 'a'", "unknown"],
  ["[u, l].all(list, list.all(x, x != 'a'))", false],
  ["(u ? l + u : l).all(x, x != 'a')", false],
  ["(u ? l : []).all(x, x != 'a')", "unknown"],
  ["u ? false : 'a' in ['b']", false],
  ["u ? 1 / 0 == 1 : false", "unknown"],
  ["sets.contains(['a'], l)", false],
  ["sets.contains(['a', 'b'], l)", "unknown"],
  ["sets.contains(l, ['a'])", true],
  ["sets.intersects(['b', 'c'], l)", true],
  ["sets.intersects(['c'], l)", "unknown"],
  ["{2: 1}[?size(l)].hasValue()", "unknown"],
  ["type(l) == list", "unknown"],
  ["'%d'.format([size(l)]) == '2'", "unknown"],
])("%s is %s", (expression, expected) => {
  expect(evaluate(expression)).toBe(expected);
});

test("addresses are told as Node.js tells them, without its module", () => {
  const { next, one: pick } = random(7);
  const program = compile("isIP(text)", { variables: { text: types.string } });
  const found = new Set();
  for (let round = 0; round < 20_000; round++) {
    const run = (parts, separators, most) =>
      Array.from({ length: 1 + Math.floor(next() * most) }, (_, i) => (i ? pick(separators) : "") + pick(parts)).join(
        "",
      );
    const four = run(["0", "1", "01", "255", "256", "10", "", "0x1"], ["."], 5);
    const six = run(["0", "1", "", "aB", "0001", "00001", "g"], [":", ":", ":", ":", "::"], 9);
    const text = pick([four, six, `${six}:${four}`]);
    found.add(isIP(text));
    if (program.evaluate({ text }) !== (isIP(text) !== 0)) expect.unreachable(text);
  }
  expect(found).toEqual(new Set([0, 4, 6]));
});
