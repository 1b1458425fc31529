// Asks one question of each cluster that the sources describe, and prints the answers with what they rest on.

import type { Graph } from "../../analysis/graph/graph.ts";
import type { AccessModel } from "../../analysis/shared/access-model.ts";
import { distinct, grouped } from "../../base/collections.ts";
import { firstFew } from "../../base/phrases.ts";
import type { Inventory } from "../../sources/inventory/inventory.ts";
import { GRAPH_FORMATS, type Line, plainText, printJson, printLines, printNote } from "../shared/report.ts";
import { basisLine, blindSpotLines, type RootedBlindSpot, withCauses } from "./blind-spots.ts";
import { indented } from "./evidence-lines.ts";
import { printGraphs } from "./graph-output.ts";

const MAX_ROOTS_NAMED = 8;

export interface RootAnswer<A> {
  readonly model: AccessModel;
  readonly answer: A;
}

/** How a command shows its answers. `summary` and `union` are called only where there are several roots. */
export interface AnswerForm<A> {
  lines(root: RootAnswer<A>): Line[];
  /** The verdict over all roots, which comes before the answer of each. */
  summary(union: A, roots: readonly RootAnswer<A>[]): Line[];
  /** The answer for a program that knows nothing of roots. It must miss no grant and no finding of any of them. */
  union(answers: readonly A[]): A;
  /** Needed for `-o mermaid` and `-o dot`. */
  graph?(root: RootAnswer<A>): Graph;
  /** Takes the place of the usual line above the blind spots. */
  readonly blindSpotHeading?: string;
}

export function askEachRoot<A>(models: readonly AccessModel[], ask: (model: AccessModel) => A): RootAnswer<A>[] {
  return models.map((model) => ({ model, answer: ask(model) }));
}

/** Prints text, JSON or a graph, and returns the answer over all roots, by which the exit code goes. */
export function printRoots<A extends object>(roots: readonly RootAnswer<A>[], output: string, form: AnswerForm<A>): A {
  const union = unionOf(roots, form);
  if (output === "json") printJson(rootsJson(roots, union));
  else if (GRAPH_FORMATS.includes(output)) drawRoots(roots, output, form);
  else printLines([...rootLines(roots, union, form), "", ...basisLines(roots, form.blindSpotHeading)]);
  return union;
}

export function unionOf<A>(roots: readonly RootAnswer<A>[], { union }: Pick<AnswerForm<A>, "union">): A {
  const answers = roots.map(({ answer }) => answer);
  return answers.length === 1 ? (answers[0] as A) : union(answers);
}

export function rootsJson<A extends object>(roots: readonly RootAnswer<A>[], union: A): object {
  const each = roots.map(({ model: { inventory }, answer }) => {
    const { root, kubeVersion, distribution, blindSpots } = inventory;
    return { root, ...answer, kubeVersion, distribution, blindSpots };
  });
  return each.length === 1 ? (each[0] as object) : { ...union, ...basisOf(roots), roots: each };
}

/** The version is that of the first root. Only snapshots can make the roots differ in it. */
export function basisOf(
  roots: readonly RootAnswer<unknown>[],
): Pick<Inventory, "kubeVersion" | "distribution"> & { blindSpots: RootedBlindSpot[] } {
  const inventories = roots.map(({ model }) => model.inventory);
  return {
    kubeVersion: (inventories[0] as Inventory).kubeVersion,
    distribution: inventories.find(({ distribution }) => distribution)?.distribution,
    blindSpots: acrossRoots(roots, ({ model }) => model.inventory.blindSpots),
  };
}

/** What ends an answer for people: its blind spots, and then the version. */
export function basisLines(
  roots: readonly RootAnswer<unknown>[],
  heading?: string,
  spots: readonly RootedBlindSpot[] = acrossRoots(roots, ({ model }) => withCauses(model.inventory)),
): Line[] {
  const located = spots.map(({ roots: own = [], ...spot }) =>
    own.length > 0 && own.length < roots.length ? { ...spot, message: `${spot.message} (in ${rootList(own)})` } : spot,
  );
  const inventories = roots.map(({ model }) => model.inventory);
  const shared = distinct(inventories.map((inventory) => basisLine({ ...inventory, root: undefined })));
  const versions = roots.length > 1 && shared.length === 1 ? shared : inventories.map(basisLine);
  return [
    ...blindSpotLines(located, heading),
    ...(spots.length > 0 ? [""] : []),
    ...versions.map((text): Line => ({ text, style: "faint" })),
  ];
}

/** Lists each item once. Where there are several roots, it gets the names of those that have it. */
export function acrossRoots<A, T extends object>(
  roots: readonly RootAnswer<A>[],
  itemsOf: (root: RootAnswer<A>) => readonly T[],
): (T & { roots?: string[] })[] {
  if (roots.length === 1) return [...itemsOf(roots[0] as RootAnswer<A>)];
  const all = roots.flatMap((root) => itemsOf(root).map((item) => ({ item, name: rootName(root) })));
  return Array.from(grouped(all, ({ item }) => JSON.stringify(item)).values(), (alike) => ({
    ...(alike[0]?.item as T),
    roots: distinct(alike.map(({ name }) => name)),
  }));
}

/** Such as `in 2 of 3 roots: prod, staging`, or `in all 3 roots`. */
export function inRoots<A>(roots: readonly RootAnswer<A>[], holds: (answer: A) => boolean): string {
  const names = roots.filter(({ answer }) => holds(answer)).map(rootName);
  if (names.length === roots.length) return `in all ${roots.length} roots`;
  if (names.length === 0) return `in any of the ${roots.length} roots`;
  return `in ${names.length} of ${roots.length} roots: ${rootList(names)}`;
}

export function rootList(names: readonly string[]): string {
  return firstFew(names, MAX_ROOTS_NAMED);
}

export function rootName({ model }: RootAnswer<unknown>): string {
  return model.inventory.root ?? ".";
}

/** Prints each warning once, with the roots that it holds for unless that is all of them. */
export function printRootWarnings<A>(
  roots: readonly RootAnswer<A>[],
  warningsOf: (root: RootAnswer<A>) => readonly string[],
  label = "warning",
): void {
  for (const { text, roots: own = [] } of acrossRoots(roots, (root) => warningsOf(root).map((text) => ({ text }))))
    printNote(`${label}: ${text}${own.length > 0 && own.length < roots.length ? ` (in ${rootList(own)})` : ""}`);
}

function rootLines<A>(roots: readonly RootAnswer<A>[], union: A, form: AnswerForm<A>): Line[] {
  if (roots.length === 1) return form.lines(roots[0] as RootAnswer<A>);
  const sections = sectionsOf(roots, form.lines).flatMap(({ title, content }): Line[] => [
    "",
    { text: title, style: "strong" },
    ...indented(content),
  ]);
  return [...form.summary(union, roots), ...sections];
}

function drawRoots<A>(roots: readonly RootAnswer<A>[], format: string, { graph }: AnswerForm<A>): void {
  if (!graph) throw new Error(`this command has no form for -o ${format}`);
  const graphs = sectionsOf(roots, graph).map(({ title, content }) => ({
    ...content,
    title: roots.length > 1 ? title : undefined,
  }));
  printGraphs(graphs, format, basisLines(roots).map(plainText).filter(Boolean));
}

/** Roots with the same answer share a section. */
function sectionsOf<A, C>(
  roots: readonly RootAnswer<A>[],
  contentOf: (root: RootAnswer<A>) => C,
): { title: string; content: C }[] {
  const shown = roots.map((root) => ({ name: rootName(root), content: contentOf(root) }));
  const groups = grouped(shown, ({ content }) => (roots.length > 1 ? JSON.stringify(content) : ""));
  return Array.from(groups.values(), (alike) => ({
    title: `${alike.length > 1 ? "Roots" : "Root"} ${alike.map(({ name }) => name).join(", ")}`,
    content: alike[0]?.content as C,
  }));
}
