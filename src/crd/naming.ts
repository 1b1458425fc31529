// Which of the names that the definitions of one group ask for each of them gets. Whoever has a name keeps it.
import { isTrue } from "../model/conditions.ts";
import type { CustomResourceDefinition, DefinitionNames } from "../model/types/crd.ts";

export interface Naming {
  readonly accepted: DefinitionNames;
  /** The last name that was refused. */
  readonly conflict: { readonly reason: string; readonly message: string } | undefined;
  /** Once all its names were accepted, a definition stays served whatever it asks for later. */
  readonly established: boolean;
}

/** Who holds each name. Kinds and the names of resources are two separate spaces. */
type Holders = Map<string, CustomResourceDefinition>;

const CLAIMS = [
  { field: "plural", space: "resource", reason: "PluralConflict" },
  { field: "singular", space: "resource", reason: "SingularConflict" },
  { field: "shortNames", space: "resource", reason: "ShortNamesConflict" },
  { field: "kind", space: "kind", reason: "KindConflict" },
  { field: "listKind", space: "kind", reason: "ListKindConflict" },
] as const;

/** Names in a stored status come first, so a restart changes nothing. Free ones go out in the order given. */
export function nameGroup(definitions: readonly CustomResourceDefinition[]): Map<CustomResourceDefinition, Naming> {
  const holders: Holders = new Map();
  for (const definition of definitions) hold(holders, definition, definition.status.acceptedNames);
  return new Map(definitions.map((definition) => [definition, nameOne(definition, holders)]));
}

function nameOne(definition: CustomResourceDefinition, holders: Holders): Naming {
  const { spec, status } = definition;
  const accepted = { ...status.acceptedNames, categories: spec.names.categories };
  let conflict: Naming["conflict"];
  for (const { field, space, reason } of CLAIMS) {
    const held = new Set(listed(accepted[field]));
    const isTaken = (name: string): boolean => (holders.get(`${space} ${name}`) ?? definition) !== definition;
    const taken = listed(spec.names[field]).find((name) => !held.has(name) && isTaken(name));
    if (taken) conflict = { reason, message: `${JSON.stringify(taken)} is already in use` };
    else Object.assign(accepted, { [field]: spec.names[field] });
  }
  hold(holders, definition, accepted);
  return { accepted, conflict, established: !conflict || isTrue(status.conditions, "Established") };
}

function hold(holders: Holders, definition: CustomResourceDefinition, names: DefinitionNames): void {
  for (const { field, space } of CLAIMS) {
    for (const name of listed(names[field])) holders.set(`${space} ${name}`, definition);
  }
}

function listed(names: string | string[] | undefined): string[] {
  return names ? [names].flat() : [];
}
