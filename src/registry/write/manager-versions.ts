// A manager's fields are paths in the version that it wrote. Where a webhook converts, the versions may spell a field
// differently, so each manager is compared with the object as its own version shows it.
// Upstream: sigs.k8s.io/structured-merge-diff/v6/merge/update.go.
import { equalJson } from "../../base/json.ts";
import { apiVersionOf, type KubeObject } from "../../model/objects.ts";
import { changedFields } from "../../wire/fields/compare.ts";
import { difference, type FieldSet, LEAF, union } from "../../wire/fields/field-set.ts";
import { layoutOf } from "../../wire/fields/layout.ts";
import type { Manager } from "../../wire/fields/managers.ts";
import { pruneUnowned } from "../../wire/fields/merge.ts";
import type { ServedKind } from "../catalog.ts";

/** Holds the server's own fields, so it stays when its last label goes. */
export const METADATA: FieldSet = { "f:metadata": LEAF };

/** The managers by the version in which they are compared. `kind` takes those whose paths need no conversion. */
export function managersByVersion(kind: ServedKind, managers: readonly Manager[]): Map<ServedKind, Manager[]> {
  const groups = new Map<ServedKind, Manager[]>();
  for (const manager of managers) {
    const version = versionOf(kind, manager);
    if (!groups.get(version)?.push(manager)) groups.set(version, [manager]);
  }
  return groups;
}

function versionOf(kind: ServedKind, { apiVersion }: Manager): ServedKind {
  if (!kind.storage.converter) return kind;
  return kind.custom?.versions.find(({ type }) => apiVersionOf(type) === apiVersion) ?? kind;
}

/** An object of any version of a custom kind, as this one shows it. It gets no defaults. */
export function inVersion({ storage, type }: ServedKind, object: KubeObject): KubeObject {
  return storage.converter && storage.convert && object.apiVersion !== apiVersionOf(type)
    ? storage.convert(object)
    : object;
}

/** Removes from an object of `kind` the fields that `earlier` had, unless one of `owners` has them in any version. */
export function pruneGivenUp(
  kind: ServedKind,
  object: KubeObject,
  earlier: Manager | undefined,
  owners: readonly Manager[],
): KubeObject {
  if (!earlier) return object;
  const home = versionOf(kind, earlier);
  const groups = managersByVersion(kind, owners);
  const ownedIn = (version: ServedKind): FieldSet | undefined =>
    union([METADATA, ...(groups.get(version) ?? []).map(({ fields }) => fields)]);
  const whole = inVersion(home, object);
  let pruned = prune(home, whole, earlier.fields, ownedIn(home));
  const others = [...groups.keys()].filter((version) => version !== home);
  if (others.length === 0) return pruned;
  for (const version of others) {
    if (equalJson(pruned, whole)) return object;
    const [before, left] = [inVersion(version, object), fieldsOf(version, inVersion(version, pruned))];
    pruned = prune(version, before, difference(fieldsOf(version, before), left), union([left, ownedIn(version)]));
  }
  // What a conversion lost on the way is not the applier's to remove.
  const result = prune(home, whole, earlier.fields, fieldsOf(home, inVersion(home, pruned)));
  return equalJson(result, whole) ? object : inVersion(kind, result);
}

function prune(kind: ServedKind, object: KubeObject, lost?: FieldSet, kept?: FieldSet): KubeObject {
  return pruneUnowned(object, lost, kept, layoutOf(kind.schema, kind.strategy.isCustom ?? false)) as KubeObject;
}

function fieldsOf({ schema }: ServedKind, object: KubeObject): FieldSet | undefined {
  return changedFields(undefined, object, layoutOf(schema, true));
}
