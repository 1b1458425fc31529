// Watches the change feed, and queues the objects whose owners or dependents have changed.
// Upstream: k8s.io/kubernetes/pkg/controller/garbagecollector/graph_builder.go.

import { equalJson } from "../../base/json.ts";
import type { OwnerReference } from "../../model/objects.ts";
import { EVENTS } from "../../model/types/core.ts";
import { CRDS } from "../../model/types/crd.ts";
import type { ServedKind } from "../../registry/catalog.ts";
import type { Change } from "../../store/cluster.ts";
import { keyOf } from "../../store/encoding.ts";
import type { ControllerContext } from "../controllers.ts";
import type { WorkQueue } from "../queue/work-queue.ts";
import { collect, hasUnremovableFinalizers, lookUpOwner } from "./collect.ts";
import { OwnerIndex, propagationOf } from "./owner-index.ts";

/** An object with more references is looked at whole, or each stale one would have all the others checked again. */
const MAX_SHARED_CHECKS = 4;

export function garbageCollector(context: ControllerContext): void {
  const collector = new GarbageCollector(context);
  context.store.followAll((change) => collector.onChange(change));
}

class GarbageCollector {
  readonly #context: ControllerContext;
  readonly #index = new OwnerIndex();
  /** Keyed by CRD name. */
  readonly #customKinds = new Map<string, ServedKind | undefined>();
  readonly #objects: WorkQueue;
  /** References to check. The pods of one owner share an entry, so a start reads each owner once and no pod again. */
  readonly #references: WorkQueue;
  /** The objects that wait for the check of each reference. */
  readonly #askers = new Map<string, string[]>();

  constructor(context: ControllerContext) {
    this.#context = context;
    this.#objects = context.queue((key, cause) => collect({ context, index: this.#index, cause }, key));
    this.#references = context.queue(async (key, cause) => this.#check(key, cause));
  }

  onChange(change: Change): void {
    if (change.resource === EVENTS) return;
    const key = keyOf(change.resource, change.namespace, change.name);
    this.#onDependentChange(key, change);
    this.#onOwnerChange(key, change);
    if (change.resource === CRDS) this.#onCrdChange(change);
  }

  /** After a gap in the feed a CRD may be removed before its objects, so its kind is kept to the end of that step. */
  #onCrdChange({ name, after }: Change): void {
    const { catalog, store } = this.#context;
    if (after) this.#customKinds.set(name, catalog.stored(name));
    else queueMicrotask(() => store.has(CRDS, "", name) || this.#customKinds.delete(name));
    for (const uid of this.#index.takeUnresolved()) this.#enqueueDependents(uid);
  }

  #onDependentChange(key: string, { namespace, beforeMetadata, afterMetadata }: Change): void {
    const had = beforeMetadata?.ownerReferences ?? [];
    const has = afterMetadata?.ownerReferences ?? [];
    if (equalJson(had, has)) return;
    this.#index.setReferences(key, had, has);
    for (const { uid = "" } of had) {
      const owner = this.#index.finalizing(uid);
      if (owner) this.#objects.add(owner.key);
    }
    if (has.length > MAX_SHARED_CHECKS || has.some(({ uid = "" }) => this.#index.finalizing(uid)))
      this.#objects.add(key);
    else for (const reference of has) this.#askAbout(key, namespace, reference);
  }

  #askAbout(key: string, namespace: string, { apiVersion, kind, name, uid = "" }: OwnerReference): void {
    const reference = JSON.stringify([namespace, { apiVersion, kind, name, uid }]);
    const askers = this.#askers.get(reference) ?? [];
    if (askers.push(key) === 1) this.#askers.set(reference, askers);
    this.#references.add(reference);
  }

  #onOwnerChange(key: string, { resource, beforeMetadata: before, afterMetadata: after }: Change): void {
    const uid = (after ?? before)?.uid ?? "";
    const propagation = after && propagationOf(after);
    const begins = propagation !== undefined && propagation !== this.#index.finalizing(uid)?.propagation;
    this.#index.setFinalizing(uid, key, propagation);
    if (propagation || (after && hasUnremovableFinalizers(after))) this.#objects.add(key);
    if (!after) this.#index.setRemoved(uid, this.#context.catalog.stored(resource) ?? this.#customKinds.get(resource));
    if (!after || begins) this.#enqueueDependents(uid);
  }

  #check(key: string, cause: string): void {
    const [namespace, reference]: [string, OwnerReference] = JSON.parse(key);
    const state = lookUpOwner(this.#context, this.#index, namespace, reference);
    if (state === "gone") for (const asker of this.#askers.get(key) ?? []) this.#objects.add(asker, cause);
    this.#askers.delete(key);
  }

  #enqueueDependents(uid: string): void {
    for (const key of this.#index.dependentsOf(uid)) this.#objects.add(key);
  }
}
