// A cluster without a server: objects are put in as they are, with no defaults, validation or resource versions.
import { cloneJson } from "../base/json.ts";
import type { KubeObject, ResourceId } from "../model/objects.ts";
import type { Change, Cluster, SmallMetadata } from "./cluster.ts";

export class MemoryCluster implements Cluster {
  readonly #objects = new Map<string, Map<string, KubeObject>>();
  readonly #listeners = new Map<string, ((change: Change) => void)[]>();

  follow<T extends KubeObject>(resource: ResourceId<T>, listener: (change: Change<T>) => void): void {
    this.#listeners.set(resource, [...(this.#listeners.get(resource) ?? []), listener as (change: Change) => void]);
  }

  get<T extends KubeObject>(resource: ResourceId<T>, namespace: string, name: string): T | undefined {
    return cloneJson(this.#objects.get(resource)?.get(`${namespace}/${name}`)) as T | undefined;
  }

  getMetadata(resource: ResourceId, namespace: string, name: string): SmallMetadata | undefined {
    return this.#objects.get(resource)?.get(`${namespace}/${name}`)?.metadata;
  }

  list<T extends KubeObject>(resource: ResourceId<T>, namespace?: string): T[] {
    return [...(this.#objects.get(resource) ?? [])]
      .filter(([key]) => namespace === undefined || key.startsWith(`${namespace}/`))
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([, object]) => cloneJson(object) as T);
  }

  put<T extends KubeObject>(resource: ResourceId<T>, object: T): void {
    this.#write(resource, object.metadata.namespace ?? "", object.metadata.name ?? "", object);
  }

  remove(resource: ResourceId, namespace: string, name: string): void {
    this.#write(resource, namespace, name, undefined);
  }

  #write(resource: ResourceId, namespace: string, name: string, after: KubeObject | undefined): void {
    const objects = this.#objects.get(resource) ?? new Map<string, KubeObject>();
    this.#objects.set(resource, objects);
    const key = `${namespace}/${name}`;
    const before = objects.get(key);
    if (after) objects.set(key, after);
    else if (!objects.delete(key)) return;
    const change = {
      resource,
      namespace,
      name,
      before,
      after,
      beforeMetadata: before?.metadata,
      afterMetadata: after?.metadata,
    };
    for (const listener of this.#listeners.get(resource) ?? []) listener(change);
  }
}
