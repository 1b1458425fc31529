// Converts custom resources to and from their storage version. Only `apiVersion` and pruning differ between versions.
// Upstream: k8s.io/apiextensions-apiserver/pkg/apiserver/conversion/nop_converter.go.

import { cloneJson } from "../base/json.ts";
import type { ResourceType } from "../model/kinds.ts";
import { apiVersionOf, type KubeObject } from "../model/objects.ts";
import { forbidden, noSuchPath } from "../model/status.ts";
import type { CustomResourceDefinition, DefinitionVersion, OpenApiSchema } from "../model/types/crd.ts";
import type { Storage } from "../registry/strategy.ts";
import { prunedResource } from "../wire/prune.ts";
import { applyDefaults } from "./schema/defaults.ts";

export interface CustomVersion {
  readonly version: DefinitionVersion;
  readonly type: ResourceType;
  readonly openApi: OpenApiSchema;
}

export function customStorage(
  servedVersion: CustomVersion,
  allVersions: readonly CustomVersion[],
  liveCrd: () => CustomResourceDefinition | undefined,
): Storage {
  const storageVersion = allVersions.find(({ version }) => version.storage) ?? servedVersion;
  const toStored = (object: KubeObject): KubeObject =>
    servedVersion === storageVersion ? object : convertToVersion(object, storageVersion);
  const read = (stored: KubeObject): KubeObject => {
    const written = allVersions.find(({ type }) => apiVersionOf(type) === stored.apiVersion) ?? servedVersion;
    const object = convertToVersion(stored, written);
    // The result is ignored: an object whose defaults exceed the limit must stay readable, or it could not be deleted.
    applyDefaults(object, written.openApi);
    return written === servedVersion ? object : convertToVersion(object, servedVersion);
  };
  return {
    resource: servedVersion.type.id,
    read,
    readBack: (object) => read(toStored(object)),
    write(object: KubeObject): KubeObject {
      // This is the last step before the commit, and the CRD may have been deleted during admission.
      requireLiveCrd(servedVersion.type, liveCrd(), !object.metadata.resourceVersion);
      return toStored(object);
    },
  };
}

export function requireLiveCrd(
  { id }: ResourceType,
  crd: CustomResourceDefinition | undefined,
  isCreate: boolean,
): void {
  if (!crd) throw noSuchPath();
  if (isCreate && crd.metadata.deletionTimestamp) {
    throw forbidden(id, "", "create not allowed while custom resource definition is terminating");
  }
}

/** Metadata is taken as it is: it was decoded when it was written, and a later schema must not make a read fail. */
function convertToVersion(object: KubeObject, { type, openApi }: CustomVersion): KubeObject {
  const walk = { path: [], unknownFields: [], typed: cloneJson };
  const pruned = prunedResource({ ...object }, openApi, walk) as unknown as KubeObject;
  pruned.apiVersion = apiVersionOf(type);
  pruned.kind = type.kind;
  return pruned;
}
