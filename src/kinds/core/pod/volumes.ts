// What makes a pod's volumes valid.
// Upstream: k8s.io/kubernetes/pkg/apis/core/validation/validation.go.
import { equivalent } from "../../../base/json.ts";
import { type Causes, forbiddenField, invalidValue, NO_CAUSES } from "../../../model/causes.ts";
import { dnsLabel, dnsSubdomain, type NameRule } from "../../../model/names.ts";
import type { ObjectMeta } from "../../../model/objects.ts";
import type { Volume, VolumeProjection } from "../../../model/types/pod.ts";
import { annotationCauses, labelCauses } from "../../../registry/metadata.ts";
import { givenFields, validateExactlyOne, validateTokenLifetime } from "../../checks.ts";
import { all, each, exactlyOne, format, needed, type Rule, struct, unchecked, uniqueBy } from "../../rules.ts";
import { volumeFieldRef, volumeResourceFieldRef } from "./environment.ts";
import { descendingPath, filePath, noParentSteps } from "./paths.ts";
import { pvcSpec } from "./pvc-spec.ts";
import { STORAGE_PLUGINS, validateIscsiName } from "./storage-plugins.ts";

const PROJECTIONS: readonly string[] = ["secret", "configMap", "downwardAPI", "serviceAccountToken"];

const mode: Rule<number> = (bits, field) =>
  bits >= 0 && bits <= 0o777
    ? NO_CAUSES
    : [invalidValue(field, bits, "must be between 0 and 0777 in octal, which is 511 in decimal")];

const path = format(filePath);
const keyItems = each(struct("core/v1.KeyToPath", { path, mode }));
const downwardItems = each(
  struct(
    "core/v1.DownwardAPIVolumeFile",
    { path, mode, fieldRef: volumeFieldRef, resourceFieldRef: volumeResourceFieldRef },
    exactlyOne("source", "fieldRef", "resourceFieldRef"),
  ),
);

/** The unchecked sources belong to features that are off, and are dropped. */
const projection = struct<VolumeProjection>(
  "core/v1.VolumeProjection",
  {
    secret: struct("core/v1.SecretProjection", { name: needed(), items: keyItems }),
    configMap: struct("core/v1.ConfigMapProjection", { name: needed(), items: keyItems }),
    downwardAPI: struct("core/v1.DownwardAPIProjection", { items: downwardItems }),
    serviceAccountToken: struct("core/v1.ServiceAccountTokenProjection", {
      path,
      expirationSeconds: (seconds: number, field: string) => validateTokenLifetime(field, seconds),
    }),
    clusterTrustBundle: unchecked,
    podCertificate: unchecked,
  },
  (source, field) => {
    const given = givenFields(source).filter((key) => PROJECTIONS.includes(key));
    return given.length > 1 ? validateExactlyOne(field, given, "source") : NO_CAUSES;
  },
);

/** Every pod has a projected volume, so this makes no generator. It names the first path that is taken twice. */
function validateProjectedPaths(sources: readonly VolumeProjection[], field: string): Causes {
  const paths = new Set<string | undefined>();
  for (let index = 0; index < sources.length; index++) {
    const { secret, configMap, downwardAPI } = sources[index] as VolumeProjection;
    for (const { path } of (secret ?? configMap ?? downwardAPI)?.items ?? []) {
      if (path && paths.has(path))
        return [invalidValue(`${field}[${index}]`, path, "another item of this volume has that path")];
      paths.add(path);
    }
  }
  return NO_CAUSES;
}

function* validateClaimMetadata({ labels, annotations, ...others }: ObjectMeta, field: string): Causes {
  yield* labelCauses(labels, `${field}.labels`);
  yield* annotationCauses(annotations, `${field}.annotations`);
  for (const [key, value] of Object.entries(others))
    if (!equivalent(value, undefined))
      yield forbiddenField(`${field}.${key}`, "only labels and annotations can be set");
}

const csiDriverName: NameRule = (name) =>
  name.length > 63 ? "must have at most 63 characters" : dnsSubdomain(name.toLowerCase());

function validateOneSource(volume: Volume, field: string): Causes {
  const sources = givenFields(volume).filter((key) => key !== "name");
  return sources.length === 1 ? NO_CAUSES : validateExactlyOne(field, sources, "source");
}

const volume = struct<Volume>(
  "core/v1.Volume",
  {
    ...STORAGE_PLUGINS,
    name: format(dnsLabel),
    hostPath: struct("core/v1.HostPathVolumeSource", { path: format(noParentSteps) }),
    emptyDir: struct("core/v1.EmptyDirVolumeSource", {
      sizeLimit: format((size) => (size.startsWith("-") ? "must not be negative" : undefined)),
    }),
    gitRepo: struct("core/v1.GitRepoVolumeSource", { directory: format(descendingPath) }),
    secret: struct("core/v1.SecretVolumeSource", { secretName: needed(), items: keyItems, defaultMode: mode }),
    configMap: struct("core/v1.ConfigMapVolumeSource", { name: needed(), items: keyItems, defaultMode: mode }),
    downwardAPI: struct("core/v1.DownwardAPIVolumeSource", { items: downwardItems, defaultMode: mode }),
    projected: struct("core/v1.ProjectedVolumeSource", {
      sources: all(each(projection), validateProjectedPaths),
      defaultMode: mode,
    }),
    csi: struct("core/v1.CSIVolumeSource", {
      driver: format(csiDriverName),
      nodePublishSecretRef: struct("core/v1.LocalObjectReference", { name: needed(format(dnsSubdomain)) }),
    }),
    ephemeral: struct("core/v1.EphemeralVolumeSource", {
      volumeClaimTemplate: needed(
        struct("core/v1.PersistentVolumeClaimTemplate", { metadata: validateClaimMetadata, spec: pvcSpec }),
      ),
    }),
    image: unchecked,
  },
  validateOneSource,
  validateIscsiName,
);

export const volumes: Rule<readonly Volume[]> = all(each(volume), uniqueBy("name"));
