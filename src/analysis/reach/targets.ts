// What there is to take in a cluster, arranged for the search. It does not depend on who searches.
import { type BoundVolume, boundVolume } from "../../authz/node/bound-volumes.ts";
import { append, grouped } from "../../base/collections.ts";
import type { KubeObject, ResourceId } from "../../model/objects.ts";
import { NAMESPACES, SECRETS, SERVICE_ACCOUNTS, type ServiceAccount } from "../../model/types/core.ts";
import { CLUSTER_ROLE_BINDINGS, ROLE_BINDINGS, type RoleBinding } from "../../model/types/rbac.ts";
import { PERSISTENT_VOLUMES } from "../../model/types/storage.ts";
import { accountNameOf } from "../../tokens/legacy-secret.ts";
import type { AccessModel } from "../shared/access-model.ts";
import { type Subject, subjectOf, subjectText } from "../shared/subjects.ts";
import { podsOf, type TargetPod } from "./pods.ts";

export class Targets {
  readonly model: AccessModel;
  /** What the API server accepts in a token, besides the default audience. */
  readonly audiences: readonly string[];
  /** Both sorted. */
  readonly namespaces: readonly string[];
  readonly nodes: readonly string[];
  /** Everybody whom a binding names, and every account. By `holderText`. */
  readonly holders = new Map<string, Subject>();
  /** By `holderText`. */
  readonly bindings = new Map<string, RoleBinding[]>();
  readonly podsByNamespace: Map<string, TargetPod[]>;
  readonly podsByNode: Map<string | undefined, TargetPod[]>;
  /** By the claim's `namespace/name`. */
  readonly volumesByClaim: Map<string, BoundVolume[]>;
  readonly #existing: ReadonlySet<string>;
  readonly #accounts = new Map<string, string[]>();
  readonly #objects = new Map<ResourceId, Map<string, KubeObject[]>>();

  constructor(model: AccessModel, audiences: readonly string[]) {
    this.model = model;
    this.audiences = audiences;
    this.namespaces = existingNamespaces(model);
    this.#existing = new Set(this.namespaces);
    this.nodes = model.nodes();
    const pods = podsOf(model);
    this.podsByNamespace = grouped(pods, ({ object }) => object.namespace);
    this.podsByNode = grouped(pods, ({ pod }) => pod.spec?.nodeName);
    const volumes = model.all(PERSISTENT_VOLUMES).flatMap((each) => boundVolume(each.metadata.name ?? "", each) ?? []);
    this.volumesByClaim = grouped(volumes, ({ claim }) => `${claim.namespace}/${claim.name}`);
    for (const binding of [...model.all(CLUSTER_ROLE_BINDINGS), ...model.all(ROLE_BINDINGS)]) this.#addBinding(binding);
    for (const { metadata } of model.all(SERVICE_ACCOUNTS)) this.#addAccount(metadata.namespace, metadata.name);
    for (const secret of model.all(SECRETS)) this.#addAccount(secret.metadata.namespace, accountNameOf(secret));
    for (const { object, account } of pods) this.#addAccount(object.namespace, account);
    for (const namespace of this.namespaces) this.#addAccount(namespace, "default");
  }

  /** Those of them that exist, sorted. Where "" is among them, "" and then all. */
  namespacesAmong(some: ReadonlySet<string>): string[] {
    return some.has("") ? ["", ...this.namespaces] : [...some].filter((name) => this.#existing.has(name)).sort();
  }

  /** With the namespace "", the cluster-scoped ones. */
  objectsIn<T extends KubeObject>(resource: ResourceId<T>, namespace: string): readonly T[] {
    const index =
      this.#objects.get(resource) ?? grouped(this.model.all(resource), ({ metadata }) => metadata.namespace ?? "");
    this.#objects.set(resource, index);
    return (index.get(namespace) ?? []) as T[];
  }

  /** Those that exist, and those that are only named somewhere. */
  accountsIn(namespace: string): readonly string[] {
    return this.#accounts.get(namespace) ?? [];
  }

  account(namespace: string, name: string): ServiceAccount | undefined {
    return this.model.find({ kind: "ServiceAccount", namespace, name })?.object;
  }

  /** Manifests need not declare accounts. A source that has a namespace's `default` account lists all of them. */
  accountExists(namespace: string, name: string): boolean {
    return this.account(namespace, name) !== undefined || this.account(namespace, "default") === undefined;
  }

  #addBinding(binding: RoleBinding): void {
    for (const subject of binding.subjects ?? []) {
      const holder = subjectOf({ ...subject, namespace: subject.namespace || binding.metadata.namespace });
      this.#addHolder(holder);
      append(this.bindings, subjectText(holder), binding);
    }
  }

  #addAccount(namespace: string | undefined, name: string | undefined): void {
    if (namespace && name) this.#addHolder({ kind: "ServiceAccount", namespace, name });
  }

  #addHolder(holder: Subject): void {
    if (this.holders.has(subjectText(holder))) return;
    this.holders.set(subjectText(holder), holder);
    if (holder.kind === "ServiceAccount") append(this.#accounts, holder.namespace, holder.name);
  }
}

/** In a live cluster, a binding can outlast the namespace of its account. */
function existingNamespaces(model: AccessModel): string[] {
  const { items } = model.inventory;
  if (!items.some(({ resource, origin }) => resource === NAMESPACES && origin.from === "cluster"))
    return model.namespaces();
  const held = new Set(
    items.map(({ resource, object: { metadata } }) => metadata[resource === NAMESPACES ? "name" : "namespace"]),
  );
  return model.namespaces().filter((namespace) => held.has(namespace));
}
