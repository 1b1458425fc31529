// From a graph of any size to one that can be read. The way to cluster-admin is never grouped.
import { grouped } from "../../base/collections.ts";
import type { Arrow, Box, Graph, WholeGraph } from "./graph.ts";
import { asFew, partsOf, remainderOf } from "./groups.ts";

export interface Room {
  /** The most boxes of one kind that hang on one box. */
  readonly fan: number;
  /** The most boxes beside the way to cluster-admin, while no group is open. */
  readonly boxes: number;
}

export const REACH_ROOM: Room = { fan: 4, boxes: 24 };
/** There the names are the answer. */
export const WHO_CAN_ROOM: Room = { fan: 24, boxes: 48 };

interface Grain {
  readonly fan: number;
  /** How many boxes are shown in a row, before one stands for all the rest. */
  readonly depth: number;
}

const DEPTHS = [8, 6, 4, 2, 1, 0];
const MOST_LABELS = 2;

/** `opened` are ids of groups. Opening one does not make the rest of the picture any coarser. */
export function condense(whole: WholeGraph, room: Room, opened: ReadonlySet<string> = new Set()): Graph {
  const fits = (grain: Grain): boolean =>
    boxesAt(whole, grain, new Set()).filter(({ marked }) => !marked).length <= room.boxes;
  const grains = grainsFrom(room.fan);
  const boxes = boxesAt(whole, grains.find(fits) ?? (grains.at(-1) as Grain), opened);
  return { boxes, arrows: arrowsAmong(boxes, whole.arrows) };
}

/** From fine to coarse. */
function grainsFrom(fan: number): Grain[] {
  if (fan === 1) return [Infinity, ...DEPTHS].map((depth) => ({ fan, depth }));
  return [{ fan, depth: Infinity }, ...grainsFrom(Math.floor(fan * 0.75))];
}

function boxesAt(whole: WholeGraph, grain: Grain, opened: ReadonlySet<string>): Box[] {
  const open = (box: Box): Box[] => (box.members && opened.has(box.id) ? partsOf(box.members).flatMap(open) : [box]);
  const shown = [{ box: whole.boxes[0] as Box, depth: 0 }];
  const remainders: Box[] = [];
  for (const { box, depth } of shown) {
    const children = (box.members ?? [box]).flatMap(({ id }) => whole.children.get(id) ?? []);
    for (const child of children) if (child.marked) shown.push({ box: child, depth: 0 });
    const rest = children.filter(({ marked }) => !marked);
    const remainder = depth >= grain.depth && rest.length > 0 ? remainderOf(withDescendants(whole, rest)) : undefined;
    if (remainder && !opened.has(remainder.id)) remainders.push(remainder);
    else
      for (const child of fanOf(whole, rest, grain.fan).flatMap(open))
        shown.push({ box: child, depth: remainder ? 1 : depth + 1 });
  }
  return [...shown.map(({ box }) => box), ...remainders];
}

/** The few that lead further are not lost among the many that do not. */
function fanOf({ children }: WholeGraph, boxes: readonly Box[], fan: number): Box[] {
  const alike = grouped(boxes, ({ id, kind }) => `${children.has(id)} ${kind}`);
  return [...alike.values()].flatMap((each) => asFew(each, fan));
}

function withDescendants({ children }: WholeGraph, boxes: readonly Box[]): Box[] {
  const all = [...boxes];
  for (const { id } of all) for (const child of children.get(id) ?? []) all.push(child);
  return all;
}

/** One arrow for all those between the members of two boxes. */
function arrowsAmong(boxes: readonly Box[], arrows: readonly Arrow[]): Arrow[] {
  const shownAs = new Map<string, string>();
  for (const box of boxes) for (const { id } of box.members ?? [box]) shownAs.set(id, box.id);
  const between = grouped(arrows, ({ from, to }) => `${shownAs.get(from)} ${shownAs.get(to)}`);
  return [...between].flatMap(([ends, all]) => {
    const [from = "", to = ""] = ends.split(" ");
    return from === to ? [] : { ...(all[0] as Arrow), from, to, label: labelOf(all) };
  });
}

function labelOf(arrows: readonly Arrow[]): string {
  const labels = [...new Set(arrows.map(({ label }) => label))];
  return labels.length > MOST_LABELS ? `${labels[0]}, or ${labels.length - 1} other ways` : labels.join(", or ");
}
