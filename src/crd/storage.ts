// All versions of a custom resource share one stored object. Between versions only `apiVersion` and pruning differ.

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
  own: CustomVersion,
  all: readonly CustomVersion[],
  live: () => CustomResourceDefinition | undefined,
): Storage {
  const storageVersion = all.find(({ version }) => version.storage) ?? own;
  const toStored = (object: KubeObject): KubeObject =>
    own === storageVersion ? object : asVersion(object, storageVersion);
  const read = (stored: KubeObject): KubeObject => {
    const written = all.find(({ type }) => apiVersionOf(type) === stored.apiVersion) ?? own;
    const object = asVersion(stored, written);
    // An object whose defaults have outgrown their bound must stay readable, or it could not be deleted.
    applyDefaults(object, written.openApi);
    return written === own ? object : asVersion(object, own);
  };
  return {
    resource: own.type.id,
    read,
    readBack: (object) => read(toStored(object)),
    write(object: KubeObject): KubeObject {
      // This is the last step before the commit, and the definition may have gone during admission.
      requireDefinition(own.type, live(), !object.metadata.resourceVersion);
      return toStored(object);
    },
  };
}

export function requireDefinition(
  { id }: ResourceType,
  definition: CustomResourceDefinition | undefined,
  creates: boolean,
): void {
  if (!definition) throw noSuchPath();
  if (creates && definition.metadata.deletionTimestamp) {
    throw forbidden(id, "", "create not allowed while custom resource definition is terminating");
  }
}

/** Metadata is taken as it is: it was decoded when it was written, and a later schema must not make a read fail. */
function asVersion(object: KubeObject, { type, openApi }: CustomVersion): KubeObject {
  const walk = { path: [], unknownFields: [], typed: cloneJson };
  const pruned = prunedResource({ ...object }, openApi, walk) as unknown as KubeObject;
  pruned.apiVersion = apiVersionOf(type);
  pruned.kind = type.kind;
  return pruned;
}
