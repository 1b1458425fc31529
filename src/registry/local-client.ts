// The client of the controllers and of the server itself.
// Upstream: k8s.io/apiserver/pkg/server/config_selfclient.go.
import { type Authorizer, allows } from "../authz/authorizer.ts";
import type { Log } from "../base/log.ts";
import { nextSlice, sliceIsOver } from "../base/time-slices.ts";
import { NO_AUDIT } from "../model/annotate.ts";
import { type Attributes, resourceAttributesFor } from "../model/attributes.ts";
import { notAuthorized } from "../model/forbidden.ts";
import { apiVersionOf, type KubeObject, type ObjectMeta, parseApiVersion, type ResourceId } from "../model/objects.ts";
import { noSuchPath } from "../model/status.ts";
import type { UserInfo } from "../model/users.ts";
import type { SmallMetadata } from "../store/cluster.ts";
import { memberJson } from "../store/json-members.ts";
import { weighValue } from "../wire/weight.ts";
import type { Caller } from "./caller.ts";
import type { ServedKind } from "./catalog.ts";
import type { DeleteOptions } from "./options.ts";
import type { Registry, RequestContext } from "./request-context.ts";
import { applyObject } from "./verbs/apply.ts";
import { createObject } from "./verbs/create.ts";
import { deleteObject } from "./verbs/delete.ts";
import { patchObject } from "./verbs/patch.ts";
import { replaceObject } from "./verbs/update.ts";
import { LazyJson, type LazyObject } from "./write/lazy.ts";
import { runStage } from "./write/stage.ts";
import { DECODE_OWN } from "./write/steps.ts";

export interface LocalIdentity {
  readonly user: UserInfo;
  readonly authorizer: Authorizer;
  /** Its name in `managedFields`. */
  readonly fieldManager: string;
  /** Gets the warnings of its writes. */
  readonly log: Log;
  /** Throws to stop a write. It is asked before admission, and again right before each commit. */
  readonly guard?: () => void;
  /** Whom its work counts against, if not its own user. */
  readonly quotaKey?: string;
}

/**
 * Writes from inside the process: authorized, admitted and validated like any other, without the socket. Each asks for
 * its slice of time right before the work, as writes that start together would all get past an earlier check.
 */
export class LocalClient {
  readonly #registry: Registry;
  readonly #identity: LocalIdentity;

  constructor(registry: Registry, identity: LocalIdentity) {
    this.#registry = registry;
    this.#identity = identity;
  }

  guardedBy(guard: () => void): LocalClient {
    return new LocalClient(this.#registry, { ...this.#identity, guard });
  }

  /** The same client, with its work, and what follows from it, counted against somebody else. */
  onBehalfOf(quotaKey: string): LocalClient {
    return new LocalClient(this.#registry, { ...this.#identity, quotaKey });
  }

  async create<T extends KubeObject>(resource: ResourceId<T>, object: T): Promise<T> {
    const ctx = await this.#authorize("create", resource, object.metadata.namespace, "");
    if (sliceIsOver()) await nextSlice(ctx.caller.quotaKey);
    return (await createObject(this.#registry, ctx, await this.#decode(ctx, object))).value as T;
  }

  /** An object that has a version is written only over that version. */
  async update<T extends KubeObject>(resource: ResourceId<T>, object: T, subresource = ""): Promise<T> {
    const ctx = await this.#authorize("update", resource, object.metadata.namespace, object.metadata.name, subresource);
    if (sliceIsOver()) await nextSlice(ctx.caller.quotaKey);
    return (await replaceObject(this.#registry, ctx, await this.#decode(ctx, object))).object.value as T;
  }

  /** Replaces fields of the metadata, over the version that `judged` has. The caller need not parse the object. */
  async patchMetadata(resource: ResourceId, judged: SmallMetadata, fields: Partial<ObjectMeta>): Promise<void> {
    const ctx = await this.#authorize("patch", resource, judged.namespace, judged.name);
    if (sliceIsOver()) await nextSlice(ctx.caller.quotaKey);
    const patch = { metadata: { ...fields, resourceVersion: judged.resourceVersion } };
    await patchObject(this.#registry, ctx, {
      type: "merge",
      patch: new LazyJson(patch, weighValue(patch)),
      movesValues: false,
      duplicateFields: [],
      fieldValidation: "Warn",
    });
  }

  /** A forced server-side apply, in the version that the object names. It creates an object that is missing. */
  async apply<T extends KubeObject>(
    resource: ResourceId<T>,
    object: T,
    manager = this.#identity.fieldManager,
  ): Promise<T> {
    const { namespace, name } = object.metadata;
    const ctx = await this.#authorize("patch", resource, namespace, name);
    if (sliceIsOver()) await nextSlice(ctx.caller.quotaKey);
    const kind = this.#inVersion(ctx.kind, object.apiVersion ?? "");
    const body = {
      patch: new LazyJson(object, weighValue(object)),
      duplicateFields: [],
      fieldValidation: "Strict",
    } as const;
    return (await applyObject(this.#registry, { ...ctx, kind }, { ...body, manager, force: true })).object.value as T;
  }

  /** Deletes this very object, and never a later one of the same name. */
  async delete(resource: ResourceId, { metadata }: KubeObject, options: DeleteOptions = {}): Promise<void> {
    const ctx = await this.#authorize("delete", resource, metadata.namespace, metadata.name);
    if (sliceIsOver()) await nextSlice(ctx.caller.quotaKey);
    await deleteObject(this.#registry, ctx, {
      ...options,
      preconditions: { uid: metadata.uid, ...options.preconditions },
    });
  }

  async #decode(ctx: RequestContext, object: KubeObject): Promise<LazyObject> {
    const given = new LazyJson(object, weighValue(object));
    return (await runStage(this.#registry, ctx, DECODE_OWN, { given }, given.weight)).sent;
  }

  #inVersion({ type }: ServedKind, apiVersion: string): ServedKind {
    const kind = this.#registry.catalog.find(type.group, parseApiVersion(apiVersion).version, type.plural);
    if (!kind) throw noSuchPath();
    return kind;
  }

  /** The version in which an object can be read without a conversion webhook. */
  #asStored(resource: ResourceId, namespace: string, name: string): ServedKind | undefined {
    const kind = this.#registry.catalog.stored(resource);
    const json = kind?.storage.converter && this.#registry.store.getValue(resource, namespace, name)?.json();
    const written = json && memberJson(json, "apiVersion");
    return kind?.custom?.versions.find(({ type }) => JSON.stringify(apiVersionOf(type)) === written) ?? kind;
  }

  async #authorize(
    verb: string,
    resource: ResourceId,
    namespace = "",
    name = "",
    subresource = "",
  ): Promise<RequestContext> {
    const { user, authorizer, fieldManager, log, guard = (): void => {} } = this.#identity;
    guard();
    // Objects must be removable even when none of their versions is served, or their conversion webhook is gone.
    const stored = verb === "delete" || verb === "patch" ? this.#asStored(resource, namespace, name) : undefined;
    const kind = stored ?? this.#registry.catalog.preferred(resource);
    const { group, version, plural } = kind.type;
    const may = (action: Attributes): Promise<boolean> => allows(authorizer, { user, action });
    const check = async (asked: string): Promise<void> => {
      const request = {
        user,
        action: resourceAttributesFor(asked, plural, { group, version, subresource, namespace, name }),
      };
      if (!(await may(request.action))) throw notAuthorized(request);
    };
    await check(verb);
    const warn = (warning: string): void => log.warn("a write drew a warning", { resource, namespace, name, warning });
    const caller: Caller = {
      user,
      quotaKey: this.#identity.quotaKey ?? user.username,
      warn,
      annotate: NO_AUDIT,
      may,
      reauthorize: guard,
      reauthorizeIfStale() {},
      authorizeCreate: () => check("create"),
      commit(write) {
        guard();
        return write();
      },
    };
    return { caller, kind, subresource, namespace, name, dryRun: false, fieldManager };
  }
}
