// Where each manifest is sent, and the requests that an installer makes for it.
import type { ObjectName } from "../../authz/evidence.ts";
import { isJsonObject } from "../../base/json.ts";
import { UsageError } from "../../base/usage-error.ts";
import { type Attributes, resourceAttributesFor } from "../../model/attributes.ts";
import type { ResourceType } from "../../model/kinds.ts";
import { type KubeObject, parseApiVersion } from "../../model/objects.ts";
import type { CustomResourceDefinition } from "../../model/types/crd.ts";
import type { FileLocation } from "../../sources/inventory/inventory.ts";

export type InstallMethod = "apply" | "server-side" | "helm";

export interface PlacedObject extends FileLocation {
  /** A role or a binding must be as the server would decode it. */
  readonly object: KubeObject;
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
  return manifests.map(({ object, file, line }) => {
    const { apiVersion = "", kind = "", metadata } = object;
    const [name, written] = [metadata.name ?? "", metadata.namespace ?? ""];
    if (typeof name !== "string" || typeof written !== "string")
      throw new UsageError(`${file}:${line}: the name and the namespace must be text; put them in quotes`);
    const { group } = parseApiVersion(apiVersion);
    const type = known.get(`${group}/${kind}`);
    const namespaced = type?.namespaced ?? (written !== "" || !kind.startsWith("Cluster"));
    const namespace = namespaced ? written || defaultNamespace : "";
    const resource = type?.plural ?? guessedPlural(kind);
    return { object, file, line, kind, namespace, name, group, resource, guessed: !type };
  });
}

function kindsDefinedByCrd(object: KubeObject): KnownKind[] {
  if (object.kind !== "CustomResourceDefinition" || !object.apiVersion?.startsWith("apiextensions.k8s.io/")) return [];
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

/** The requests of a first install and of a repeated one. Only server-side apply creates under the object's name. */
export function requestsFor(destination: Destination, method: InstallMethod, exists: boolean): Attributes[] {
  const { group, resource, namespace, name, file, line } = destination;
  const request = (verb: string, named = name): Attributes =>
    resourceAttributesFor(verb, resource, { group, namespace, name: named });
  if (!name && method === "helm" && destination.object.metadata.generateName) return [request("create")];
  if (!name) throw new UsageError(`${file}:${line}: this object cannot be applied without metadata.name; give it one`);
  const isHook = method === "helm" && hookEvents(destination.object).length > 0;
  return [
    ...(exists && !isHook ? [] : [request("create", method === "server-side" ? name : "")]),
    ...(method === "server-side" ? [] : [request("get")]),
    request("patch"),
    // Helm deletes a hook before it creates it, and then waits for it. Helm 4 watches the whole resource to do that.
    ...(isHook ? [request("delete"), request("list", ""), request("watch", "")] : []),
  ];
}

/** False for a hook that only a test, a rollback or an uninstall runs. */
export function isInstalledByHelm(object: KubeObject): boolean {
  const events = hookEvents(object);
  return events.length === 0 || events.some((event) => /-(?:install|upgrade)$/.test(event));
}

function hookEvents({ metadata }: KubeObject): string[] {
  const events = metadata.annotations?.["helm.sh/hook"];
  return typeof events === "string" ? events.split(",").map((event) => event.trim()) : [];
}

/** Helm keeps each revision of a release in a Secret. */
export function releaseRequests(namespace: string): Attributes[] {
  return ["create", "get", "list", "update"].map((verb) => resourceAttributesFor(verb, "secrets", { namespace }));
}
