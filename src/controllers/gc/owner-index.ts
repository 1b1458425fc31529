// The graph of owners and dependents.
// Upstream: k8s.io/kubernetes/pkg/controller/garbagecollector/graph.go.
import type { OwnerReference } from "../../model/objects.ts";
import type { ServedKind } from "../../registry/catalog.ts";
import { FOREGROUND, ORPHAN } from "../../registry/metadata.ts";
import type { SmallMetadata } from "../../store/cluster.ts";

type Propagation = typeof ORPHAN | typeof FOREGROUND;

/** What is known of one uid for as long as some object names it as an owner. */
interface Owner {
  /** Store keys, each with whether it blocks a deletion in the foreground. */
  readonly dependents: Map<string, boolean>;
  /** The kind that it had when it was removed, whose CRD may since have been deleted. */
  removedAs?: ServedKind;
}

/** The finalizer by which an object that is being deleted waits for the collector. */
export function propagationOf({ deletionTimestamp, finalizers }: SmallMetadata): Propagation | undefined {
  if (!deletionTimestamp) return undefined;
  return finalizers?.find((name) => name === ORPHAN || name === FOREGROUND);
}

/** Who depends on whom. It holds one key for each reference, and nothing for an object that has none. */
export class OwnerIndex {
  readonly #owners = new Map<string, Owner>();
  readonly #unresolved = new Set<string>();
  readonly #finalizing = new Map<string, { readonly key: string; readonly propagation: Propagation }>();

  setReferences(key: string, before: readonly OwnerReference[], after: readonly OwnerReference[]): void {
    for (const { uid = "" } of before) this.#owners.get(uid)?.dependents.delete(key);
    for (const { uid = "", blockOwnerDeletion = false } of after) {
      const owner = this.#owners.get(uid) ?? { dependents: new Map() };
      owner.dependents.set(key, blockOwnerDeletion || owner.dependents.get(key) === true);
      this.#owners.set(uid, owner);
    }
    for (const { uid = "" } of before) {
      if (this.#owners.get(uid)?.dependents.size !== 0) continue;
      this.#owners.delete(uid);
      this.#unresolved.delete(uid);
    }
  }

  dependentsOf(uid: string): Iterable<string> {
    return this.#owners.get(uid)?.dependents.keys() ?? [];
  }

  hasDependents(uid: string): boolean {
    return this.#owners.has(uid);
  }

  isBlocked(uid: string): boolean {
    for (const blocks of this.#owners.get(uid)?.dependents.values() ?? []) if (blocks) return true;
    return false;
  }

  setFinalizing(uid: string, key: string, propagation: Propagation | undefined): void {
    if (propagation) this.#finalizing.set(uid, { key, propagation });
    else this.#finalizing.delete(uid);
  }

  /** The object of this uid, if it waits for the collector. */
  finalizing(uid: string): { readonly key: string; readonly propagation: Propagation } | undefined {
    return this.#finalizing.get(uid);
  }

  setRemoved(uid: string, kind: ServedKind | undefined): void {
    const owner = this.#owners.get(uid);
    if (owner) owner.removedAs = kind;
  }

  removedAs(uid: string): ServedKind | undefined {
    return this.#owners.get(uid)?.removedAs;
  }

  setUnresolved(uid: string): void {
    if (this.#owners.has(uid)) this.#unresolved.add(uid);
  }

  /** The uids that were named with an unknown kind since the last call. */
  takeUnresolved(): string[] {
    const uids = [...this.#unresolved];
    this.#unresolved.clear();
    return uids;
  }
}
