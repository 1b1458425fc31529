// The interface of an admission plug-in, and the request that it is given. Each built-in plug-in is a file or a folder
// in plugins/, and src/server/setup/admission.ts lists them in the order in which they run.
// Upstream: k8s.io/apiserver/pkg/admission.

import type { Awaitable } from "../base/async.ts";
import type { Annotate } from "../model/annotate.ts";
import type { Attributes } from "../model/attributes.ts";
import type { GroupVersionKind, KubeObject, ResourceId } from "../model/objects.ts";
import { forbidden, type StatusCause, type StatusError } from "../model/status.ts";
import { PODS } from "../model/types/pod.ts";
import type { UserInfo } from "../model/users.ts";

/** A resource as a URL names it. */
export interface ResourceAddress {
  readonly group: string;
  readonly version: string;
  /** The plural, without its group. */
  readonly resource: string;
  readonly namespaced: boolean;
}

/** An API version in which a request can be shown: the one that it was made in, or an equivalent one. */
export interface RequestVersion {
  readonly address: ResourceAddress;
  readonly kind: GroupVersionKind;
  /** Converts an object from the request's version to this one. It may return its argument, or call a webhook. */
  convert(object: KubeObject): Awaitable<KubeObject>;
  /** Converts JSON in this version to what the request's `decode` takes. Throws if it does not fit the schema. */
  convertBack(value: unknown): Awaitable<unknown>;
}

export interface AdmissionRequest<T extends KubeObject = KubeObject> {
  readonly operation: "CREATE" | "UPDATE" | "DELETE";
  /** From the URL, as are `subresource`, `namespace` and `name`. An absent part is "". */
  readonly resource: ResourceId;
  /** For a subresource, even `scale`, this is the address of the parent resource. */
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
  /**
   * Present if the objects are heavy: each is then parsed when it is first read, so a plug-in reads them only in the
   * requests that concern it. This parses both with pauses for other requests, and checks the caller's access again.
   */
  readonly load?: () => Promise<void>;
  /** For a create on a subresource, the stored object that the URL names. The write commits only against it too. */
  readonly parent?: KubeObject;
  /** Decodes JSON as a request body is decoded. A schema error is passed through `wrapError`, then thrown. */
  decode(value: unknown, wrapError: (error: StatusError) => StatusError): T;
  /** Is awaited between long steps. It lets other requests go first if that is due, then checks the caller's access. */
  readonly pause?: () => Promise<void> | undefined;
  /** Asks whether the requesting user has another permission. A controller is answered from its built-in rules. */
  may(attributes: Attributes): Promise<boolean>;
  warn(text: string): void;
  readonly annotate: Annotate;
}

/** A plug-in refuses by throwing a StatusError. A write that is retried is admitted again. */
export interface AdmissionPlugin {
  /** Sees the object as sent or patched, with defaults, before the kind's strategy resets or validates any of it. */
  mutate?(request: AdmissionRequest): Awaitable<void>;
  /** Sees the object as it will be stored, and must not change it. */
  validate?(request: AdmissionRequest): Awaitable<void>;
}

/** Is thrown in validation to end a create as if its commit had found the name taken. */
export class NameTakenError extends Error {}

/** Runs `work` at once, unless the objects are heavy and must first be parsed in slices. */
export function whenLoaded(request: AdmissionRequest, work: () => Awaitable<void>): Awaitable<void> {
  return request.load ? request.load().then(work) : work();
}

export function createsPod({ operation, resource, subresource }: AdmissionRequest): boolean {
  return resource === PODS && operation === "CREATE" && subresource === "";
}

/** Builds the 403 with which a plug-in denies a request. */
export function newForbidden(request: AdmissionRequest, reason: string, causes?: readonly StatusCause[]): StatusError {
  const { name, generateName } = (request.object ?? request.oldObject)?.metadata ?? {};
  return forbidden(request.resource, request.name || name || generateName || "", reason, causes);
}
