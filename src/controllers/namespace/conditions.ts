// The conditions by which a terminating namespace tells what it waits for.
import type { Condition } from "../../model/types/core.ts";
import type { NamespaceContents } from "./contents.ts";

const MOST_NAMED = 20;

/** The first two cannot fail here, where no API is aggregated. Clients expect to find them. */
export function terminationConditions({ resources, finalizers }: NamespaceContents, failure?: string): Condition[] {
  return [
    fine("NamespaceDeletionDiscoveryFailure", "ResourcesDiscovered", "Every resource is known"),
    fine("NamespaceDeletionGroupVersionParsingFailure", "ParsedGroupVersions", "Every version is known"),
    failure === undefined
      ? fine("NamespaceDeletionContentFailure", "ContentDeleted", "No delete has failed")
      : problem("NamespaceDeletionContentFailure", "ContentDeletionFailed", `A delete failed: ${failure}`),
    resources.size === 0
      ? fine("NamespaceContentRemaining", "ContentRemoved", "No object is left")
      : problem("NamespaceContentRemaining", "SomeResourcesRemain", `Objects are left: ${listed(resources)}`),
    finalizers.size === 0
      ? fine("NamespaceFinalizersRemaining", "ContentHasNoFinalizers", "No finalizer holds an object")
      : problem("NamespaceFinalizersRemaining", "SomeFinalizersRemain", `Finalizers are left: ${listed(finalizers)}`),
  ];
}

function fine(type: string, reason: string, message: string): Condition {
  return { type, status: "False", reason, message };
}

function problem(type: string, reason: string, message: string): Condition {
  return { type, status: "True", reason, message };
}

function listed(counts: ReadonlyMap<string, number>): string {
  const all = [...counts].map(([name, count]) => `${name} (${count})`).sort();
  return all.slice(0, MOST_NAMED).join(", ") + (all.length > MOST_NAMED ? ` and ${all.length - MOST_NAMED} more` : "");
}
