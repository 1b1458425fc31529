// The update verb, through which patch and apply also write.
// Upstream: k8s.io/apiserver/pkg/registry/rest/update.go.
import { cloneJson, equivalent } from "../base/json.ts";
import { invalidValue } from "../model/causes.ts";
import type { KubeObject } from "../model/objects.ts";
import { conflict, notFound } from "../model/status.ts";
import { keyOf } from "../store/encoding.ts";
import { buildAdmissionRequest, runMutatingAdmission } from "./admission.ts";
import { createNamed } from "./create.ts";
import { checkName, placeInNamespace, refuseIfInvalid } from "./decode.ts";
import { isReadyForRemoval } from "./delete.ts";
import { isUnchanged, recordUpdate } from "./managed-fields.ts";
import type { Registry, RequestContext } from "./request-context.ts";
import {
  type Attempt,
  CONFLICT,
  checkPreconditions,
  commit,
  findObject,
  hasStatusSubresource,
  mergeSubresourceWrite,
  retryOnConflict,
  validateWrite,
} from "./write.ts";

export interface Updated {
  readonly object: KubeObject;
  readonly created: boolean;
}

/** Makes the new object from the stored one, which it must not change. Undefined declines to create a missing one. */
export type Revise = (old: KubeObject | undefined) => KubeObject | undefined;

/** PUT. */
export function replaceObject(registry: Registry, ctx: RequestContext, sent: KubeObject): Promise<Updated> {
  checkName(sent, ctx.name);
  return updateObject(registry, ctx, (old) => {
    if (old) checkPreconditions(ctx, old, { uid: sent.metadata.uid });
    else if (!ctx.kind.strategy.createsOnUpdate) return undefined;
    // A client that read a binding before it was deleted must not bring it back by writing it again.
    else if (sent.metadata.uid) throw conflict(ctx.kind.type.id, ctx.name, "the object with this uid was deleted");
    return cloneJson(sent);
  });
}

export function updateObject(registry: Registry, ctx: RequestContext, revise: Revise): Promise<Updated> {
  return retryOnConflict(ctx, async (): Attempt<Updated> => {
    const old = findObject(registry, ctx);
    const sent = old || !ctx.subresource ? revise(old) : undefined;
    if (!sent) throw notFound(ctx.kind.type.id, ctx.name);
    checkName(sent, ctx.name);
    const object = await (old ? replaceStored(registry, ctx, sent, old) : createNamed(registry, ctx, sent));
    return object === CONFLICT ? object : { object, created: !old };
  });
}

async function replaceStored(
  registry: Registry,
  ctx: RequestContext,
  sent: KubeObject,
  old: KubeObject,
): Attempt<KubeObject> {
  recordUpdate(registry, ctx, sent, old);
  const admitted = await runMutatingAdmission(
    registry,
    ctx,
    buildAdmissionRequest(ctx, "UPDATE", { object: sent, oldObject: old }),
  );
  placeInNamespace(admitted, ctx.namespace);
  await ctx.kind.strategy.authorizeWrite?.(admitted, old, ctx);
  checkVersion(ctx, admitted, old);
  const object = prepareForUpdate(ctx, admitted, old);
  await validateWrite(registry, ctx, object, old);
  if (isReadyForRemoval(ctx, object)) return (await commit(registry, ctx, old, undefined)) ? object : CONFLICT;
  if (!isUnchanged(object, old) || isStale(registry, ctx, old))
    return (await commit(registry, ctx, old, object)) ? object : CONFLICT;
  return old;
}

/** An update that changes nothing is how an object is moved to a new encryption key. */
function isStale(
  { store }: Registry,
  ctx: RequestContext,
  { metadata: { namespace = "", name = "" } }: KubeObject,
): boolean {
  return store.atRest.stale.has(keyOf(ctx.kind.storage.resource, namespace, name));
}

function checkVersion(ctx: RequestContext, { metadata: { resourceVersion } }: KubeObject, old: KubeObject): void {
  if (!resourceVersion || resourceVersion === "0") {
    if (!ctx.kind.strategy.updateNeedsVersion) return;
    refuseIfInvalid(ctx, ctx.name, [invalidValue("metadata.resourceVersion", 0, "must be given for an update")]);
  }
  if (resourceVersion === old.metadata.resourceVersion) return;
  throw conflict(ctx.kind.type.id, ctx.name, "the object has been modified; read it again and repeat your change");
}

/** The object to store: the fields that this write may change come from `sent`, and the others from `old`. */
function prepareForUpdate(ctx: RequestContext, sent: KubeObject, old: KubeObject): KubeObject {
  const { strategy } = ctx.kind;
  const object = ctx.subresource ? mergeSubresourceWrite(ctx, sent, old) : sent;
  if (!ctx.subresource && hasStatusSubresource(ctx)) object.status = cloneJson(old.status);
  keepServerMetadata(object, old);
  strategy.prepare?.(object, old, ctx);
  if (strategy.tracksGeneration && !equivalent(desiredState(ctx, object), desiredState(ctx, old))) {
    object.metadata.generation = (old.metadata.generation ?? 0) + 1;
  }
  return object;
}

function keepServerMetadata(object: KubeObject, { metadata: old }: KubeObject): void {
  const { selfLink, ...metadata } = object.metadata;
  object.metadata = {
    ...metadata,
    uid: metadata.uid ?? old.uid,
    resourceVersion: old.resourceVersion,
    generation: old.generation,
    creationTimestamp: old.creationTimestamp,
    deletionTimestamp: old.deletionTimestamp ?? metadata.deletionTimestamp,
    deletionGracePeriodSeconds: metadata.deletionGracePeriodSeconds ?? old.deletionGracePeriodSeconds,
  };
}

function desiredState(ctx: RequestContext, { metadata, status, ...rest }: KubeObject): unknown {
  return hasStatusSubresource(ctx) ? rest : { ...rest, status };
}
