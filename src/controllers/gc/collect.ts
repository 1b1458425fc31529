// What the garbage collector does to one object. Each write is conditional on the resourceVersion that was read.
// Upstream: k8s.io/kubernetes/pkg/controller/garbagecollector/garbagecollector.go.
import { type KubeObject, type ObjectMeta, type OwnerReference, parseApiVersion } from "../../model/objects.ts";
import type { Catalog, ServedKind } from "../../registry/catalog.ts";
import { FOREGROUND, ORPHAN } from "../../registry/metadata.ts";
import type { DeleteOptions } from "../../registry/options.ts";
import { parseKey } from "../../store/encoding.ts";
import type { ControllerContext } from "../controllers.ts";
import { type OwnerIndex, propagationOf } from "./owner-index.ts";

type Step = { readonly change: Partial<ObjectMeta> } | { readonly remove: DeleteOptions["propagationPolicy"] };

export async function collect(context: ControllerContext, index: OwnerIndex, key: string): Promise<void> {
  const { catalog, client } = context;
  const stored = objectAt(context, key);
  const step = stored && nextStep(context, index, stored.metadata);
  if (!stored || !step) return;
  const { resource } = parseKey(key);
  if ("remove" in step) {
    const preconditions = { resourceVersion: stored.metadata.resourceVersion };
    await client.delete(resource, stored, { propagationPolicy: step.remove, preconditions });
  } else {
    const object = catalog.preferred(resource).storage.read(stored);
    await client.update(resource, { ...object, metadata: { ...object.metadata, ...step.change } });
  }
}

function nextStep(context: ControllerContext, index: OwnerIndex, metadata: ObjectMeta): Step | undefined {
  const { namespace = "", uid = "", ownerReferences: references = [] } = metadata;
  const orphans = (reference: OwnerReference): boolean => index.finalizing(reference.uid ?? "")?.propagation === ORPHAN;
  const states = references.map((reference) => lookUpOwner(context, index, namespace, reference));
  const kept = references.filter((each, at) => !orphans(each) && states[at] !== "gone" && states[at] !== "waiting");
  // Dead owners go in the same write, or an orphan would be collected for them a moment later.
  if (references.some(orphans)) return { change: { ownerReferences: kept } };
  if (metadata.deletionTimestamp) return finalizingStep(context, index, metadata);
  if (kept.length === references.length || states.includes("unknown")) return undefined;
  if (kept.length > 0) return { change: { ownerReferences: kept } };
  if (states.includes("waiting") && index.hasDependents(uid)) return { remove: "Foreground" };
  if (metadata.finalizers?.includes(ORPHAN)) return { remove: "Orphan" };
  return { remove: metadata.finalizers?.includes(FOREGROUND) ? "Foreground" : "Background" };
}

function finalizingStep(context: ControllerContext, index: OwnerIndex, metadata: ObjectMeta): Step | undefined {
  const { uid = "", finalizers = [], ownerReferences: references = [] } = metadata;
  const propagation = propagationOf(metadata);
  if (!propagation) return undefined;
  const held = propagation === ORPHAN ? index.hasDependents(uid) : index.isBlocked(uid);
  if (!held) return { change: { finalizers: finalizers.filter((name) => name !== propagation) } };
  const circular = new Set(references.filter((reference) => leadsTo(context, index, reference, uid)));
  if (circular.size === 0) return undefined;
  const unblocked = references.map((each) => (circular.has(each) ? { ...each, blockOwnerDeletion: false } : each));
  return { change: { ownerReferences: unblocked } };
}

/** Whether a chain of owners, each waiting in the foreground for the one before, runs from this reference to the uid. */
function leadsTo(context: ControllerContext, index: OwnerIndex, first: OwnerReference, uid: string): boolean {
  const reached = new Set(first.blockOwnerDeletion ? [first.uid ?? ""] : []);
  for (const each of reached) {
    const owner = index.finalizing(each);
    if (owner?.propagation !== FOREGROUND) continue;
    if (each === uid) return true;
    for (const next of objectAt(context, owner.key)?.metadata.ownerReferences ?? []) {
      if (next.blockOwnerDeletion) reached.add(next.uid ?? "");
    }
  }
  return false;
}

function objectAt({ store }: ControllerContext, key: string): KubeObject | undefined {
  const { resource, namespace, name } = parseKey(key);
  return store.get(resource, namespace, name);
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
  const owner = store.get(kind.storage.resource, kind.type.namespaced ? namespace : "", name)?.metadata;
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
