import { withCondition } from "../../model/conditions.ts";
import { CLEANUP_FINALIZER, type Definition } from "../../model/types/definitions.ts";
import type { Store } from "../../store/store.ts";
import type { KindRules } from "../kind-rules.ts";
import { definitionCauses } from "./definition-validation.ts";
import { removeLeftovers } from "./leftovers.ts";
import { keepAllMetadata } from "./object-rules.ts";
import { ruleCheckerFor } from "./rules/index.ts";

export function definitionRules(store: Store): KindRules<Definition> {
  return {
    tracksGeneration: true,
    updateNeedsVersion: true,
    defaults: defaultDefinition,

    async guard({ metadata }, old, { dryRun }) {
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

export function defaultDefinition({ spec }: Definition): void {
  const { names } = spec;
  if (names.kind) {
    names.singular ??= names.kind.toLowerCase();
    names.listKind ??= `${names.kind}List`;
  }
  spec.conversion ??= { strategy: "None" };
  const service = spec.conversion.webhook?.clientConfig?.service;
  if (service) service.port ??= 443;
}

function noteStorageVersion({ spec, status }: Definition): void {
  const storage = spec.versions?.find((version) => version.storage);
  if (storage) status.storedVersions = [...new Set(status.storedVersions).add(storage.name)];
}
