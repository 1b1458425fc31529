// What is particular to one kind in the generic verbs.
// Upstream: k8s.io/apiserver/pkg/registry/rest/create.go and k8s.io/apiserver/pkg/registry/rest/update.go.

import type { Awaitable } from "../base/async.ts";
import type { Causes } from "../model/causes.ts";
import type { ResourceType } from "../model/kinds.ts";
import type { NameRule } from "../model/names.ts";
import type { KubeObject, ResourceId } from "../model/objects.ts";
import type { Caller } from "./caller.ts";

/** What a strategy sees of a request. `subresource`, `namespace` and `name` are the URL's, and "" where it has none. */
export interface StrategyContext {
  readonly caller: Caller;
  readonly kind: { readonly type: ResourceType };
  readonly subresource: string;
  readonly namespace: string;
  readonly name: string;
  readonly dryRun: boolean;
}

/** Where and in which form a kind's objects are stored. Neither function may change its argument. */
export interface Storage {
  readonly resource: ResourceId;
  read(stored: KubeObject): KubeObject;
  write(object: KubeObject): KubeObject;
  /** What a read of a written object gives, where that is not the object itself. */
  readBack?(object: KubeObject): KubeObject;
}

/** Where a kind departs from the common rules. The steps of a write are listed in the order in which they run. */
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
  validate?(object: T, old: T | undefined, subresource: string, warn: (text: string) => void): Awaitable<Causes>;

  /** Seconds for which a deleted object stays. Without this, it has no grace. */
  gracePeriod?(object: T, requested: number | undefined): number;
  /** Marks an object on its first delete. */
  beginDeletion?(object: T): void;
  /** Whether something besides `metadata.finalizers` keeps a deleted object. */
  holdsDeletion?(object: T): boolean;
}
