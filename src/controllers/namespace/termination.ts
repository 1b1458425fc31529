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
import { entriesOf, forEachInBatches } from "../../store/batches.ts";
import type { Change } from "../../store/cluster.ts";
import { parseKey } from "../../store/encoding.ts";
import type { ControllerContext } from "../controllers.ts";
import type { WorkQueue } from "../queue/work-queue.ts";
import { NamespaceContents, trackNamespacedResources } from "./contents.ts";

/** A failure may quote a name of any length. */
const MAX_FAILURE_LENGTH = 4096;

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
    this.#queue = context.queue((name, cause) => this.#reconcile(name, cause));
  }

  onNamespaceChange({ name, afterMetadata }: Change<Namespace>): void {
    if (afterMetadata?.deletionTimestamp) this.#queue.add(name);
    else this.#contents.delete(name);
  }

  onContentChange(change: Change): void {
    const contents = this.#contents.get(change.namespace);
    if (!contents) return;
    contents.apply(change);
    this.#queue.add(change.namespace);
  }

  async #reconcile(name: string, cause: string): Promise<void> {
    const { store } = this.#context;
    if (!store.getMetadata(NAMESPACES, "", name)?.deletionTimestamp) return;
    this.#context.requireLease();
    const contents = this.#contents.get(name) ?? new NamespaceContents();
    this.#contents.set(name, contents);
    await contents.read(store, this.#resources, name, cause);
    // A pod must not outlive the network policies and the like that restrain it.
    const failures = await this.#deleteAll(name, contents, [PODS], cause);
    if (!contents.resources.has(PODS)) {
      failures.push(...(await this.#deleteAll(name, contents, [...contents.resources.keys()], cause)));
    }
    await this.#report(
      name,
      contents,
      failures.length > 0 ? messageOf(failures[0]).slice(0, MAX_FAILURE_LENGTH) : undefined,
    );
    if (failures.length > 0) throw failures[0];
    if (contents.resources.size === 0) await this.#finalize(name, contents);
  }

  /** The namespace, unless it was removed since these contents were read. A new one of the same name is left alone. */
  #current(name: string, contents: NamespaceContents): Namespace | undefined {
    return this.#contents.get(name) === contents ? this.#context.store.get(NAMESPACES, "", name) : undefined;
  }

  /** Resolves to the first failure, if any. One object that cannot be deleted must not shelter the others. */
  async #deleteAll(
    namespace: string,
    contents: NamespaceContents,
    resources: ResourceId[],
    cause: string,
  ): Promise<unknown[]> {
    const { store, requireLease } = this.#context;
    const client = this.#context.client.onBehalfOf(cause);
    const keys = ([] as string[]).concat(...resources.map((resource) => contents.toDelete(resource)));
    const failures: unknown[] = [];
    await forEachInBatches(store, entriesOf(store, keys), cause, async ([key]) => {
      if (!this.#queue.isRunning || this.#contents.get(namespace) !== contents) return;
      requireLease();
      const { resource, name } = parseKey(key);
      const metadata = store.getMetadata(resource, namespace, name);
      if (!metadata) return;
      await client.delete(resource, { metadata }, { propagationPolicy: "Background" }).catch((thrown) => {
        if (store.has(resource, namespace, name)) failures[0] ??= thrown;
      });
    });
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
const MAX_SORTED_NAMES = 1000;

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
  const some: string[] = [];
  for (const [name, count] of counts) if (some.push(`${name} (${count})`) === MAX_SORTED_NAMES) break;
  const listed = some.sort().slice(0, MAX_LISTED_NAMES).join(", ");
  return counts.size > MAX_LISTED_NAMES ? `${listed} and ${counts.size - MAX_LISTED_NAMES} more` : listed;
}
