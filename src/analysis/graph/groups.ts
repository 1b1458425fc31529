// Groups: boxes that stand for many others, and that the page can open.

import { distinct, grouped } from "../../base/collections.ts";
import { formatCount } from "../../base/phrases.ts";
import { shortId } from "../../base/text.ts";
import type { Box, BoxLabel } from "./graph.ts";
import { groupLabel, labelText } from "./labels.ts";

/** The maximum number of boxes that a group opens into. */
const MAX_PARTS = 10;
const compareNames = new Intl.Collator("en", { numeric: true }).compare;

/** Fits boxes of one kind into `limit` boxes: themselves, one group for each namespace, or one group for all. */
export function groupToFit(boxes: readonly Box[], limit: number): readonly Box[] {
  if (boxes.length <= limit) return boxes;
  const namespaces = [...grouped(boxes, ({ namespace }) => namespace).values()];
  return namespaces.length <= limit ? namespaces.map((members) => groupOf(members)) : [groupOf(boxes)];
}

/** What a group opens into: its namespaces or its members, and ranges of them where they are too many. */
export function partsOf(members: readonly Box[]): Box[] {
  const namespaces = [...grouped(members, ({ namespace }) => namespace)];
  const units = namespaces.length > 1 ? namespaces : members.map((box): [string, Box[]] => [box.name, [box]]);
  units.sort(([a], [b]) => compareNames(a, b));
  const size = Math.ceil(units.length / MAX_PARTS);
  if (size === 1) return units.map(([, boxes]) => groupOf(boxes));
  const length = Math.max(size, MAX_PARTS);
  return Array.from({ length: Math.ceil(units.length / length) }, (_, index) => {
    const range = units.slice(index * length, (index + 1) * length);
    const boxes = range.flatMap(([, each]) => each);
    return groupOf(boxes, range.length > 1 ? `${range[0]?.[0]} to ${range.at(-1)?.[0]}` : undefined);
  });
}

/** All that lies beyond the depth that is shown, of whatever kinds. */
export function remainderOf(members: readonly Box[]): Box {
  const name = `${formatCount(distinct(members, labelText).length)} more`;
  return boxFor("r", members, { family: "object", kind: "", name, namespace: "", place: "further on" });
}

function groupOf(members: readonly Box[], range?: string): Box {
  if (members.length === 1) return members[0] as Box;
  const boxLabel = groupLabel(members);
  return boxFor("g", members, range ? { ...boxLabel, place: range } : boxLabel);
}

/** A group and the first of its parts can start with the same member, but differ in size. */
function boxFor(prefix: string, members: readonly Box[], boxLabel: BoxLabel): Box {
  return {
    ...boxLabel,
    id: `${prefix}${shortId(members[0]?.id ?? "")}x${members.length}`,
    marked: false,
    reasons: [],
    members,
  };
}
