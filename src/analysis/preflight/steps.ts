// An install as the list of what its installer asks of the server, and what playing that list shows.
import type { ObjectName } from "../../authz/evidence.ts";
import { type ResourceAttributes, resourceAttributesFor } from "../../model/attributes.ts";
import type { KubeObject } from "../../model/objects.ts";
import type { FileLocation } from "../../sources/inventory/inventory.ts";
import type { ScopedRule } from "../shared/scoped-rules.ts";
import type { Destination, PlacedObject } from "./objects.ts";

export type InstallMethod = "apply" | "server-side" | "helm";

/** Each option is the flag of the same name. */
export interface InstallOptions {
  readonly method: InstallMethod;
  /** Also the namespace of a Helm release. */
  readonly defaultNamespace: string;
  readonly release?: string;
  readonly once?: boolean;
  readonly uninstall?: boolean;
  readonly wait?: boolean;
  readonly waitForJobs?: boolean;
  readonly createNamespace?: boolean;
  readonly takeOwnership?: boolean;
  readonly prune?: boolean;
  readonly clientSide?: boolean;
  readonly acceptBlindSpots?: boolean;
}

/** The metadata of a live cluster's objects by their `keyOf`, and null for one that it is known to lack. */
export type Existing = ReadonlyMap<string, KubeObject | null>;

export interface Install<Item = PlacedObject> extends InstallOptions {
  /** In the order of their files. */
  readonly manifests: readonly Item[];
  /** What is installed already, if this is an upgrade. */
  readonly previous?: readonly Item[];
  /** What a chart renders when a first install is repeated. */
  readonly repeated?: readonly Item[];
  /** Given if there is a live cluster. */
  readonly lookUp?: (targets: readonly Destination[]) => Promise<Existing>;
  /** Some of the manifests could not be read or rendered. */
  readonly isPartial?: boolean;
}

export type Reason = "write" | "release" | "wait" | "remove" | "check" | "hold" | "bind" | "escalate";

export type Step =
  /** A request that only has to be authorized. */
  | {
      readonly type: "ask";
      readonly reason: Reason;
      readonly attributes: ResourceAttributes;
      readonly target?: Destination;
      readonly caution?: string;
    }
  /** Creates or changes the object. `isEdited` has it differ from what is stored, as a later version would. */
  | { readonly type: "write"; readonly target: Destination; readonly isEdited?: boolean }
  /** `waits` is set if the installer goes on only once the object is gone. */
  | { readonly type: "delete"; readonly reason: Reason; readonly target: Destination; readonly waits?: boolean }
  /** Only admission judges this create, and nothing is stored. */
  | { readonly type: "try"; readonly target: Destination }
  /** A workload's controller makes its pods. `waits` is set if the installer needs them to run. */
  | { readonly type: "run"; readonly target: Destination; readonly waits: boolean }
  /** What the installer itself would not do. Without `stopsInstall`, that depends on what the sources do not tell. */
  | { readonly type: "refuse"; readonly target: Destination; readonly message: string; readonly stopsInstall: boolean };

export interface Script {
  /** What an administrator did before. Nothing of it is recorded. */
  readonly before: readonly Step[];
  readonly steps: readonly Step[];
}

export interface Gap {
  readonly reason: Reason;
  /** The first object that needs these permissions. A release has none. */
  readonly object?: ObjectName & FileLocation;
  readonly permissions: readonly ScopedRule[];
  readonly caution?: string;
}

/** What no permission mends. */
export interface Refusal {
  readonly object?: ObjectName & FileLocation;
  readonly message: string;
  /** False if the installer may still succeed, as when only the pods of a Deployment are refused. */
  readonly stopsInstall: boolean;
}

export interface Outcome {
  readonly gaps: readonly Gap[];
  readonly refusals: readonly Refusal[];
  /** What the play took for granted, and without which the install fails. */
  readonly unproven: readonly string[];
  readonly warnings: readonly string[];
}

/**
 * Plays a script against a new server that holds the sources' objects and `added`. A check that fails is recorded as a
 * gap and then let through, so that one play finds them all.
 */
export type Play = (script: Script, added: readonly KubeObject[]) => Promise<Outcome>;

type Where = Pick<Destination, "group" | "resource" | "namespace"> & { name?: string; subresource?: string };

export function ask(reason: Reason, verb: string, where: Where, target?: Destination): Step & { type: "ask" } {
  const { group, resource, namespace, name = "", subresource = "" } = where;
  const attributes = resourceAttributesFor(verb, resource, { group, namespace, name, subresource });
  return { type: "ask", reason, attributes, target };
}

export function placeOf({ kind, namespace, name, file, line }: Destination): ObjectName & FileLocation {
  return { kind, namespace, name, file, line };
}
