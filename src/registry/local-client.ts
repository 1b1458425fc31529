// The client of the controllers and of the server itself.
// Upstream: k8s.io/apiserver/pkg/server/config_selfclient.go.
import { type Authorizer, allows } from "../authz/authorizer.ts";
import type { JsonObject } from "../base/json.ts";
import type { Log } from "../base/log.ts";
import { NO_AUDIT } from "../model/annotate.ts";
import { type Attributes, resourceAttributesFor } from "../model/attributes.ts";
import { notAuthorized } from "../model/forbidden.ts";
import { type KubeObject, parseApiVersion, type ResourceId } from "../model/objects.ts";
import { noSuchPath } from "../model/status.ts";
import type { UserInfo } from "../model/users.ts";
import { applyObject } from "./apply.ts";
import type { Caller } from "./caller.ts";
import type { ServedKind } from "./catalog.ts";
import { createObject } from "./create.ts";
import { decodeObject } from "./decode.ts";
import { deleteObject } from "./delete.ts";
import type { DeleteOptions } from "./options.ts";
import type { Registry, RequestContext } from "./request-context.ts";
import { replaceObject } from "./update.ts";

export interface LocalIdentity {
  readonly user: UserInfo;
  readonly authorizer: Authorizer;
  /** Its name in `managedFields`. */
  readonly fieldManager: string;
  /** Gets the warnings of its writes. */
  readonly log: Log;
  /** Throws to stop a write. It is asked before admission, and again right before each commit. */
  readonly guard?: () => void;
}

/** Writes from inside the process: authorized, admitted and validated like any other, without the socket. */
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

  async create<T extends KubeObject>(resource: ResourceId<T>, object: T): Promise<T> {
    const ctx = await this.#authorize("create", resource, object.metadata.namespace, "");
    return (await createObject(this.#registry, ctx, decodeOwn(ctx, object))) as T;
  }

  /** An object that has a version is written only over that version. */
  async update<T extends KubeObject>(resource: ResourceId<T>, object: T, subresource = ""): Promise<T> {
    const ctx = await this.#authorize("update", resource, object.metadata.namespace, object.metadata.name, subresource);
    return (await replaceObject(this.#registry, ctx, decodeOwn(ctx, object))).object as T;
  }

  /** A forced server-side apply, in the version that the object names. It creates an object that is missing. */
  async apply<T extends KubeObject>(
    resource: ResourceId<T>,
    object: T,
    manager = this.#identity.fieldManager,
  ): Promise<T> {
    const { namespace, name } = object.metadata;
    const ctx = await this.#authorize("patch", resource, namespace, name);
    const kind = this.#inVersion(ctx.kind, object.apiVersion ?? "");
    const body = { value: { ...object } as JsonObject, duplicateFields: [], fieldValidation: "Strict" } as const;
    return (await applyObject(this.#registry, { ...ctx, kind }, { ...body, manager, force: true })).object as T;
  }

  /** Deletes this very object, and never a later one of the same name. */
  async delete(resource: ResourceId, { metadata }: KubeObject, options: DeleteOptions = {}): Promise<void> {
    const ctx = await this.#authorize("delete", resource, metadata.namespace, metadata.name);
    await deleteObject(this.#registry, ctx, {
      ...options,
      preconditions: { uid: metadata.uid, ...options.preconditions },
    });
  }

  #inVersion({ type }: ServedKind, apiVersion: string): ServedKind {
    const kind = this.#registry.catalog.find(type.group, parseApiVersion(apiVersion).version, type.plural);
    if (!kind) throw noSuchPath();
    return kind;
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
    const { catalog } = this.#registry;
    // Objects must be removable even when none of their versions is served.
    const kind = (verb === "delete" && catalog.stored(resource)) || catalog.preferred(resource);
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

function decodeOwn(ctx: RequestContext, value: KubeObject): KubeObject {
  return decodeObject(ctx, { value, duplicateFields: [], fieldValidation: "Warn" });
}
