// Builds a graph box by box.
import { append } from "../../base/collections.ts";
import { shortId } from "../../base/text.ts";
import type { Step } from "../reach/steps.ts";
import type { Arrow, Box, BoxLabel, Reason, WholeGraph } from "./graph.ts";
import { labelText } from "./labels.ts";

export interface DrawnBox extends Box {
  readonly reasons: Reason[];
}

export class Drawing {
  readonly root: DrawnBox;
  /**
   * Whatever is drawn while this is set is marked as on the path to cluster-admin, so that path has to be drawn first.
   */
  marking: boolean;
  readonly #boxes = new Map<string, DrawnBox>();
  readonly #arrows = new Map<string, Arrow>();
  readonly #children = new Map<string, Box[]>();

  constructor(root: BoxLabel, marking: boolean) {
    this.marking = marking;
    this.root = this.#add("", root);
  }

  /** Returns the box that has this key, which must not depend on what else is drawn. A new one is a child of `parent`. */
  box(key: string, boxLabel: BoxLabel, parent: Box, step?: Step): DrawnBox {
    const known = this.#boxes.get(key);
    if (!this.#children.has(parent.id)) this.#children.set(parent.id, []);
    if (known) return known;
    const box = this.#add(key, boxLabel, step);
    append(this.#children, parent.id, box);
    return box;
  }

  /**
   * Adds a box that only `from` leads to, and the arrow. A shared box would suggest that all who reach it get the same.
   */
  next(from: Box, label: string, boxLabel: BoxLabel): DrawnBox {
    const box = this.box(`${from.id} ${boxLabel.kind}/${boxLabel.namespace}/${boxLabel.name}`, boxLabel, from);
    this.arrow(from, box, label);
    return box;
  }

  arrow(from: Box, to: Box, label: string, step?: Pick<Arrow, "number" | "assumed">): void {
    const key = `${from.id} ${to.id} ${label}`;
    if (!this.#arrows.has(key))
      this.#arrows.set(key, { from: from.id, to: to.id, label, marked: this.marking, ...step });
  }

  graph(): WholeGraph {
    return { boxes: [...this.#boxes.values()], arrows: [...this.#arrows.values()], children: this.#children };
  }

  #add(key: string, boxLabel: BoxLabel, step?: Step): DrawnBox {
    const id = `${shortId(labelText(boxLabel))}-${shortId(key)}`;
    const box = { id, marked: this.marking, step, reasons: [], ...boxLabel };
    this.#boxes.set(key, box);
    return box;
  }
}

/** The box of a link that may be older than the graph. If the way to it has changed, one that shows the same thing. */
export function findBox({ boxes }: WholeGraph, id: string): Box | undefined {
  const thing = `${id.split("-")[0]}-`;
  return boxes.find((box) => box.id === id) ?? boxes.find((box) => box.id.startsWith(thing));
}
