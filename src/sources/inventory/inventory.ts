// What the questions about access are asked of. It is plain data, so it can be saved and sent to a browser.
import { UsageError } from "../../base/usage-error.ts";
import type { ResourceType } from "../../model/kinds.ts";
import { DEFAULT_KUBE_VERSION, type KubeVersion } from "../../model/kube-version.ts";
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

export const BLIND_SPOT_TYPES = [
  /** A kustomization, chart, release or application whose objects could not be had. */
  "unrendered",
  /** A file that may hold objects, and could not be parsed. */
  "unreadable",
  "missing-role",
  "unfilled-variable",
  /** An object that bears on access, and that a server would refuse. */
  "refused",
  "duplicate",
  /** An object of an unknown kind that carries or installs RBAC. */
  "unknown-kind",
  /** Resources or namespaces of a live cluster that were not read. */
  "unread",
  "unknown-version",
] as const;

/** Something that could bear on access and was not understood. Beside one, "no" is not a claim about the whole. */
export interface BlindSpot extends Partial<FileLocation> {
  readonly type: (typeof BLIND_SPOT_TYPES)[number];
  readonly object?: { readonly kind: string; readonly namespace?: string; readonly name: string };
  /** A whole statement, which names the object and quotes no value that could be secret. */
  readonly message: string;
  /** What the user can do about it. */
  readonly fix: string;
  /** Changes when what was not understood changes, and not when it only moves. */
  readonly digest: string;
}

/** Those whose own authorizer may allow more than RBAC does. */
export const DISTRIBUTIONS = ["EKS", "GKE", "AKS", "OpenShift"] as const;
export type Distribution = (typeof DISTRIBUTIONS)[number];

export interface PolicyContext {
  /** Kyverno's and Gatekeeper's policies, in words. */
  readonly unjudged: readonly string[];
  /** The objects in the manifests that a ValidatingAdmissionPolicy takes as parameters. Null is a value not known. */
  readonly parameters: readonly KubeObject[];
}

/** What a cluster holds, as far as the questions go. */
export interface ClusterState {
  /** No two have the same resource, namespace and name. */
  readonly items: readonly InventoryItem[];
  /** The resources that are missing from `items`, whether or not the cluster has any. */
  readonly unread: readonly ResourceId[];
  readonly blindSpots: readonly BlindSpot[];
  /** Undefined for a snapshot that does not say. */
  readonly kubeVersion?: KubeVersion;
  readonly distribution?: Distribution;
  readonly policyContext?: PolicyContext;
}

/** A kustomization, a chart or a folder of loose files that went into an inventory. */
export interface SourceFolder {
  /** Relative to the path that was named, with forward slashes. */
  readonly folder: string;
  readonly type: "kustomization" | "chart" | "files";
  /** The roles and bindings that it applies: each by its `identityOf`, with its file relative to the named path. */
  readonly rbac: ReadonlyMap<string, string>;
}

export interface Inventory extends ClusterState {
  /** The version by whose rules the questions are answered. */
  readonly kubeVersion: KubeVersion;
  /** Set where the sources describe several clusters. */
  readonly root?: string;
  readonly folders?: readonly SourceFolder[];
  /** What is served besides the built-in resources. */
  readonly extraTypes: readonly ResourceType[];
  readonly problems: readonly SourceProblem[];
}

/** The inventory of objects that are known in full. */
export function inventoryOf(items: readonly InventoryItem[], extraTypes: readonly ResourceType[] = []): Inventory {
  return { items, extraTypes, problems: [], unread: [], blindSpots: [], kubeVersion: DEFAULT_KUBE_VERSION };
}

/** For whoever can answer about one cluster only. Several roots are a UsageError that lists them. */
export function onlyRoot(inventories: readonly Inventory[]): Inventory {
  if (inventories.length === 1) return inventories[0] as Inventory;
  const names = inventories.map(({ root }) => root).join(", ");
  throw new UsageError(`the sources describe several clusters; pick one of these roots with --root: ${names}`);
}
