// Converts custom resources to and from their storage version. Without a webhook, only `apiVersion` and pruning
// differ between versions.
// Upstream: k8s.io/apiextensions-apiserver/pkg/apiserver/conversion/nop_converter.go.

import { cloneJson } from "../base/json.ts";
import { isBuiltIn, type ResourceType } from "../model/kinds.ts";
import { dnsSubdomain } from "../model/names.ts";
import { apiVersionOf, type KubeObject } from "../model/objects.ts";
import { forbidden, noSuchPath } from "../model/status.ts";
import { CRDS, type CrdVersion, type CustomResourceDefinition, type OpenApiSchema } from "../model/types/crd.ts";
import type { Converter } from "../registry/converter.ts";
import type { Storage } from "../registry/strategy.ts";
import { removeUnchanged } from "../store/batches.ts";
import { memberJson } from "../store/json-members.ts";
import type { Store } from "../store/store.ts";
import { pruneResource } from "../wire/prune.ts";
import { applyDefaults } from "./schema/defaults.ts";

export interface CustomVersion {
  readonly version: CrdVersion;
  readonly type: ResourceType;
  readonly openApi: OpenApiSchema;
}

export function customStorage(
  servedVersion: CustomVersion,
  allVersions: readonly CustomVersion[],
  liveCrd: () => CustomResourceDefinition | undefined,
  converter: Converter | undefined,
): Storage {
  const storageVersion = allVersions.find(({ version }) => version.storage) ?? servedVersion;
  const convert = (object: KubeObject, to: CustomVersion, isForStorage = false): KubeObject => {
    if (!converter) return pruneToVersion(object, to);
    const converted = converter.convert(object, apiVersionOf(to.type), isForStorage);
    return converted.apiVersion === object.apiVersion ? object : pruneToVersion(converted, to);
  };
  const toStored = (object: KubeObject): KubeObject =>
    servedVersion === storageVersion ? object : convert(object, storageVersion, true);
  // An object of a version that the CRD no longer declares must stay readable, or it could not be deleted.
  const undeclared = converter ? storageVersion : servedVersion;
  function* readInSteps(stored: KubeObject): Generator<void, KubeObject> {
    const written = allVersions.find(({ type }) => apiVersionOf(type) === stored.apiVersion) ?? undeclared;
    const object = pruneToVersion(stored, written);
    yield;
    // The result is ignored: an object whose defaults exceed the limit must stay readable, or it could not be deleted.
    applyDefaults(object, written.openApi);
    if (written === servedVersion) return object;
    yield;
    return convert(object, servedVersion);
  }
  const read = (stored: KubeObject): KubeObject => {
    const steps = readInSteps(stored);
    for (let step = steps.next(); ; step = steps.next()) if (step.done) return step.value;
  };
  return {
    resource: servedVersion.type.id,
    read,
    readInSteps,
    readBack: (object) => read(toStored(object)),
    write: toStored,
    convert: (object) => convert(object, servedVersion),
    converter,
    isOutdated: (json) => memberJson(json, "apiVersion") !== JSON.stringify(apiVersionOf(storageVersion.type)),
    checkWritable: (isCreate) => requireLiveCrd(servedVersion.type, liveCrd(), isCreate),
  };
}

function requireLiveCrd({ id }: ResourceType, crd: CustomResourceDefinition | undefined, isCreate: boolean): void {
  if (!crd) throw noSuchPath();
  if (isCreate && crd.metadata.deletionTimestamp) {
    throw forbidden(id, "", "create not allowed while custom resource definition is terminating");
  }
}

/** Metadata is taken as it is: it was decoded when it was written, and a later schema must not make a read fail. */
function pruneToVersion(object: KubeObject, { type, openApi }: CustomVersion): KubeObject {
  const walk = { path: [], unknownFields: [], typed: cloneJson };
  const pruned = pruneResource({ ...object }, openApi, walk) as unknown as KubeObject;
  pruned.apiVersion = apiVersionOf(type);
  pruned.kind = type.kind;
  return pruned;
}

// Deletes the custom resources that a deleted CRD left behind.

/**
 * Removes the objects that outlived the CRD of this name, as they do when its finalizer is removed by hand. No request
 * can reach them, so admission and their own finalizers are skipped.
 */
export async function deleteOrphanedCustomResources(store: Store, name: string): Promise<void> {
  // The name may come from a request that has not been validated yet.
  const isCustom = !dnsSubdomain(name) && name.split(".").length > 2 && !isBuiltIn(name);
  if (!isCustom || store.has(CRDS, "", name)) return;
  await removeUnchanged(store, store.keysOf(name), `definition/${name}`);
}
