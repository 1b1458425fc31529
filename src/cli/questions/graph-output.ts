// A graph as Mermaid or DOT. Ids are generated, and a user's text appears only inside quoted labels and comments.
import type { Arrow, Box, Family, Graph } from "../../analysis/graph/graph.ts";
import { unicodeEscape } from "../../base/text.ts";
import { printLines } from "../shared/report.ts";
import { printable } from "../shared/terminal.ts";

/** A fill and a border. */
const COLOURS: Readonly<Record<Family, readonly [string, string]>> = {
  node: ["#e8edf4", "#64748b"],
  workload: ["#e8edf4", "#64748b"],
  account: ["#e3edff", "#3b6fd4"],
  user: ["#e3edff", "#3b6fd4"],
  group: ["#e3edff", "#3b6fd4"],
  role: ["#ffffff", "#64748b"],
  secret: ["#fdf3d7", "#a87908"],
  object: ["#ffffff", "#64748b"],
  goal: ["#ffffff", "#1c2430"],
};
const [INK, LINE, DANGER, DANGER_FILL] = ["#1c2430", "#64748b", "#c62828", "#fde7e7"];
/** No object's name is longer, but a user's can be, and Graphviz refuses very long strings. */
const MAX_LABEL_LENGTH = 253;

/** One of several graphs in a picture has a title, and a frame around it. */
type TitledGraph = Graph & { readonly title?: string };

export function printGraphs(graphs: readonly TitledGraph[], format: string, comments: readonly string[] = []): void {
  const parts = graphs.map((graph, index) => renumbered(graph, graph.title === undefined ? "b" : `r${index}_b`));
  const whole = {
    boxes: parts.flatMap(({ boxes }) => boxes),
    arrows: parts.flatMap(({ arrows }) => arrows),
    notes: graphs.flatMap(({ title, notes = [] }) => (title && notes.length > 0 ? [title, ...notes] : notes)),
  };
  const frames = parts.flatMap(({ title, boxes }) =>
    title === undefined ? [] : { title, ids: boxes.map(({ id }) => id) },
  );
  printLines(format === "dot" ? dotLines(whole, frames, comments) : mermaidLines(whole, frames, comments));
}

interface Frame {
  readonly title: string;
  readonly ids: readonly string[];
}

function renumbered({ title, boxes, arrows }: TitledGraph, prefix: string): TitledGraph {
  const numbers = new Map(boxes.map(({ id }, index) => [id, index]));
  const idOf = (old: string): string => prefix + numbers.get(old);
  return {
    title,
    boxes: boxes.map((box) => ({ ...box, id: idOf(box.id) })),
    arrows: arrows.map((arrow) => ({ ...arrow, from: idOf(arrow.from), to: idOf(arrow.to) })),
  };
}

function dotLines(
  { boxes, arrows, notes = [] }: Graph,
  frames: readonly Frame[],
  comments: readonly string[],
): string[] {
  return [
    "digraph access {",
    "  graph [rankdir=LR, nodesep=0.2, ranksep=0.3, pad=0.2]",
    `  node [shape=box, style="rounded,filled", margin="0.15,0.08", fontname=Helvetica, fontsize=11, fontcolor="${INK}"]`,
    `  edge [arrowsize=0.7, color="${LINE}", fontname=Helvetica, fontsize=10, fontcolor="${INK}"]`,
    ...boxes.map(dotBox),
    ...arrows.map((arrow) => {
      const mark = arrow.marked ? `, color="${DANGER}", penwidth=2.5, weight=10` : "";
      return `  ${arrow.from} -> ${arrow.to} [label=${dotLabel([arrowText(arrow)])}${mark}${arrow.assumed ? ", style=dashed" : ""}]`;
    }),
    ...frames.map(
      ({ title, ids }, index) =>
        `  subgraph cluster_${index} { label=${dotLabel([title])}; fontname=Helvetica; ${ids.join("; ")} }`,
    ),
    ...(notes.length > 0 ? [`  graph [labeljust=l, fontname=Helvetica, fontsize=10, label=${dotNotes(notes)}]`] : []),
    ...comments.map((comment) => `  // ${comment}`),
    "}",
  ];
}

function mermaidLines(
  { boxes, arrows, notes = [] }: Graph,
  frames: readonly Frame[],
  comments: readonly string[],
): string[] {
  const marked = arrows.flatMap((arrow, index) => (arrow.marked ? index : []));
  return [
    "flowchart LR",
    ...boxes.map(
      (box) => `  ${box.id}${box.members ? `[[${mermaidLabel(linesOf(box))}]]` : `(${mermaidLabel(linesOf(box))})`}`,
    ),
    ...frames.flatMap(({ title, ids }, index) => [
      `  subgraph root${index} [${mermaidLabel([title])}]`,
      ...ids.map((id) => `    ${id}`),
      "  end",
    ]),
    ...arrows.map((each) => `  ${each.from} ${mermaidLink(each)}|${mermaidLabel([arrowText(each)])}| ${each.to}`),
    ...(notes.length > 0 ? [`  notes[${mermaidLabel(notes)}]`, "  style notes text-align:left"] : []),
    ...boxes.map((box) => {
      const [fill, border] = coloursOf(box);
      return `  style ${box.id} fill:${fill},stroke:${border},color:${INK}${box.marked ? ",stroke-width:2px" : ""}`;
    }),
    ...(marked.length > 0 ? [`  linkStyle ${marked.join(",")} stroke:${DANGER},stroke-width:3px`] : []),
    // Mermaid obeys a directive, `%%{…}%%`, even inside a comment.
    ...comments.map((comment) => `  %% ${comment.replaceAll("%", unicodeEscape)}`),
  ];
}

/** A marked arrow that is dashed gets its thickness from `linkStyle` alone. */
function mermaidLink({ marked, assumed }: Arrow): string {
  if (assumed) return "-.->";
  return marked ? "==>" : "-->";
}

/** `\l` ends a line that is flush left. Each line is a string of its own, since Graphviz limits their length. */
function dotNotes(notes: readonly string[]): string {
  return notes.map((note) => `${dotLabel([note])} + "\\l"`).join(" + ");
}

function dotBox(box: Box): string {
  const [fill, border] = coloursOf(box);
  const outline = `${box.marked ? ", penwidth=2" : ""}${box.members ? ", peripheries=2" : ""}`;
  return `  ${box.id} [label=${dotLabel(linesOf(box))}, fillcolor="${fill}", color="${border}"${outline}]`;
}

/** Graphviz reads entities, and escapes such as `\N`, even in a plain string. */
function dotLabel(lines: readonly string[]): string {
  return `"${lines.map((line) => clipLabel(line).replace(/["\\]/g, "\\$&").replaceAll("&", "&amp;")).join("\\n")}"`;
}

/**
 * Quotes do not keep Mermaid from finding HTML, Markdown, formulas, icons, comments, links or a `direction`
 * statement in a label, so all but the plainest characters are written as numbers.
 */
function mermaidLabel(lines: readonly string[]): string {
  const coded = (character: string): string => `#${character.codePointAt(0)};`;
  return `"${lines.map((line) => clipLabel(line).replace(/[^a-zA-Z0-9 ,./'-]|(?<=direction) |(?<=[wW]{3})\./gu, coded)).join("<br>")}"`;
}

function clipLabel(text: string): string {
  return printable(text.length > MAX_LABEL_LENGTH ? `${text.slice(0, MAX_LABEL_LENGTH)}…` : text);
}

function linesOf({ kind, name, place }: Box): string[] {
  return [kind, name, place].filter(Boolean);
}

function arrowText({ label, number }: Arrow): string {
  return number ? `step ${number}, ${label}` : label;
}

function coloursOf({ family, marked }: Box): readonly [string, string] {
  if (!marked) return COLOURS[family];
  return [family === "goal" ? DANGER_FILL : COLOURS[family][0], DANGER];
}
