// What the garbage collector does to one object. Each write is conditional on the resourceVersion that was read.
// Upstream: k8s.io/kubernetes/pkg/controller/garbagecollector/garbagecollector.go.
import { nextSlice, sliceIsOver } from "../../base/time-slices.ts";
import { type ObjectMeta, type OwnerReference, parseApiVersion } from "../../model/objects.ts";
import type { Catalog, ServedKind } from "../../registry/catalog.ts";
import { FOREGROUND, ORPHAN } from "../../registry/metadata.ts";
import type { DeleteOptions } from "../../registry/options.ts";
import type { SmallMetadata } from "../../store/cluster.ts";
import { parseKey } from "../../store/encoding.ts";
import type { ControllerContext } from "../controllers.ts";
import { type OwnerIndex, propagationOf } from "./owner-index.ts";

type Step = { readonly change: Partial<ObjectMeta> } | { readonly remove: DeleteOptions["propagationPolicy"] };

interface Collection {
  readonly context: ControllerContext;
  readonly index: OwnerIndex;
  readonly cause: string;
}

/** HTTP/2 carries no header of over 64 KiB, and a URL needs room for more than the name. */
const MAX_ADDRESSABLE_NAME = 60 * 1024;

/**
 * Owners are looked up in slices of time. What was found stays good: a uid that is gone never comes back, and any
 * other change of an owner queues its dependents again.
 */
export async function collect(collection: Collection, key: string): Promise<void> {
  const metadata = metadataAt(collection.context, key);
  const step = metadata && (await nextStep(collection, metadata));
  if (!metadata || !step) return;
  const { resource } = parseKey(key);
  const client = collection.context.client.onBehalfOf(collection.cause);
  if ("change" in step) return client.patchMetadata(resource, metadata, step.change);
  const preconditions = { resourceVersion: metadata.resourceVersion };
  await client.delete(resource, { metadata }, { propagationPolicy: step.remove, preconditions });
}

/** Whether a deleted object waits for finalizers that nobody can remove, because its name fits in no URL. */
export function hasUnremovableFinalizers({ name = "", deletionTimestamp, finalizers }: SmallMetadata): boolean {
  return (
    Boolean(deletionTimestamp && finalizers?.some((each) => each !== ORPHAN && each !== FOREGROUND)) &&
    encodeURIComponent(name).length > MAX_ADDRESSABLE_NAME
  );
}

async function nextStep(collection: Collection, metadata: SmallMetadata): Promise<Step | undefined> {
  const { context, index, cause } = collection;
  const { namespace = "", uid = "", ownerReferences: references = [] } = metadata;
  if (hasUnremovableFinalizers(metadata))
    return { change: { finalizers: metadata.finalizers?.filter((each) => each === propagationOf(metadata)) } };
  const states: OwnerState[] = [];
  for (const reference of references) {
    if (states.length > 0 && sliceIsOver()) await nextSlice(cause);
    states.push(lookUpOwner(context, index, namespace, reference));
  }
  const orphans = (reference: OwnerReference): boolean => index.finalizing(reference.uid ?? "")?.propagation === ORPHAN;
  const kept = references.filter((each, at) => !orphans(each) && states[at] !== "gone" && states[at] !== "waiting");
  // Dead owners go in the same write, or an orphan would be collected for them a moment later.
  if (references.some(orphans)) return { change: { ownerReferences: kept } };
  if (metadata.deletionTimestamp) return finalizingStep(collection, metadata);
  if (kept.length === references.length || states.includes("unknown")) return undefined;
  if (kept.length > 0) return { change: { ownerReferences: kept } };
  if (states.includes("waiting") && index.hasDependents(uid)) return { remove: "Foreground" };
  if (metadata.finalizers?.includes(ORPHAN)) return { remove: "Orphan" };
  return { remove: metadata.finalizers?.includes(FOREGROUND) ? "Foreground" : "Background" };
}

async function finalizingStep(collection: Collection, metadata: SmallMetadata): Promise<Step | undefined> {
  const { index } = collection;
  const { uid = "", finalizers = [], ownerReferences: references = [] } = metadata;
  const propagation = propagationOf(metadata);
  if (!propagation) return undefined;
  const held = propagation === ORPHAN ? index.hasDependents(uid) : index.isBlocked(uid);
  if (!held) return { change: { finalizers: finalizers.filter((name) => name !== propagation) } };
  const cycle = await cycleThrough(collection, uid);
  const isCircular = (each: OwnerReference): boolean => Boolean(each.blockOwnerDeletion) && cycle.has(each.uid ?? "");
  if (!references.some(isCircular)) return undefined;
  const unblocked = references.map((each) => (isCircular(each) ? { ...each, blockOwnerDeletion: false } : each));
  return { change: { ownerReferences: unblocked } };
}

/** The uid and those of its owners, near and far, that it waits for in the foreground while they wait for it. */
async function cycleThrough({ context, index, cause }: Collection, uid: string): Promise<Set<string>> {
  const blockersOf = new Map<string, string[]>([[uid, []]]);
  if (index.finalizing(uid)?.propagation !== FOREGROUND) return new Set();
  for (const each of blockersOf.keys()) {
    if (sliceIsOver()) await nextSlice(cause);
    const key = index.finalizing(each)?.key;
    const references = key === undefined ? [] : (metadataAt(context, key)?.ownerReferences ?? []);
    for (const { uid: owner = "", blockOwnerDeletion } of references) {
      if (!blockOwnerDeletion || index.finalizing(owner)?.propagation !== FOREGROUND) continue;
      const blockers = blockersOf.get(owner) ?? [];
      blockers.push(each);
      blockersOf.set(owner, blockers);
    }
  }
  const cycle = new Set([uid]);
  for (const each of cycle) {
    if (sliceIsOver()) await nextSlice(cause);
    for (const blocker of blockersOf.get(each) ?? []) cycle.add(blocker);
  }
  return cycle;
}

function metadataAt({ store }: ControllerContext, key: string): SmallMetadata | undefined {
  const { resource, namespace, name } = parseKey(key);
  return store.getMetadata(resource, namespace, name);
}

/** `waiting` is being deleted in the foreground. `unknown` cannot be looked up, which never means that it is gone. */
type OwnerState = "alive" | "waiting" | "gone" | "unknown";

/** An owner is sought in its dependent's namespace or at cluster scope, by kind and name, and must have the uid. */
export function lookUpOwner(
  { store, catalog }: ControllerContext,
  index: OwnerIndex,
  namespace: string,
  reference: OwnerReference,
): OwnerState {
  const { name = "", uid = "" } = reference;
  const kind = resolveOwnerKind(catalog, reference, index.removedAs(uid));
  if (!kind) index.setUnresolved(uid);
  if (!kind || (kind.type.namespaced && namespace === "")) return "unknown";
  const owner = store.getMetadata(kind.storage.resource, kind.type.namespaced ? namespace : "", name);
  if (owner?.uid !== uid) return "gone";
  return propagationOf(owner) === FOREGROUND ? "waiting" : "alive";
}

function resolveOwnerKind(
  catalog: Catalog,
  { apiVersion = "", kind = "" }: OwnerReference,
  removedAs: ServedKind | undefined,
): ServedKind | undefined {
  const { group, version } = parseApiVersion(apiVersion);
  const known = catalog.findKind(group, kind);
  if (!known) return removedAs?.type.group === group && removedAs.type.kind === kind ? removedAs : undefined;
  return catalog.find(group, version, known.type.plural);
}
