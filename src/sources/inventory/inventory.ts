// What the questions about access are asked of. It is plain data, so it can be saved and sent to a browser.
import type { ResourceType } from "../../model/kinds.ts";
import type { KubeObject, ResourceId } from "../../model/objects.ts";

export interface FileLocation {
  readonly file: string;
  readonly line: number;
}

export type Origin =
  /** `ruleLines` has the line of each of a role's rules, where they are known. */
  | (FileLocation & { readonly from: "file"; readonly ruleLines?: readonly number[] })
  | { readonly from: "cluster" }
  /** One of Kubernetes' default roles and bindings. */
  | { readonly from: "defaults" };

export interface InventoryItem {
  readonly resource: ResourceId;
  /** As the server would store it: valid, with its defaults and its namespace. */
  readonly object: KubeObject;
  readonly origin: Origin;
}

/** Something in a file that does not mean what it seems to. */
export interface SourceProblem extends FileLocation {
  /** A refused object is not in the inventory. A dropped field is one that its kind does not have. */
  readonly problem: "refused" | "dropped-field" | "duplicate";
  readonly kind: string;
  readonly name: string;
  /** Absent for a cluster-scoped kind, and for one that is not served. */
  readonly namespace?: string;
  /** The path of the dropped field, such as `rules[0].resourceName`. */
  readonly field?: string;
  readonly message: string;
}

export interface Inventory {
  /** No two have the same resource, namespace and name. */
  readonly items: readonly InventoryItem[];
  /** What is served besides the built-in resources. */
  readonly extraTypes: readonly ResourceType[];
  readonly problems: readonly SourceProblem[];
}
