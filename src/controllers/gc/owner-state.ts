import { type OwnerReference, parseApiVersion } from "../../model/objects.ts";
import type { Catalog, ServedKind } from "../../registry/catalog.ts";
import { FOREGROUND } from "../../registry/metadata.ts";
import type { ControllerContext } from "../controllers.ts";
import { type OwnerIndex, propagationOf } from "./owner-index.ts";

/** `waiting` is being deleted in the foreground. `unknown` cannot be looked up, which never means that it is gone. */
export type OwnerState = "alive" | "waiting" | "gone" | "unknown";

/** An owner is sought in its dependent's namespace or at cluster scope, by kind and name, and must have the uid. */
export function ownerState(
  { store, catalog }: ControllerContext,
  index: OwnerIndex,
  namespace: string,
  reference: OwnerReference,
): OwnerState {
  const { name = "", uid = "" } = reference;
  const kind = kindOf(catalog, reference, index.removedAs(uid));
  if (!kind) index.setUnresolved(uid);
  if (!kind || (kind.type.namespaced && namespace === "")) return "unknown";
  const owner = store.get(kind.storage.resource, kind.type.namespaced ? namespace : "", name)?.metadata;
  if (owner?.uid !== uid) return "gone";
  return propagationOf(owner) === FOREGROUND ? "waiting" : "alive";
}

function kindOf(
  catalog: Catalog,
  { apiVersion = "", kind = "" }: OwnerReference,
  removedAs: ServedKind | undefined,
): ServedKind | undefined {
  const { group, version } = parseApiVersion(apiVersion);
  const known = catalog.findKind(group, kind);
  if (!known) return removedAs?.type.group === group && removedAs.type.kind === kind ? removedAs : undefined;
  return catalog.find(group, version, known.type.plural);
}
