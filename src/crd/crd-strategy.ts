// The strategy for CustomResourceDefinitions: their defaults, validation and deletion.
// Upstream: k8s.io/apiextensions-apiserver/pkg/registry/customresourcedefinition/strategy.go.
import { withCondition } from "../model/types/core.ts";
import { CLEANUP_FINALIZER, type CustomResourceDefinition } from "../model/types/crd.ts";
import { type Strategy, TooSlowError } from "../registry/strategy.ts";
import type { Store } from "../store/store.ts";
import { validateCrd } from "./crd-validation.ts";
import { keepAllMetadata } from "./custom-resource-strategy.ts";
import { deleteOrphanedCustomResources } from "./storage.ts";
import { loadRuleValidator } from "./validation-rules/index.ts";

/** Patterns and rules are compiled, which takes far longer than their size suggests. */
const MAX_QUICK_CHARACTERS = 32 * 1024;

export function crdStrategy(store: Store): Strategy<CustomResourceDefinition> {
  return {
    tracksGeneration: true,
    updateNeedsVersion: true,
    defaults: setCrdDefaults,

    async authorizeWrite({ metadata }, old, { dryRun }) {
      // A new CRD must not expose the objects that an earlier CRD of the same name left behind.
      if (!old && !dryRun) await deleteOrphanedCustomResources(store, metadata.name ?? "");
    },

    prepare(crd, old, { subresource }) {
      if (old && subresource) keepAllMetadata(crd, old);
      else recordStorageVersion(crd);
    },

    async validate(crd, old, _subresource, _warn, mustBeQuick) {
      if (mustBeQuick && JSON.stringify(crd.spec, withoutDescriptions).length > MAX_QUICK_CHARACTERS)
        throw new TooSlowError();
      return validateCrd(crd, old, await loadRuleValidator(crd.spec, old?.spec));
    },

    beginDeletion({ metadata, status }) {
      metadata.finalizers = [...new Set(metadata.finalizers).add(CLEANUP_FINALIZER)];
      const message = "the CustomResourceDefinition is marked for deletion, and its custom resources will be deleted";
      const terminating = { type: "Terminating", status: "True", reason: "InstanceDeletionPending", message };
      status.conditions = withCondition(status.conditions, terminating, metadata.deletionTimestamp ?? "");
    },
  };
}

export function setCrdDefaults({ spec }: CustomResourceDefinition): void {
  const { names } = spec;
  if (names.kind) {
    names.singular ??= names.kind.toLowerCase();
    names.listKind ??= `${names.kind}List`;
  }
  spec.conversion ??= { strategy: "None" };
  const service = spec.conversion.webhook?.clientConfig?.service;
  if (service) service.port ??= 443;
}

function withoutDescriptions(key: string, value: unknown): unknown {
  return key === "description" && typeof value === "string" ? undefined : value;
}

function recordStorageVersion({ spec, status }: CustomResourceDefinition): void {
  const storage = spec.versions?.find((version) => version.storage);
  if (storage) status.storedVersions = [...new Set(status.storedVersions).add(storage.name)];
}
