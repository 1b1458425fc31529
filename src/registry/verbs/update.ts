// The update verb, through which patch and apply also write.
// Upstream: k8s.io/apiserver/pkg/registry/rest/update.go.

import type { Clock } from "../../base/clock.ts";
import { cloneJson, equivalent } from "../../base/json.ts";
import { invalidValue } from "../../model/causes.ts";
import type { KubeObject } from "../../model/objects.ts";
import { conflict, notFound } from "../../model/status.ts";
import { keyOf } from "../../store/encoding.ts";
import { admitWrite } from "../admission.ts";
import type { Registry, RequestContext, Stage } from "../request-context.ts";
import { withAllocation } from "../write/allocation.ts";
import { checkName, refuseIfInvalid } from "../write/decode.ts";
import { LazyObject } from "../write/lazy.ts";
import { isUnchanged, recordUpdate } from "../write/managed-fields.ts";
import { spelledAs } from "../write/same-amounts.ts";
import { runStage } from "../write/stage.ts";
import {
  type Attempt,
  CONFLICT,
  checkPreconditions,
  commitWrite,
  hasStatusSubresource,
  mergeSubresourceWrite,
  serializeAndValidate,
  validateWrite,
  withStored,
} from "../write/steps.ts";
import { createNamed, startCreate } from "./create.ts";
import { isReadyForRemoval } from "./delete.ts";

export interface Updated {
  readonly object: LazyObject;
  readonly created: boolean;
}

/** The output of a stage that makes the new object from the stored one, which it must not change. */
export interface Revised {
  /** Undefined declines to create a missing object. */
  readonly sent: LazyObject | undefined;
}

/** The last step of such a stage. */
export function startUpdate(clock: Clock, ctx: RequestContext, sent: LazyObject, old: LazyObject | undefined): Revised {
  checkName(sent.value, ctx.name);
  if (old) recordUpdate(clock, ctx, sent.value, old.value);
  else startCreate(clock, ctx, sent.value);
  return { sent };
}

/** PUT. */
export function replaceObject(registry: Registry, ctx: RequestContext, sent: LazyObject): Promise<Updated> {
  checkName({ metadata: sent.identity }, ctx.name);
  return updateObject(registry, ctx, REPLACE, { sent }, sent.weight);
}

export const REPLACE: Stage<{ sent: LazyObject; old: LazyObject | undefined }, Revised> = {
  name: "replace an object",
  run(ctx, { sent, old }, clock) {
    const { uid } = sent.identity;
    if (old) checkPreconditions(ctx, { metadata: old.identity }, { uid });
    else if (!ctx.kind.strategy.createsOnUpdate) return { sent: undefined };
    // A client that read a binding before it was deleted must not bring it back by writing it again.
    else if (uid) throw conflict(ctx.kind.type.id, ctx.name, "the object with this uid was deleted");
    return startUpdate(clock, ctx, LazyObject.of(cloneJson(sent.value), sent.weight), old);
  },
};

/** `revise` gets `input`, which has this weight, and the stored object. */
export function updateObject<Input extends object>(
  registry: Registry,
  ctx: RequestContext,
  revise: Stage<Input & { old: LazyObject | undefined }, Revised>,
  input: Input,
  weight: number,
): Promise<Updated> {
  return withStored(registry, ctx, ctx.name, async (old): Attempt<Updated> => {
    if (!old && ctx.subresource) throw notFound(ctx.kind.type.id, ctx.name);
    const { sent } = await runStage(registry, ctx, revise, { ...input, old }, weight + (old?.weight ?? 0));
    if (!sent) throw notFound(ctx.kind.type.id, ctx.name);
    const object = await (old ? replaceStored(registry, ctx, sent, old) : createNamed(registry, ctx, sent));
    return object === CONFLICT ? object : { object, created: !old };
  });
}

async function replaceStored(
  registry: Registry,
  ctx: RequestContext,
  sent: LazyObject,
  old: LazyObject,
): Attempt<LazyObject> {
  const admitted = await admitWrite(registry, ctx, "mutate", sent, old);
  const weight = Math.max(admitted.weight, old.weight);
  const finished = await runStage(registry, ctx, FINISH_UPDATE, { admitted, old, weight }, weight);
  const { allocate } = ctx.kind.strategy;
  if (!allocate || ctx.subresource || finished.effect === "removal")
    return admitAndCommit(registry, ctx, finished, old);
  return withAllocation(ctx, allocate, finished.object, old, (allocating, object) => {
    if (object === finished.object) return admitAndCommit(registry, allocating, finished, old);
    const effect = isUnchanged(object.value, old.value) ? "none" : "change";
    return admitAndCommit(registry, allocating, { object, effect }, old);
  });
}

interface Finished {
  readonly object: LazyObject;
  readonly effect: "removal" | "change" | "none";
}

async function admitAndCommit(
  registry: Registry,
  ctx: RequestContext,
  { object, effect }: Finished,
  old: LazyObject,
): Attempt<LazyObject> {
  const isSkipped = effect === "none" && !isStale(registry, ctx);
  const next = isSkipped || effect === "removal" ? undefined : await serializeAndValidate(registry, ctx, object, old);
  if (!next) await admitWrite(registry, ctx, "validate", object, old);
  if (isSkipped) return old;
  return (await commitWrite(registry, ctx, old, next)) ? object : CONFLICT;
}

export const FINISH_UPDATE: Stage<{ admitted: LazyObject; old: LazyObject; weight: number }, Finished> = {
  name: "finish an update",
  async run(ctx, { admitted, old, weight }) {
    checkVersion(ctx, admitted.value, old.value);
    const value = mergeUpdate(ctx, admitted.value, old.value);
    // A custom object's quantities are plain text.
    const compared = ctx.kind.strategy.isCustom ? old.value : spelledAs(old.value, value, ctx.kind.schema);
    ctx.kind.strategy.prepare?.(value, compared, ctx);
    countGeneration(ctx, value, compared);
    await validateWrite(ctx, value, compared);
    const object = LazyObject.of(value, weight);
    if (isReadyForRemoval(ctx, value)) return { object, effect: "removal" };
    return { object, effect: isUnchanged(value, old.value) ? "none" : "change" };
  },
};

/** An update that changes nothing is how an object is moved to a new encryption key or storage version. */
function isStale({ store }: Registry, { kind, namespace, name }: RequestContext): boolean {
  const { resource, isOutdated } = kind.storage;
  if (store.atRest.stale.has(keyOf(resource, namespace, name))) return true;
  const value = isOutdated && store.getValue(resource, namespace, name);
  return value !== undefined && isOutdated?.(value.json()) === true;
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
function mergeUpdate(ctx: RequestContext, sent: KubeObject, old: KubeObject): KubeObject {
  const object = ctx.subresource ? mergeSubresourceWrite(ctx, sent, old) : sent;
  if (!ctx.subresource && hasStatusSubresource(ctx)) object.status = cloneJson(old.status);
  keepServerMetadata(object, old);
  return object;
}

function countGeneration(ctx: RequestContext, object: KubeObject, old: KubeObject): void {
  if (ctx.kind.strategy.tracksGeneration && !equivalent(desiredState(ctx, object), desiredState(ctx, old)))
    object.metadata.generation = (old.metadata.generation ?? 0) + 1;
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
