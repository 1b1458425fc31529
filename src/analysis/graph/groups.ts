// Boxes that stand for many.

import { grouped } from "../../base/collections.ts";
import { figure } from "../shared/figures.ts";
import { groupFace } from "./faces.ts";
import type { Box, Face } from "./graph.ts";

/** What a group opens into, at most. */
const MOST_PARTS = 10;
const inOrder = new Intl.Collator("en", { numeric: true }).compare;

/** Boxes of one kind as at most `most` boxes: themselves, one for each namespace, or one for all. */
export function asFew(boxes: readonly Box[], most: number): readonly Box[] {
  if (boxes.length <= most) return boxes;
  const namespaces = [...grouped(boxes, ({ namespace }) => namespace).values()];
  return namespaces.length <= most ? namespaces.map((members) => groupOf(members)) : [groupOf(boxes)];
}

/** What a group opens into: its namespaces or its members, and ranges of them where they are too many. */
export function partsOf(members: readonly Box[]): Box[] {
  const namespaces = [...grouped(members, ({ namespace }) => namespace)];
  const units = namespaces.length > 1 ? namespaces : members.map((box): [string, Box[]] => [box.name, [box]]);
  units.sort(([a], [b]) => inOrder(a, b));
  const size = Math.ceil(units.length / MOST_PARTS);
  if (size === 1) return units.map(([, boxes]) => groupOf(boxes));
  const length = Math.max(size, MOST_PARTS);
  return Array.from({ length: Math.ceil(units.length / length) }, (_, index) => {
    const range = units.slice(index * length, (index + 1) * length);
    const boxes = range.flatMap(([, each]) => each);
    return groupOf(boxes, range.length > 1 ? `${range[0]?.[0]} to ${range.at(-1)?.[0]}` : undefined);
  });
}

/** All that lies beyond the depth that is shown, of whatever kinds. */
export function remainderOf(members: readonly Box[]): Box {
  const name = `${figure(members.length)} more`;
  return boxFor("r", members, { family: "object", kind: "", name, namespace: "", place: "further on" });
}

function groupOf(members: readonly Box[], range?: string): Box {
  if (members.length === 1) return members[0] as Box;
  const face = groupFace(members);
  return boxFor("g", members, range ? { ...face, place: range } : face);
}

/** A group and the first of its parts can start with the same member, but differ in size. */
function boxFor(prefix: string, members: readonly Box[], face: Face): Box {
  return { ...face, id: `${prefix}${members[0]?.id.slice(1)}x${members.length}`, marked: false, grounds: [], members };
}
