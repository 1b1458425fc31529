// What is particular to one kind in the generic verbs.
// Upstream: k8s.io/apiserver/pkg/registry/rest/create.go and k8s.io/apiserver/pkg/registry/rest/update.go.

import type { Awaitable } from "../base/async.ts";
import type { Causes } from "../model/causes.ts";
import type { ResourceType } from "../model/kinds.ts";
import type { NameRule } from "../model/names.ts";
import type { KubeObject, ResourceId } from "../model/objects.ts";
import type { Bound } from "./bounds.ts";
import type { Caller } from "./caller.ts";
import type { Converter } from "./converter.ts";

/** What a strategy sees of a request. `subresource`, `namespace` and `name` are the URL's, and "" where it has none. */
export interface StrategyContext {
  readonly caller: Caller;
  readonly kind: { readonly type: ResourceType };
  readonly subresource: string;
  readonly namespace: string;
  readonly name: string;
  readonly dryRun: boolean;
}

/** Gives up a validation that would hold up the main thread. It is then run again on a worker thread. */
export class TooSlowError extends Error {}

/** Where and in which form a kind's objects are stored. Neither function may change its argument. */
export interface Storage {
  readonly resource: ResourceId;
  read(stored: KubeObject): KubeObject;
  /** As `read`, with a `yield` wherever the read of a large object can pause. */
  readInSteps?(stored: KubeObject): Generator<void, KubeObject>;
  write(object: KubeObject): KubeObject;
  /** What a read of a written object gives, where that is not the object itself. */
  readBack?(object: KubeObject): KubeObject;
  /** For a custom kind: converts an object from any of its versions to this one, and adds no defaults. */
  convert?(object: KubeObject): KubeObject;
  /** Present if a webhook converts. The functions above then work only within its `run`. */
  readonly converter?: Converter;
  /** Whether the stored JSON is of another version than a write would store. */
  isOutdated?(json: string): boolean;
  /** Throws if nothing may be stored now. It is asked after each phase of admission, and last before the commit. */
  checkWritable?(isCreate: boolean): void;
}

export interface AllocationContext {
  readonly dryRun: boolean;
  warn(text: string): void;
}

/** An object with values that no other may have. They are its own only once it is stored: see `allocation.ts`. */
export interface Allocation<T> {
  /** The very object that was given, if it lacked nothing. */
  readonly object: T;
  /** Whether it has any such value that the stored object has not. */
  readonly takesAny: boolean;
  isStillFree(): boolean;
  /** Until then this server picks none of the same values, since a write that must try again is admitted again. */
  end(): void;
}

/** Changes neither object. Throws if a value cannot be had. */
export type Allocator<T> = (object: T, old: T | undefined, ctx: AllocationContext) => Allocation<T>;

/**
 * Where a kind departs from the common rules. The steps of a write are listed in the order in which they run. For a
 * heavy object, all but `authorizeWrite` and `allocate` run on a worker thread, and so can have no effect beyond the object.
 */
export interface Strategy<T extends KubeObject = KubeObject> {
  /** A DNS subdomain, unless given. */
  readonly name?: NameRule;
  /** Defined by a CustomResourceDefinition, so it has neither merge keys nor a protobuf form. */
  readonly isCustom?: boolean;
  readonly createsOnUpdate?: boolean;
  readonly updateNeedsVersion?: boolean;
  readonly tracksGeneration?: boolean;
  readonly keepsStatusOnCreate?: boolean;
  readonly finalizersNeedDomain?: boolean;
  /** A delete answers with the object and not with a Status. */
  readonly returnsDeleted?: boolean;
  /** What field selectors can name, besides the name and the namespace. */
  readonly fields?: Readonly<Record<string, (object: T) => string>>;

  /** For a version whose objects are kept in the form of another. */
  readonly storage?: Storage;

  /** Fills in a decoded object, before admission. Idempotent. */
  defaults?(object: T): void;
  /** Refuses a write that its author may not make, such as an escalation. It runs after each phase of admission. */
  authorizeWrite?(object: T, old: T | undefined, ctx: StrategyContext): Awaitable<void>;
  /** Copies into `result` what a write to this subresource takes besides metadata. `status` needs no entry. */
  readonly subresources?: Readonly<Record<string, { take(result: T, sent: T, old: T): void }>>;
  /** Sets or resets what the server owns. */
  prepare?(object: T, old: T | undefined, ctx: StrategyContext): void;
  /** The server's limits on what the kind adds to the indexes. They are no part of what makes an object valid. */
  readonly bounds?: readonly Bound<T>[];
  /** If it `mustBeQuick` and its cost does not follow the object's size, it may throw a `TooSlowError`. */
  validate?(
    object: T,
    old: T | undefined,
    subresource: string,
    warn: (text: string) => void,
    mustBeQuick?: boolean,
  ): Awaitable<Causes>;
  /** It is not asked in a write to a subresource. */
  readonly allocate?: Allocator<T>;

  /** Throws to refuse a delete by name. As upstream, the delete of a collection does not ask. */
  checkDeletion?(object: T): void;
  /** Seconds for which a deleted object stays. Without this, it has no grace. */
  gracePeriod?(object: T, requested: number | undefined): number;
  /** Marks an object on its first delete. */
  beginDeletion?(object: T): void;
  /** Whether something besides `metadata.finalizers` keeps a deleted object. */
  holdsDeletion?(object: T): boolean;
  /** Runs once a request has removed the object, before the answer. */
  afterRemoval?(namespace: string, name: string): Promise<void>;
}
