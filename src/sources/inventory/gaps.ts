// Finds the blind spots that show in the objects themselves, whichever way they were read.
import { isJsonObject, type JsonObject } from "../../base/json.ts";
import { KNOWN_KUBE_VERSIONS, type KubeVersion, versionStatus } from "../../model/kube-version.ts";
import type { KubeObject, ResourceId } from "../../model/objects.ts";
import {
  CLUSTER_ROLE_BINDINGS,
  CLUSTER_ROLES,
  ROLE_BINDINGS,
  ROLES,
  type RoleBinding,
} from "../../model/types/rbac.ts";
import type { Manifest } from "../manifests/objects.ts";
import { blindSpot, blindSpotAt, describeObject } from "./blind-spots.ts";
import type { BlindSpot, ClusterState, InventoryItem } from "./inventory.ts";

/** As Flux, envsubst, kustomize's `vars` and Go templates write one. */
const VARIABLE =
  /\$\{\{?[A-Za-z_][^{}"]{0,80}\}\}?|\$\([A-Za-z_][\w.-]{0,80}\)|\$[A-Z_][A-Z0-9_]{1,80}|\{\{[^{}"]{1,80}\}\}/;
const SOPS_VALUE = /ENC\[\w+,data:/;

/** Whether a Secret's data gets its real value only on the way to the cluster. No question needs that value. */
export function hasDeferredData(secret: KubeObject): boolean {
  const { data, stringData } = secret as unknown as JsonObject;
  const values = (map: unknown): string[] => (isJsonObject(map) ? Object.values(map).map(String) : [String(map)]);
  return (
    [...values(data), ...values(stringData)].some((text) => SOPS_VALUE.test(text)) ||
    values(data).some((text) => VARIABLE.test(text))
  );
}

/** `kept` is the part of the object that bears on access. A placeholder elsewhere, as in an image, does not matter. */
export function findPlaceholder(manifest: Manifest, kept: KubeObject): BlindSpot | undefined {
  const text = JSON.stringify(kept);
  if (SOPS_VALUE.test(text)) {
    const message = "an object is encrypted with SOPS in fields that bear on access";
    const fix = "decrypt it first, or encrypt only data and stringData";
    return blindSpot({ type: "unreadable", file: manifest.file, line: manifest.line, message, fix }, kept);
  }
  const variable = VARIABLE.exec(text)?.[0];
  if (!variable) return undefined;
  // A default value may be a secret.
  const shown = variable.replace(/^(\$\{\w+)\W.*\}$/, "$1}");
  const message = `${describeObject(manifest.object)} has the unfilled variable ${shown}`;
  return blindSpotAt(manifest, { type: "unfilled-variable", message, fix: "fill it in before asking" }, kept);
}

/** A binding in a live cluster whose role is absent grants nothing. One in a file may get its role from anywhere. */
export function findMissingRoles(items: readonly InventoryItem[], unread: readonly ResourceId[]): BlindSpot[] {
  const roles = new Set<string>();
  for (const { resource, object } of items)
    if (resource === ROLES || resource === CLUSTER_ROLES) roles.add(describeObject(object));
  return items.flatMap(({ resource, object, origin }) => {
    if (resource !== ROLE_BINDINGS && resource !== CLUSTER_ROLE_BINDINGS) return [];
    const { metadata, roleRef, subjects } = object as RoleBinding;
    if (!subjects?.length || !roleRef) return [];
    const isNamespaced = roleRef.kind === "Role";
    if (origin.from !== "file" && !unread.includes(isNamespaced ? ROLES : CLUSTER_ROLES)) return [];
    const namespace = isNamespaced ? metadata.namespace : undefined;
    const role = describeObject({ kind: roleRef.kind, metadata: { namespace, name: roleRef.name } });
    if (roles.has(role)) return [];
    const spot = {
      type: "missing-role",
      ...(origin.from === "file" && { file: origin.file, line: origin.line }),
      object: {
        kind: object.kind ?? "",
        ...(metadata.namespace && { namespace: metadata.namespace }),
        name: metadata.name ?? "",
      },
      message: `${describeObject(object)} binds ${role}, which is in no source`,
      fix: "add the role, or the cluster or a snapshot of it, as a source",
    } as const;
    return blindSpot(spot, [metadata.namespace ?? "", role, subjects]);
  });
}

export function findUnknownVersion(given: KubeVersion | undefined, base: ClusterState | undefined): BlindSpot[] {
  const version = given ?? base?.kubeVersion;
  const isUntold = version === undefined && base?.items.some(({ origin }) => origin.from === "cluster");
  if (!isUntold && (version === undefined || versionStatus(version) !== "unknown")) return [];
  const message = isUntold
    ? "the cluster's version of Kubernetes is not known"
    : `the rules of Kubernetes ${version} are not known, only those of ${KNOWN_KUBE_VERSIONS}`;
  const fix = isUntold
    ? "give it with --kube-version"
    : "check the release's notes, and name the nearest with --kube-version";
  return [blindSpot({ type: "unknown-version", message, fix }, version ?? "")];
}

export function findUnread(unread: readonly ResourceId[]): BlindSpot[] {
  if (unread.length === 0) return [];
  const message = `the cluster's ${unread.join(", ")} were not read`;
  return [blindSpot({ type: "unread", message, fix: "read the cluster as somebody who may list them" }, unread)];
}
