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
