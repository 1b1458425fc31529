// Deletes the contents of a terminating namespace, and then removes its finalizer.
// Upstream: k8s.io/kubernetes/pkg/controller/namespace/deletion.

import { timestamp } from "../../base/clock.ts";
import { equalJson } from "../../base/json.ts";
import { messageOf } from "../../base/usage-error.ts";
import type { ResourceId } from "../../model/objects.ts";
import {
  type Condition,
  NAMESPACE_FINALIZER,
  NAMESPACES,
  type Namespace,
  withCondition,
} from "../../model/types/core.ts";
import { PODS } from "../../model/types/pod.ts";
import type { Change } from "../../store/cluster.ts";
import type { ControllerContext } from "../controllers.ts";
import type { WorkQueue } from "../queue/work-queue.ts";
import { NamespaceContents, trackNamespacedResources } from "./contents.ts";

const DELETE_BATCH_SIZE = 64;

export function namespaceTermination(context: ControllerContext): void {
  const termination = new NamespaceTermination(context);
  context.store.follow(NAMESPACES, (change) => termination.onNamespaceChange(change));
  context.store.followAll((change) => termination.onContentChange(change));
}

class NamespaceTermination {
  readonly #context: ControllerContext;
  readonly #resources: ReadonlySet<ResourceId>;
  readonly #contents = new Map<string, NamespaceContents>();
  readonly #queue: WorkQueue;

  constructor(context: ControllerContext) {
    this.#context = context;
    this.#resources = trackNamespacedResources(context.store);
    this.#queue = context.queue((name) => this.#reconcile(name));
  }

  onNamespaceChange({ name, after }: Change<Namespace>): void {
    if (after?.metadata.deletionTimestamp) this.#queue.add(name);
    else this.#contents.delete(name);
  }

  onContentChange(change: Change): void {
    const contents = this.#contents.get(change.namespace);
    if (!contents) return;
    if (change.before) contents.remove(change.resource, change.before);
    if (change.after) contents.add(change.resource, change.after);
    this.#queue.add(change.namespace);
  }

  async #reconcile(name: string): Promise<void> {
    const { store } = this.#context;
    if (!store.get(NAMESPACES, "", name)?.metadata.deletionTimestamp) return;
    this.#context.requireLease();
    const contents = this.#contents.get(name) ?? this.#read(name);
    // A pod must not outlive the network policies and the like that restrain it.
    const failures = await this.#deleteAll(name, contents, [PODS]);
    if (!contents.resources.has(PODS)) {
      failures.push(...(await this.#deleteAll(name, contents, [...contents.resources.keys()])));
    }
    await this.#report(name, contents, failures.length > 0 ? messageOf(failures[0]) : undefined);
    if (failures.length > 0) throw failures[0];
    if (contents.resources.size === 0) await this.#finalize(name, contents);
  }

  #read(name: string): NamespaceContents {
    const contents = new NamespaceContents();
    for (const resource of this.#resources) {
      for (const object of this.#context.store.list(resource, name)) contents.add(resource, object);
    }
    this.#contents.set(name, contents);
    return contents;
  }

  /** The namespace, unless it was removed since these contents were read. A new one of the same name is left alone. */
  #current(name: string, contents: NamespaceContents): Namespace | undefined {
    return this.#contents.get(name) === contents ? this.#context.store.get(NAMESPACES, "", name) : undefined;
  }

  /** Resolves to the failures, since one object that cannot be deleted must not shelter the others. */
  async #deleteAll(namespace: string, contents: NamespaceContents, resources: ResourceId[]): Promise<unknown[]> {
    const { store, client } = this.#context;
    const targets = resources.flatMap((resource) => contents.toDelete(resource).map((name) => ({ resource, name })));
    const failures: unknown[] = [];
    while (targets.length > 0 && this.#queue.isRunning && this.#current(namespace, contents)) {
      this.#context.requireLease();
      const deletes = targets.splice(-DELETE_BATCH_SIZE).map(async ({ resource, name }) => {
        const object = store.get(resource, namespace, name);
        if (!object) return;
        await client.delete(resource, object, { propagationPolicy: "Background" }).catch((thrown) => {
          if (store.has(resource, namespace, name)) failures.push(thrown);
        });
      });
      await Promise.all(deletes);
    }
    return failures;
  }

  async #report(name: string, contents: NamespaceContents, failure: string | undefined): Promise<void> {
    const namespace = this.#current(name, contents);
    if (!namespace) return;
    const now = timestamp(this.#context.clock.now());
    let conditions = namespace.status?.conditions;
    for (const each of buildTerminationConditions(contents, failure)) conditions = withCondition(conditions, each, now);
    if (equalJson(conditions, namespace.status?.conditions)) return;
    await this.#context.client.update(
      NAMESPACES,
      { ...namespace, status: { ...namespace.status, conditions } },
      "status",
    );
  }

  async #finalize(name: string, contents: NamespaceContents): Promise<void> {
    const namespace = this.#current(name, contents);
    if (!namespace?.spec?.finalizers?.includes(NAMESPACE_FINALIZER)) return;
    const finalizers = namespace.spec.finalizers.filter((finalizer) => finalizer !== NAMESPACE_FINALIZER);
    await this.#context.client.update(NAMESPACES, { ...namespace, spec: { finalizers } }, "finalize");
  }
}

// The conditions by which a terminating namespace tells what it waits for.

const MAX_LISTED_NAMES = 20;

/** The first two cannot fail here, where no API is aggregated. Clients expect to find them. */
function buildTerminationConditions({ resources, finalizers }: NamespaceContents, failure?: string): Condition[] {
  return [
    falseCondition("NamespaceDeletionDiscoveryFailure", "ResourcesDiscovered", "Every resource is known"),
    falseCondition("NamespaceDeletionGroupVersionParsingFailure", "ParsedGroupVersions", "Every version is known"),
    failure === undefined
      ? falseCondition("NamespaceDeletionContentFailure", "ContentDeleted", "No delete has failed")
      : trueCondition("NamespaceDeletionContentFailure", "ContentDeletionFailed", `A delete failed: ${failure}`),
    resources.size === 0
      ? falseCondition("NamespaceContentRemaining", "ContentRemoved", "No object is left")
      : trueCondition(
          "NamespaceContentRemaining",
          "SomeResourcesRemain",
          `Objects are left: ${formatCounts(resources)}`,
        ),
    finalizers.size === 0
      ? falseCondition("NamespaceFinalizersRemaining", "ContentHasNoFinalizers", "No finalizer holds an object")
      : trueCondition(
          "NamespaceFinalizersRemaining",
          "SomeFinalizersRemain",
          `Finalizers are left: ${formatCounts(finalizers)}`,
        ),
  ];
}

function falseCondition(type: string, reason: string, message: string): Condition {
  return { type, status: "False", reason, message };
}

function trueCondition(type: string, reason: string, message: string): Condition {
  return { type, status: "True", reason, message };
}

function formatCounts(counts: ReadonlyMap<string, number>): string {
  const all = [...counts].map(([name, count]) => `${name} (${count})`).sort();
  return (
    all.slice(0, MAX_LISTED_NAMES).join(", ") +
    (all.length > MAX_LISTED_NAMES ? ` and ${all.length - MAX_LISTED_NAMES} more` : "")
  );
}
