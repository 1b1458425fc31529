// Where each manifest is sent.
import type { ObjectName } from "../../authz/evidence.ts";
import { isJsonObject } from "../../base/json.ts";
import { UsageError } from "../../base/usage-error.ts";
import type { ResourceType } from "../../model/kinds.ts";
import { type KubeObject, parseApiVersion } from "../../model/objects.ts";
import type { CustomResourceDefinition } from "../../model/types/crd.ts";
import type { FileLocation } from "../../sources/inventory/inventory.ts";

export interface PlacedObject extends FileLocation {
  readonly object: KubeObject;
  /** The real install gives it another name, so no role may name it. */
  readonly hasChangingName?: boolean;
}

type KnownKind = Pick<ResourceType, "group" | "kind" | "plural" | "namespaced">;

/** A manifest, with the API resource that it is sent to. */
export interface Destination extends PlacedObject, ObjectName {
  readonly group: string;
  readonly resource: string;
  /** Nothing defines the kind, so its resource and scope are guesses. */
  readonly guessed: boolean;
}

export function resolveDestinations(
  manifests: readonly PlacedObject[],
  served: readonly ResourceType[],
  defaultNamespace: string,
): Destination[] {
  const kinds = [...manifests.flatMap(({ object }) => kindsDefinedByCrd(object)), ...served];
  const known = new Map(kinds.map((each) => [`${each.group}/${each.kind}`, each]));
  return manifests.map(({ object, file, line, hasChangingName }) => {
    const { apiVersion = "", kind = "", metadata } = object;
    const [name, written] = [metadata.name ?? "", metadata.namespace ?? ""];
    if (typeof name !== "string" || typeof written !== "string")
      throw new UsageError(`${file}:${line}: the name and the namespace must be text; put them in quotes`);
    const { group } = parseApiVersion(apiVersion);
    const type = known.get(`${group}/${kind}`);
    const namespaced = type?.namespaced ?? (written !== "" || !kind.startsWith("Cluster"));
    const namespace = namespaced ? written || defaultNamespace : "";
    const resource = type?.plural ?? guessedPlural(kind);
    return { object, file, line, hasChangingName, kind, namespace, name, group, resource, guessed: !type };
  });
}

export function isCrd({ kind, apiVersion = "" }: KubeObject): boolean {
  return kind === "CustomResourceDefinition" && apiVersion.startsWith("apiextensions.k8s.io/");
}

export function isNamespace({ group, kind }: Destination): boolean {
  return group === "" && kind === "Namespace";
}

/** The same for every version of one object. */
export function keyOf({ group, resource, namespace, name }: Destination): string {
  return JSON.stringify([group, resource, namespace, name]);
}

/** The CRD among `crds` that defines the object's kind. */
export function findDefinition({ group, kind }: Destination, crds: readonly Destination[]): Destination | undefined {
  return crds.find(({ object }) =>
    kindsDefinedByCrd(object).some((each) => each.group === group && each.kind === kind),
  );
}

function kindsDefinedByCrd(object: KubeObject): KnownKind[] {
  if (!isCrd(object)) return [];
  const { spec } = object as Partial<CustomResourceDefinition>;
  if (!spec || !isJsonObject(spec.names)) return [];
  const { group, scope, names } = spec;
  if ([group, names.kind, names.plural].some((word) => typeof word !== "string")) return [];
  return [{ group, kind: names.kind, plural: names.plural, namespaced: scope !== "Cluster" }];
}

function guessedPlural(kind: string): string {
  const word = kind.toLowerCase();
  if (/(?:s|x|ch|sh)$/.test(word)) return `${word}es`;
  return /[^aeiou]y$/.test(word) ? `${word.slice(0, -1)}ies` : `${word}s`;
}
