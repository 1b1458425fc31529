// Where the boxes and arrows go. The fonts here are those of reach.css.
import { Graph as Dagre, layout } from "@dagrejs/dagre";
import type { Arrow, Box, Graph } from "../../src/analysis/graph/graph.ts";
import { liftWay, type Movable } from "./lift.ts";
import { linesOf } from "./lines.ts";
import { type Link, MARGIN, type Placed, type Point, ROW_GAP, type Row, rowsOf } from "./rows.ts";

export interface PlacedBox extends Placed {
  readonly box: Box;
  readonly caption: string;
  readonly name: readonly string[];
  readonly place: readonly string[];
}

export interface PlacedArrow extends Placed {
  readonly arrow: Arrow;
  readonly lines: readonly string[];
  /** SVG path data. */
  readonly route: string;
}

/** An edge as dagre takes it and fills it in. */
interface Label extends Omit<PlacedArrow, "route"> {
  points: Point[];
  readonly labelpos: "c";
  readonly weight: number;
}

export interface Layout {
  readonly width: number;
  readonly height: number;
  readonly boxes: readonly PlacedBox[];
  readonly arrows: readonly PlacedArrow[];
}

export const PADDING = 9;
export const LINE = 15;
export const LABEL_LINE = 13;
export const ICON = 18;
const [BOX_TEXT, LABEL_TEXT] = [156, 76];
const [HEAD, CORNER] = [7, 12];

export function layOut(graph: Graph): Layout {
  const { boxes, links } = inOneRow(graph);
  const rows = rowsOf([...boxes, ...links.map(({ label }) => label)], links);
  const rowOf = ({ x }: Point): Row => rows.find(({ until }) => x <= until) as Row;
  const moved = <T extends Point>(item: T): T => ({
    ...item,
    x: item.x + rowOf(item).shift.x,
    y: item.y + rowOf(item).shift.y,
  });
  const arrows = links.map(({ label, from, to }) => ({
    ...moved(label),
    route:
      rowOf(from) === rowOf(to)
        ? routeOf(moved(from), label.points.slice(1, -1).map(moved), moved(to))
        : foldedRoute(moved(from), moved(label), rowOf(from), moved(to)),
  }));
  const width = Math.max(...rows.map(({ right }) => right)) + MARGIN + CORNER;
  return { width, height: (rows.at(-1)?.bottom ?? 0) + MARGIN, boxes: boxes.map(moved), arrows };
}

/** The boxes come in the order of reading, which is that of the Tab key too. */
function inOneRow({ boxes, arrows }: Graph): { boxes: PlacedBox[]; links: (Link & { label: Label })[] } {
  const dagre = new Dagre().setGraph({ rankdir: "LR", nodesep: 14, edgesep: 10, ranksep: 44 });
  // Dagre writes the places into the objects that it is given.
  const placed = new Map(boxes.map((box) => [box.id, sizedBox(box)]));
  const labels = arrows.map(sizedLabel);
  // Dagre stacks boxes from the bottom, and the first belongs at the top.
  for (const [id, box] of [...placed].reverse()) dagre.setNode(id, box);
  for (const label of labels.toReversed()) dagre.setEdge(label.arrow.from, label.arrow.to, label);
  layout(dagre);
  // The bend at a label becomes the label itself, so that the two move together.
  for (const label of labels)
    label.points = label.points.map((point) => (Math.abs(point.x - label.x) < 1 ? label : point));
  const itemsOf = (marked: boolean): Movable[] => [
    ...[...placed.values()].filter(({ box }) => box.marked === marked),
    ...labels.filter(({ arrow }) => arrow.marked === marked).flatMap(({ points }) => points.slice(1, -1)),
  ];
  liftWay(itemsOf(true), itemsOf(false));
  const boxOf = (id: string): Placed => placed.get(id) as Placed;
  return {
    boxes: [...placed.values()].sort((a, b) => a.x - b.x || a.y - b.y),
    links: labels.map((label) => ({ label, from: boxOf(label.arrow.from), to: boxOf(label.arrow.to) })),
  };
}

function sizedBox(box: Box): PlacedBox {
  const caption = linesOf(box.members ? "Show them" : box.kind, "400 11px", BOX_TEXT, 1);
  const name = linesOf(box.name, "600 12.5px", BOX_TEXT, 3);
  const place = linesOf(box.place, "400 11px", BOX_TEXT, 2);
  const width = Math.max(caption.width + ICON, name.width, place.width) + 2 * PADDING;
  const height = (1 + name.lines.length + place.lines.length) * LINE + 2 * PADDING - 2;
  return { box, caption: caption.lines[0] ?? "", name: name.lines, place: place.lines, width, height, x: 0, y: 0 };
}

/** The label stands above the arrow and a step's number on it, so it takes twice the text's height. */
function sizedLabel(arrow: Arrow): Label {
  const { lines, width } = linesOf(arrow.label, "400 11px", LABEL_TEXT, 4);
  const height = 2 * (lines.length * LABEL_LINE + (arrow.number ? 10 : 0));
  return { arrow, lines, width, height, x: 0, y: 0, points: [], labelpos: "c", weight: arrow.marked ? 8 : 1 };
}

/** An arrow from one box's side to the next, level wherever it passes a label. */
function routeOf(from: Placed, between: readonly Point[], to: Placed): string {
  const side = Math.sign(to.x - from.x) / 2;
  let last = { x: from.x + side * from.width, y: from.y };
  const end = { x: to.x - side * (to.width + 2 * HEAD), y: to.y };
  const parts = [`M${last.x},${last.y}`];
  for (const point of [...between, end]) {
    const bend = point === end ? (last.x + point.x) / 2 : last.x + (point.x - last.x) * 0.25;
    parts.push(
      `C${bend},${last.y} ${parts.length === 1 ? last.x : bend},${point.y} ${point === end ? point.x : (last.x + point.x) / 2},${point.y} H${point.x}`,
    );
    last = point;
  }
  return parts.join(" ");
}

/** An arrow that goes round the end of one row, back between the two rows, and into the start of the next. */
function foldedRoute(from: Placed, label: Placed, row: Row, to: Placed): string {
  const [right, between, c] = [row.right + CORNER, row.bottom + ROW_GAP / 2, CORNER];
  return [
    `M${from.x + from.width / 2},${from.y} L${label.x},${label.y} H${right - c} q${c},0 ${c},${c}`,
    `V${between - c} q0,${c} ${-c},${c} H${MARGIN + c} q${-c},0 ${-c},${c}`,
    `V${to.y - c} q0,${c} ${c},${c} H${to.x - to.width / 2 - HEAD}`,
  ].join(" ");
}
