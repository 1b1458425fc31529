// A diagram of access as plain data, for the page, Mermaid and DOT alike.
import type { ObjectName } from "../../authz/evidence.ts";
import type { Need, Step } from "../reach/steps.ts";
import type { Subject } from "../shared/subjects.ts";

/** Chooses a box's colour and icon. */
export type Family = "node" | "workload" | "account" | "user" | "group" | "role" | "secret" | "object" | "goal";

/** What a box shows. Any of its strings may be a user's text, and must be escaped. */
export interface BoxLabel {
  readonly family: Family;
  /** Such as `ServiceAccount`. Only boxes of one kind are grouped. */
  readonly kind: string;
  readonly name: string;
  /** "" outside namespaces. */
  readonly namespace: string;
  /** Such as `in shop`, or "". */
  readonly place: string;
  readonly subject?: Subject;
  readonly object?: ObjectName;
}

/** Why a box is there: a permission that is used, or only what grants it. */
export type Reason = Need | Pick<Need, "evidence">;

export interface Box extends BoxLabel {
  /** Made of what it shows and of the way to it, so that a link outlasts other changes to the sources. */
  readonly id: string;
  /** It is on the path to cluster-admin. */
  readonly marked: boolean;
  /** The step that gains it. */
  readonly step?: Step;
  readonly reasons: readonly Reason[];
  /** Set for a group: the boxes that it stands for. */
  readonly members?: readonly Box[];
}

export interface Arrow {
  readonly from: string;
  readonly to: string;
  readonly label: string;
  readonly marked: boolean;
  /** Its position, from 1, among the steps to cluster-admin. */
  readonly number?: number;
  /** Its step rests on an assumption, where the others are proved by request. */
  readonly assumed?: boolean;
}

export interface Graph {
  /** The first is what was asked about. */
  readonly boxes: readonly Box[];
  readonly arrows: readonly Arrow[];
  /** Lines of text that stand beside the boxes. They may hold a user's text, and must be escaped. */
  readonly notes?: readonly string[];
}

/** A graph with nothing grouped. */
export interface WholeGraph extends Graph {
  /**
   * A spanning tree, by the parent's id. Every box but the first has one parent, which is nearer to the first. A box
   * that leads further has an entry, which is empty if all that it leads to has another parent.
   */
  readonly children: ReadonlyMap<string, readonly Box[]>;
}
