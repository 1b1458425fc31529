// The subjects, bindings, pods and other objects of a cluster, indexed for the search. The index does not depend on the
// starting subject, so many searches can share one.
import { type BoundVolume, parseBoundVolume } from "../../authz/node/bound-volumes.ts";
import { append, grouped } from "../../base/collections.ts";
import type { KubeObject, ResourceId } from "../../model/objects.ts";
import { NAMESPACES, SECRETS, SERVICE_ACCOUNTS, type ServiceAccount } from "../../model/types/core.ts";
import { isMirrorPod } from "../../model/types/pod.ts";
import { CLUSTER_ROLE_BINDINGS, ROLE_BINDINGS, type RoleBinding } from "../../model/types/rbac.ts";
import { PERSISTENT_VOLUMES } from "../../model/types/storage.ts";
import { serviceAccountNameOf } from "../../tokens/legacy-secret.ts";
import type { AccessModel } from "../shared/access-model.ts";
import { boundSubject, type Subject, subjectText } from "../shared/subjects.ts";
import type { ApplyingController } from "./controllers/table.ts";
import { type IndexedPod, listPods } from "./pods/pods.ts";

export class ClusterIndex {
  readonly model: AccessModel;
  /** The token audiences that the API server accepts, besides the default one. */
  readonly audiences: readonly string[];
  /** Those that a rules file adds to the built-in ones. */
  readonly controllers: readonly ApplyingController[];
  /** The namespaces and the nodes are both sorted. */
  readonly namespaces: readonly string[];
  readonly nodes: readonly string[];
  /** Every subject that a binding names, and every ServiceAccount, by `subjectText`. */
  readonly subjects = new Map<string, Subject>();
  /** The bindings that name each subject, by `subjectText`. */
  readonly bindings = new Map<string, RoleBinding[]>();
  readonly podsByNamespace: Map<string, IndexedPod[]>;
  readonly podsByNode: Map<string | undefined, IndexedPod[]>;
  /** The mirror pods. The two maps leave them out, since they hold no Secret and no token. */
  readonly staticPods: readonly IndexedPod[];
  /** By the PVC's `namespace/name`. */
  readonly volumesByPvc: Map<string, BoundVolume[]>;
  readonly #existingNamespaces: ReadonlySet<string>;
  readonly #serviceAccountNames = new Map<string, string[]>();
  readonly #objects = new Map<ResourceId, Map<string, KubeObject[]>>();

  constructor(model: AccessModel, audiences: readonly string[], controllers: readonly ApplyingController[] = []) {
    this.controllers = controllers;
    this.model = model;
    this.audiences = audiences;
    this.namespaces = existingNamespaces(model);
    this.#existingNamespaces = new Set(this.namespaces);
    this.nodes = model.nodes();
    const listed = listPods(model);
    const pods = listed.filter(({ pod }) => !isMirrorPod(pod));
    this.staticPods = listed.filter(({ pod }) => isMirrorPod(pod));
    this.podsByNamespace = grouped(pods, ({ object }) => object.namespace);
    this.podsByNode = grouped(pods, ({ pod }) => pod.spec?.nodeName || undefined);
    const volumes = model
      .all(PERSISTENT_VOLUMES)
      .flatMap((each) => parseBoundVolume(each.metadata.name ?? "", each) ?? []);
    this.volumesByPvc = grouped(volumes, ({ pvc: claim }) => `${claim.namespace}/${claim.name}`);
    for (const binding of [...model.all(CLUSTER_ROLE_BINDINGS), ...model.all(ROLE_BINDINGS)]) this.#addBinding(binding);
    for (const { metadata } of model.all(SERVICE_ACCOUNTS)) this.#addServiceAccount(metadata.namespace, metadata.name);
    for (const secret of model.all(SECRETS))
      this.#addServiceAccount(secret.metadata.namespace, serviceAccountNameOf(secret));
    for (const { object, serviceAccount } of pods) this.#addServiceAccount(object.namespace, serviceAccount);
    for (const namespace of this.namespaces) this.#addServiceAccount(namespace, "default");
  }

  /** Returns those of the given namespaces that exist, sorted. If "" is given, returns "" and then all of them. */
  namespacesAmong(some: ReadonlySet<string>): string[] {
    return some.has("")
      ? ["", ...this.namespaces]
      : [...some].filter((name) => this.#existingNamespaces.has(name)).sort();
  }

  /** The objects in a namespace, or for "" the cluster-scoped ones. */
  objectsIn<T extends KubeObject>(resource: ResourceId<T>, namespace: string): readonly T[] {
    const index =
      this.#objects.get(resource) ?? grouped(this.model.all(resource), ({ metadata }) => metadata.namespace ?? "");
    this.#objects.set(resource, index);
    return (index.get(namespace) ?? []) as T[];
  }

  /** The names of a namespace's ServiceAccounts, including those that are only referred to. */
  serviceAccountsIn(namespace: string): readonly string[] {
    return this.#serviceAccountNames.get(namespace) ?? [];
  }

  serviceAccount(namespace: string, name: string): ServiceAccount | undefined {
    return this.model.find({ kind: "ServiceAccount", namespace, name })?.object;
  }

  /**
   * Manifests need not declare ServiceAccounts, so one is assumed to exist. Only a source that has the namespace's
   * `default` ServiceAccount is trusted to list them all.
   */
  serviceAccountExists(namespace: string, name: string): boolean {
    return (
      this.serviceAccount(namespace, name) !== undefined || this.serviceAccount(namespace, "default") === undefined
    );
  }

  #addBinding(binding: RoleBinding): void {
    for (const bindingSubject of binding.subjects ?? []) {
      const subject = boundSubject(binding, bindingSubject);
      this.#addSubject(subject);
      append(this.bindings, subjectText(subject), binding);
    }
  }

  #addServiceAccount(namespace: string | undefined, name: string | undefined): void {
    if (namespace && name) this.#addSubject({ kind: "ServiceAccount", namespace, name });
  }

  #addSubject(subject: Subject): void {
    if (this.subjects.has(subjectText(subject))) return;
    this.subjects.set(subjectText(subject), subject);
    if (subject.kind === "ServiceAccount") append(this.#serviceAccountNames, subject.namespace, subject.name);
  }
}

/** In a live cluster, a binding can outlast the namespace of its ServiceAccount. Such a namespace is left out. */
function existingNamespaces(model: AccessModel): string[] {
  const { items } = model.inventory;
  if (!items.some(({ resource, origin }) => resource === NAMESPACES && origin.from === "cluster"))
    return model.namespaces();
  const held = new Set(
    items.map(({ resource, object: { metadata } }) => metadata[resource === NAMESPACES ? "name" : "namespace"]),
  );
  return model.namespaces().filter((namespace) => held.has(namespace));
}
