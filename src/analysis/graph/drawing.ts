// A graph while it is made.
import { append } from "../../base/collections.ts";
import type { Step } from "../reach/steps.ts";
import type { Arrow, Box, Face, Ground, WholeGraph } from "./graph.ts";

export interface DrawnBox extends Box {
  readonly grounds: Ground[];
}

export class Drawing {
  readonly root: DrawnBox;
  /** What is drawn while this is set is on the way to cluster-admin, so that way has to be drawn first. */
  marking: boolean;
  readonly #boxes = new Map<string, DrawnBox>();
  readonly #arrows = new Map<string, Arrow>();
  readonly #children = new Map<string, Box[]>();

  constructor(root: Face, marking: boolean) {
    this.marking = marking;
    this.root = this.#add("", root);
  }

  /** The box that has this key. If it is new, it hangs on `parent`. */
  box(key: string, face: Face, parent: Box, step?: Step): DrawnBox {
    const known = this.#boxes.get(key);
    if (!this.#children.has(parent.id)) this.#children.set(parent.id, []);
    if (known) return known;
    const box = this.#add(key, face, step);
    append(this.#children, parent.id, box);
    return box;
  }

  /** A box of `from`'s own, with an arrow to it. Were it shared, it would seem to lead everybody to the same. */
  next(from: Box, label: string, face: Face): DrawnBox {
    const box = this.box(`${from.id} ${face.kind}/${face.namespace}/${face.name}`, face, from);
    this.arrow(from, box, label);
    return box;
  }

  arrow(from: Box, to: Box, label: string, number?: number): void {
    const key = `${from.id} ${to.id} ${label}`;
    if (!this.#arrows.has(key))
      this.#arrows.set(key, { from: from.id, to: to.id, label, marked: this.marking, number });
  }

  graph(): WholeGraph {
    return { boxes: [...this.#boxes.values()], arrows: [...this.#arrows.values()], children: this.#children };
  }

  #add(key: string, face: Face, step?: Step): DrawnBox {
    const box = { id: `b${this.#boxes.size}`, marked: this.marking, step, grounds: [], ...face };
    this.#boxes.set(key, box);
    return box;
  }
}
