import type { Awaitable } from "../base/async.ts";
import type { Annotate } from "../model/annotate.ts";
import type { Attributes } from "../model/attributes.ts";
import type { GroupVersionKind, KubeObject, ResourceId } from "../model/objects.ts";
import type { StatusError } from "../model/status.ts";
import type { UserInfo } from "../model/users.ts";

/** A resource as a URL names it. */
export interface ResourceAddress {
  readonly group: string;
  readonly version: string;
  /** The plural, without its group. */
  readonly resource: string;
  readonly namespaced: boolean;
}

/** A version in which a write can be shown: the one that it was made in, or an equivalent one. */
export interface RequestForm {
  readonly address: ResourceAddress;
  readonly kind: GroupVersionKind;
  /** From the request's version to this one. It may return its argument. */
  convert(object: KubeObject): KubeObject;
  /** From any JSON in this version to what the request's `decode` takes. Throws if that does not fit the schema. */
  convertBack(value: unknown): unknown;
}

export interface AdmissionRequest<T extends KubeObject = KubeObject> {
  readonly operation: "CREATE" | "UPDATE" | "DELETE";
  /** From the URL, as are `subresource`, `namespace` and `name`. An absent part is "". */
  readonly resource: ResourceId;
  /** For `scale` too, it is the parent's. */
  readonly address: ResourceAddress;
  readonly subresource: string;
  readonly namespace: string;
  /** On a create in a collection, the body's name. It is "" for each item of a collection that is deleted. */
  readonly name: string;
  /** The body's kind: an Eviction for `pods/eviction`. */
  readonly kind: GroupVersionKind;
  readonly user: UserInfo;
  readonly dryRun: boolean;
  /** The fields of the CreateOptions, UpdateOptions or DeleteOptions that the caller gave. */
  readonly options: object;
  /** Absent on delete. `mutate` may change or replace it. */
  object: T | undefined;
  /** The stored object that the write replaces or deletes. The write commits only against this very revision. */
  readonly oldObject: T | undefined;
  /** For a create on a subresource, the stored object of the URL, if there is one. The same promise holds. */
  readonly parent?: KubeObject;
  /** Makes of any JSON what a body would become. What does not fit the schema is thrown as `misfit` returns it. */
  decode(value: unknown, misfit: (error: StatusError) => StatusError): T;
  /** Whether the user may do something else. A controller is answered from its built-in rules. */
  may(action: Attributes): Promise<boolean>;
  warn(text: string): void;
  readonly annotate: Annotate;
}

/** A plug-in refuses by throwing a StatusError. A write that is retried is admitted again. */
export interface AdmissionPlugin {
  /** Sees the object as sent or patched, with defaults, before the kind's own rules reset or validate any of it. */
  mutate?(request: AdmissionRequest): Awaitable<void>;
  /** Sees the object as it will be stored, and must not change it. */
  validate?(request: AdmissionRequest): Awaitable<void>;
}
