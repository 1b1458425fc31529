import { expect, test } from "vitest";
import { rowsOf } from "../../web/reach/rows.ts";

const at = (x, y = 0) => ({ x, y, width: 80, height: 40 });

function rowsOfChain(length, ...further) {
  const boxes = Array.from({ length }, (_, i) => at(i * 200));
  const links = [...boxes.slice(1).map((to, i) => ({ from: boxes[i], label: at(to.x - 100), to })), ...further];
  return rowsOf([...boxes, ...links.map(({ label }) => label)], links);
}

test("a long way is folded into rows that fit a laptop's window, and a short one is not", () => {
  expect(rowsOfChain(5)).toHaveLength(1);
  expect(rowsOfChain(15).map(({ right }) => right < 1280)).toEqual([true, true, true]);
});

test("no row ends where two arrows pass", () => {
  expect(rowsOfChain(15, { from: at(0), label: at(1400, 80), to: at(2800) })).toHaveLength(1);
});

test("a tall picture is folded only if it would otherwise be too small to read", () => {
  const branch = { from: at(0), label: at(100, 600), to: at(200, 600) };
  expect([rowsOfChain(8), rowsOfChain(8, branch), rowsOfChain(11, branch)].map(({ length }) => length)).toEqual([
    2, 1, 2,
  ]);
});
