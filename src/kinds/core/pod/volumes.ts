// Validates the parts of a pod's volumes that decide what a node may read and where a credential is written.
// Upstream: k8s.io/kubernetes/pkg/apis/core/validation/validation.go.
import { type Causes, invalidValue, required } from "../../../model/causes.ts";
import { dnsLabel, type NameRule } from "../../../model/names.ts";
import type { Volume, VolumeProjection } from "../../../model/types/pod.ts";
import {
  givenFields,
  validateExactlyOne,
  validateRequiredName,
  validateTokenLifetime,
  validateUniqueName,
} from "../../checks.ts";

type Items = readonly { readonly path?: string }[] | undefined;

export const descendingPath: NameRule = (path) => {
  if (path.startsWith("/")) return "must be a relative path";
  return path.includes("..") && path.split("/").includes("..") ? "must not contain '..'" : undefined;
};

/** The kubelet keeps its own files in a volume under names that start with two dots. */
const filePath: NameRule = (path) =>
  descendingPath(path) ?? (path.startsWith("..") ? "must not start with '..'" : undefined);

/** Adds each volume's name to `names`. */
export function* validateVolumes(volumes: readonly Volume[], names: Set<string>, field: string): Causes {
  for (const [index, volume] of volumes.entries()) {
    const at = `${field}[${index}]`;
    yield* validateUniqueName(`${at}.name`, volume.name, names, dnsLabel);
    const sources = givenFields(volume).filter((key) => key !== "name");
    yield* validateExactlyOne(at, sources, "source");
    yield* validateReferences(volume, at);
    for (const source of ["secret", "configMap", "downwardAPI"] as const) {
      if (volume[source]) yield* validateItems(volume[source].items, `${at}.${source}`);
    }
    if (volume.projected) yield* validateProjected(volume.projected.sources ?? [], `${at}.projected.sources`);
  }
}

function* validateReferences(volume: Volume, at: string): Causes {
  const { secret, configMap, persistentVolumeClaim: pvc, azureFile, csi, ephemeral } = volume;
  if (secret) yield* validateRequiredName(`${at}.secret.secretName`, secret.secretName);
  if (configMap) yield* validateRequiredName(`${at}.configMap.name`, configMap.name);
  if (pvc) yield* validateRequiredName(`${at}.persistentVolumeClaim.claimName`, pvc.claimName);
  if (azureFile) yield* validateRequiredName(`${at}.azureFile.secretName`, azureFile.secretName);
  if (csi) yield* validateRequiredName(`${at}.csi.driver`, csi.driver);
  if (csi?.nodePublishSecretRef)
    yield* validateRequiredName(`${at}.csi.nodePublishSecretRef.name`, csi.nodePublishSecretRef.name);
  if (ephemeral && !ephemeral.volumeClaimTemplate) yield required(`${at}.ephemeral.volumeClaimTemplate`);
}

/** If `usedPaths` is given, each path must be new to it, and is added. */
function* validateItems(items: Items, at: string, usedPaths?: Set<string>): Causes {
  for (const [index, item] of (items ?? []).entries()) {
    const field = `${at}.items[${index}]`;
    const { path = "" } = item;
    if ("key" in item && !item.key) yield required(`${field}.key`);
    yield* validateRequiredName(`${field}.path`, path, filePath);
    if (usedPaths?.has(path)) yield invalidValue(`${field}.path`, path, "another item of this volume has that path");
    usedPaths?.add(path);
  }
}

function* validateProjected(sources: readonly VolumeProjection[], field: string): Causes {
  const paths = new Set<string>();
  for (const [index, source] of sources.entries()) {
    const at = `${field}[${index}]`;
    const given = givenFields(source);
    if (given.length > 1) yield* validateExactlyOne(at, given, "source");
    for (const kind of ["secret", "configMap", "downwardAPI"] as const) {
      if (!source[kind]) continue;
      if (kind !== "downwardAPI") yield* validateRequiredName(`${at}.${kind}.name`, source[kind].name);
      yield* validateItems(source[kind].items, `${at}.${kind}`, paths);
    }
    const token = source.serviceAccountToken;
    if (!token) continue;
    yield* validateTokenLifetime(`${at}.serviceAccountToken.expirationSeconds`, token.expirationSeconds);
    yield* validateRequiredName(`${at}.serviceAccountToken.path`, token.path, filePath);
  }
}
