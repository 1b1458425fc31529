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
import { collect, lookUpOwner } from "./collect.ts";
import { OwnerIndex, propagationOf } from "./owner-index.ts";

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

  constructor(context: ControllerContext) {
    this.#context = context;
    this.#objects = context.queue((key) => collect(context, this.#index, key));
    this.#references = context.queue(async (key) => this.#check(key));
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

  #onDependentChange(key: string, { namespace, before, after }: Change): void {
    const had = before?.metadata.ownerReferences ?? [];
    const has = after?.metadata.ownerReferences ?? [];
    if (equalJson(had, has)) return;
    this.#index.setReferences(key, had, has);
    for (const { uid = "" } of had) {
      const owner = this.#index.finalizing(uid);
      if (owner) this.#objects.add(owner.key);
    }
    for (const { apiVersion, kind, name, uid = "" } of has) {
      if (this.#index.finalizing(uid)) this.#objects.add(key);
      else this.#references.add(JSON.stringify([namespace, { apiVersion, kind, name, uid }]));
    }
  }

  #onOwnerChange(key: string, { resource, before, after }: Change): void {
    const uid = (after ?? before)?.metadata.uid ?? "";
    const propagation = after && propagationOf(after.metadata);
    const begins = propagation !== undefined && propagation !== this.#index.finalizing(uid)?.propagation;
    this.#index.setFinalizing(uid, key, propagation);
    if (propagation) this.#objects.add(key);
    if (!after) this.#index.setRemoved(uid, this.#context.catalog.stored(resource) ?? this.#customKinds.get(resource));
    if (!after || begins) this.#enqueueDependents(uid);
  }

  #check(key: string): void {
    const [namespace, reference]: [string, OwnerReference] = JSON.parse(key);
    const state = lookUpOwner(this.#context, this.#index, namespace, reference);
    if (state === "gone") this.#enqueueDependents(reference.uid ?? "");
  }

  #enqueueDependents(uid: string): void {
    for (const key of this.#index.dependentsOf(uid)) this.#objects.add(key);
  }
}
