// Who owns the number of replicas, carried from a parent's managed fields to its Scale's and back.
import type { KubeObject, ManagedFieldsEntry } from "../../model/objects.ts";
import { difference, type FieldSet, intersection, LEAF, union } from "../../wire/fields/field-set.ts";
import { idOf, type Manager, readManagers, writeManagers } from "../../wire/fields/managers.ts";

const IN_SCALE = fieldAt(["spec", "replicas"]);
/** An object without entries is not tracked, so the Scale of a tracked one gets this where nobody owns the replicas. */
const NOBODY: Manager = { manager: "", operation: "Update", apiVersion: "autoscaling/v1", fields: fieldAt(["kind"]) };

export function ownersInScale({ metadata }: KubeObject, path: readonly string[]): ManagedFieldsEntry[] | undefined {
  const managers = readManagers(metadata.managedFields);
  const owners = managers?.filter(({ fields }) => intersection(fields, fieldAt(path)));
  return (
    owners &&
    writeManagers([NOBODY, ...owners.map((owner) => ({ ...owner, apiVersion: NOBODY.apiVersion, fields: IN_SCALE }))])
  );
}

export function ownersInParent(
  parent: KubeObject,
  scale: KubeObject,
  path: readonly string[],
): ManagedFieldsEntry[] | undefined {
  const replicas = fieldAt(path);
  const owners = (readManagers(scale.metadata.managedFields) ?? []).filter(({ fields }) =>
    intersection(fields, IN_SCALE),
  );
  const managers = new Map<string, Manager>();
  for (const manager of readManagers(parent.metadata.managedFields) ?? []) {
    managers.set(idOf(manager), { ...manager, fields: difference(manager.fields, replicas) });
  }
  for (const owner of owners) {
    const inParent = { ...owner, apiVersion: parent.apiVersion ?? "" };
    managers.set(idOf(inParent), { ...inParent, fields: union([managers.get(idOf(inParent))?.fields, replicas]) });
  }
  return writeManagers([...managers.values()]);
}

function fieldAt(path: readonly string[]): FieldSet {
  return path.reduceRight<FieldSet>((inner, step) => ({ [`f:${step}`]: inner }), LEAF);
}
