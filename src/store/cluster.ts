// How everything above the store sees a cluster's objects. Cluster-scoped objects have the namespace "".
import type { KubeObject, ObjectMeta, ResourceId } from "../model/objects.ts";

/** What can be had of an object without parsing its content. It is shared, and must not be changed. */
export type SmallMetadata = Readonly<Omit<ObjectMeta, "annotations" | "managedFields">>;

/** Reads the present state. Each call returns objects that the caller may keep and change. */
export interface ObjectReader {
  get<T extends KubeObject>(resource: ResourceId<T>, namespace: string, name: string): T | undefined;
  /** In the order of `namespace/name`. Without a namespace, all of them. */
  list<T extends KubeObject>(resource: ResourceId<T>, namespace?: string): Iterable<T>;
}

/** Reads the present state. Its objects may be shared, and must not be changed. */
export type SharedReader = Pick<ObjectReader, "get">;

/** One write. Its objects are shared by all listeners, which must not change them. */
export interface Change<T extends KubeObject = KubeObject> {
  readonly resource: ResourceId<T>;
  readonly namespace: string;
  readonly name: string;
  /** Absent when the object is created. */
  readonly before: T | undefined;
  /** Absent when the object is removed. */
  readonly after: T | undefined;
  /** These are absent when `before` and `after` are, and cost no parse of the object. */
  readonly beforeMetadata: SmallMetadata | undefined;
  readonly afterMetadata: SmallMetadata | undefined;
  /** The quota key of the writer. Absent for what was stored before the start, or by another replica. */
  readonly author?: string;
}

/**
 * Every write, in order, before it is acknowledged. A listener that is added before the feed starts first gets what
 * is already stored, as creations in no particular order. A listener must not throw or wait.
 */
export interface Feed {
  follow<T extends KubeObject>(resource: ResourceId<T>, listener: (change: Change<T>) => void): void;
}

export type Cluster = ObjectReader & Feed;
