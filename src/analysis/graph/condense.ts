// Groups the boxes of a large graph until it can be read. The path to cluster-admin is never grouped.
import { grouped } from "../../base/collections.ts";
import type { Arrow, Box, Graph, WholeGraph } from "./graph.ts";
import { groupToFit, partsOf, remainderOf } from "./groups.ts";

export interface GraphLimits {
  /** The maximum number of children of one kind that a box shows. */
  readonly maxChildren: number;
  /** The maximum number of boxes off the path to cluster-admin, while no group is open. */
  readonly maxBoxes: number;
}

export const REACH_LIMITS: GraphLimits = { maxChildren: 4, maxBoxes: 24 };
/** These limits are higher, because the subjects' names are the answer to who-can. */
export const WHO_CAN_LIMITS: GraphLimits = { maxChildren: 24, maxBoxes: 48 };

interface DetailLevel {
  readonly maxChildren: number;
  /** How many boxes are shown in a row, before one stands for all the rest. */
  readonly depth: number;
}

const DEPTHS = [8, 6, 4, 2, 1, 0];
const MAX_LABELS = 2;

/**
 * `opened` are ids of groups, and the groups that hold `revealed` are open too. Opening one does not make the rest of
 * the picture any coarser.
 */
export function condense(whole: WholeGraph, limits: GraphLimits, opened?: ReadonlySet<string>, revealed?: Box): Graph {
  const isOpen = ({ id, members = [] }: Box): boolean =>
    opened?.has(id) || (revealed !== undefined && members.includes(revealed));
  const fits = (level: DetailLevel): boolean =>
    boxesAt(whole, level, () => false).filter(({ marked }) => !marked).length <= limits.maxBoxes;
  const levels = detailLevels(limits.maxChildren);
  const boxes = boxesAt(whole, levels.find(fits) ?? (levels.at(-1) as DetailLevel), isOpen);
  return { boxes, arrows: arrowsAmong(boxes, whole.arrows), notes: whole.notes };
}

/** From fine to coarse. */
function detailLevels(maxChildren: number): DetailLevel[] {
  if (maxChildren === 1) return [Infinity, ...DEPTHS].map((depth) => ({ maxChildren, depth }));
  return [{ maxChildren, depth: Infinity }, ...detailLevels(Math.floor(maxChildren * 0.75))];
}

function boxesAt(whole: WholeGraph, level: DetailLevel, isOpen: (group: Box) => boolean): Box[] {
  const open = (box: Box): Box[] => (box.members && isOpen(box) ? partsOf(box.members).flatMap(open) : [box]);
  const shown = [{ box: whole.boxes[0] as Box, depth: 0 }];
  const remainders: Box[] = [];
  for (const { box, depth } of shown) {
    const children = (box.members ?? [box]).flatMap(({ id }) => whole.children.get(id) ?? []);
    for (const child of children) if (child.marked) shown.push({ box: child, depth: 0 });
    const rest = children.filter(({ marked }) => !marked);
    const remainder = depth >= level.depth && rest.length > 0 ? remainderOf(withDescendants(whole, rest)) : undefined;
    if (remainder && !isOpen(remainder)) remainders.push(remainder);
    else
      for (const child of groupChildren(whole, rest, level.maxChildren).flatMap(open))
        shown.push({ box: child, depth: remainder ? 1 : depth + 1 });
  }
  return [...shown.map(({ box }) => box), ...remainders];
}

/** Groups a box's children. Those that lead further are kept apart, so that they are not lost among the rest. */
function groupChildren({ children }: WholeGraph, boxes: readonly Box[], maxChildren: number): Box[] {
  const alike = grouped(boxes, ({ id, kind }) => `${children.has(id)} ${kind}`);
  return [...alike.values()].flatMap((each) => groupToFit(each, maxChildren));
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
    return from === to
      ? []
      : { ...(all[0] as Arrow), from, to, label: labelOf(all), assumed: all.every(({ assumed }) => assumed) };
  });
}

function labelOf(arrows: readonly Arrow[]): string {
  const labels = [...new Set(arrows.map(({ label }) => label))];
  return labels.length > MAX_LABELS ? `${labels[0]}, or ${labels.length - 1} other ways` : labels.join(", or ");
}
