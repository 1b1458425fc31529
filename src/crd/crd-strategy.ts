import { withCondition } from "../model/conditions.ts";
import { CLEANUP_FINALIZER, type CustomResourceDefinition } from "../model/types/crd.ts";
import type { Strategy } from "../registry/strategy.ts";
import type { Store } from "../store/store.ts";
import { definitionCauses } from "./crd-validation.ts";
import { keepAllMetadata } from "./custom-resource-strategy.ts";
import { removeLeftovers } from "./leftovers.ts";
import { ruleCheckerFor } from "./rules/index.ts";

export function crdStrategy(store: Store): Strategy<CustomResourceDefinition> {
  return {
    tracksGeneration: true,
    updateNeedsVersion: true,
    defaults: defaultDefinition,

    async authorizeWrite({ metadata }, old, { dryRun }) {
      // Whoever defines a kind anew must not inherit the objects of its predecessor.
      if (!old && !dryRun) await removeLeftovers(store, metadata.name ?? "");
    },

    prepare(definition, old, { subresource }) {
      if (old && subresource) keepAllMetadata(definition, old);
      else noteStorageVersion(definition);
    },

    validate: async (definition, old) => definitionCauses(definition, old, await ruleCheckerFor(definition.spec)),

    beginDeletion({ metadata, status }) {
      metadata.finalizers = [...new Set(metadata.finalizers).add(CLEANUP_FINALIZER)];
      const message = "the definition is marked for deletion, and its objects are next";
      const terminating = { type: "Terminating", status: "True", reason: "InstanceDeletionPending", message };
      status.conditions = withCondition(status.conditions, terminating, metadata.deletionTimestamp ?? "");
    },
  };
}

export function defaultDefinition({ spec }: CustomResourceDefinition): void {
  const { names } = spec;
  if (names.kind) {
    names.singular ??= names.kind.toLowerCase();
    names.listKind ??= `${names.kind}List`;
  }
  spec.conversion ??= { strategy: "None" };
  const service = spec.conversion.webhook?.clientConfig?.service;
  if (service) service.port ??= 443;
}

function noteStorageVersion({ spec, status }: CustomResourceDefinition): void {
  const storage = spec.versions?.find((version) => version.storage);
  if (storage) status.storedVersions = [...new Set(status.storedVersions).add(storage.name)];
}
