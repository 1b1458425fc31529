// A layout centres each box among those that it leads to, which can push the way to cluster-admin below the
// window. Such a way is moved into a band of its own, above the rest.
import { grouped } from "../../src/base/collections.ts";

/** A box, a label or a bend of an arrow. `x` and `y` are its centre, and those of one column have the same `x`. */
export interface Movable {
  readonly x: number;
  y: number;
  readonly height?: number;
}

/** About what a laptop's window shows of the picture, less a box. */
const MAX_WAY_DEPTH = 300;
const GAP = 14;

export function liftWay(way: readonly Movable[], rest: readonly Movable[]): void {
  const depth = Math.max(...way.map(({ y }) => y)) - Math.min(...[...way, ...rest].map(({ y }) => y));
  if (rest.length === 0 || depth <= MAX_WAY_DEPTH) return;
  const roomFor = (items: readonly Movable[]): number => items.reduce((sum, { height = 0 }) => sum + height + GAP, 0);
  const columns = [
    ...grouped(
      way.toSorted((a, b) => a.y - b.y),
      ({ x }) => Math.round(x),
    ).values(),
  ];
  const middle = Math.min(...rest.map(({ y, height = 0 }) => y - height / 2)) - Math.max(...columns.map(roomFor)) / 2;
  for (const column of columns)
    for (const [index, item] of column.entries())
      item.y = middle - roomFor(column) / 2 + roomFor(column.slice(0, index)) + roomFor([item]) / 2;
}
