// Decides the accepted names of the CRDs in one group. A CRD keeps a name once it has been accepted.
// Upstream: k8s.io/apiextensions-apiserver/pkg/controller/status/naming_controller.go.
import { isConditionTrue } from "../model/types/core.ts";
import type { CrdNames, CustomResourceDefinition } from "../model/types/crd.ts";

export interface NamingResult {
  readonly accepted: CrdNames;
  /** The last name that was refused. */
  readonly conflict: { readonly reason: string; readonly message: string } | undefined;
  /** Once all its names have been accepted, a CRD stays served even if a later change of names conflicts. */
  readonly established: boolean;
}

/** The CRD that owns each name. Kinds and resource names do not conflict with each other. */
type NameOwners = Map<string, CustomResourceDefinition>;

const NAME_FIELDS = [
  { field: "plural", space: "resource", reason: "PluralConflict" },
  { field: "singular", space: "resource", reason: "SingularConflict" },
  { field: "shortNames", space: "resource", reason: "ShortNamesConflict" },
  { field: "kind", space: "kind", reason: "KindConflict" },
  { field: "listKind", space: "kind", reason: "ListKindConflict" },
] as const;

/** Names in a stored status are assigned first, so a restart changes nothing. Free names go to the CRDs in order. */
export function acceptGroupNames(
  crds: readonly CustomResourceDefinition[],
): Map<CustomResourceDefinition, NamingResult> {
  const owners: NameOwners = new Map();
  for (const crd of crds) reserveNames(owners, crd, crd.status.acceptedNames);
  return new Map(crds.map((crd) => [crd, acceptNames(crd, owners)]));
}

function acceptNames(crd: CustomResourceDefinition, owners: NameOwners): NamingResult {
  const { spec, status } = crd;
  const accepted = { ...status.acceptedNames, categories: spec.names.categories };
  let conflict: NamingResult["conflict"];
  for (const { field, space, reason } of NAME_FIELDS) {
    const owned = new Set(toList(accepted[field]));
    const isTaken = (name: string): boolean => (owners.get(`${space} ${name}`) ?? crd) !== crd;
    const taken = toList(spec.names[field]).find((name) => !owned.has(name) && isTaken(name));
    if (taken) conflict = { reason, message: `${JSON.stringify(taken)} is already in use` };
    else Object.assign(accepted, { [field]: spec.names[field] });
  }
  reserveNames(owners, crd, accepted);
  return { accepted, conflict, established: !conflict || isConditionTrue(status.conditions, "Established") };
}

function reserveNames(owners: NameOwners, crd: CustomResourceDefinition, names: CrdNames): void {
  for (const { field, space } of NAME_FIELDS) {
    for (const name of toList(names[field])) owners.set(`${space} ${name}`, crd);
  }
}

function toList(names: string | string[] | undefined): string[] {
  return names ? [names].flat() : [];
}
