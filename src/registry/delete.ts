// The delete and deletecollection verbs, with grace periods and finalizers.
// Upstream: k8s.io/apiserver/pkg/registry/rest/delete.go.
import { SECOND, timestamp } from "../base/clock.ts";
import { cloneJson, equalJson } from "../base/json.ts";
import type { KubeObject, ObjectMeta, ResourceId } from "../model/objects.ts";
import { EVENTS } from "../model/types/core.ts";
import { buildAdmissionRequest, runAdmission } from "./admission.ts";
import { FOREGROUND, ORPHAN } from "./metadata.ts";
import type { DeleteOptions } from "./options.ts";
import type { Registry, RequestContext } from "./request-context.ts";
import { type Attempt, CONFLICT, checkPreconditions, commit, findObject, getObject, retryOnConflict } from "./write.ts";

export interface Deleted {
  readonly object: KubeObject;
  /** False while a grace period or a finalizer keeps the object. */
  readonly gone: boolean;
}

/** Keeps the end of a grace period a time that can be written down. */
const MAX_GRACE_SECONDS = 2 ** 32;
const ITEMS_AT_ONCE = 64;
const ORPHAN_BY_DEFAULT = new Set<ResourceId>(["replicationcontrollers", "jobs.batch"]);

export function deleteObject(registry: Registry, ctx: RequestContext, options: DeleteOptions): Promise<Deleted> {
  return retryOnConflict(ctx, () => admitAndDelete(registry, ctx, getObject(registry, ctx), options));
}

/** Deletes the listed objects that still exist and still match. The first refusal ends it. */
export async function deleteEach(
  registry: Registry,
  ctx: RequestContext,
  options: DeleteOptions,
  { items, matches }: { items: readonly KubeObject[]; matches(object: KubeObject): boolean },
): Promise<void> {
  const deleteItem = ({ metadata: { name = "" } }: KubeObject): Promise<unknown> =>
    retryOnConflict(ctx, async () => {
      const stored = findObject(registry, { ...ctx, name });
      return stored && matches(stored) ? admitAndDelete(registry, ctx, stored, options) : undefined;
    });
  for (let start = 0; start < items.length; start += ITEMS_AT_ONCE) {
    const outcomes = await Promise.allSettled(items.slice(start, start + ITEMS_AT_ONCE).map(deleteItem));
    for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
  }
}

async function admitAndDelete(
  registry: Registry,
  ctx: RequestContext,
  stored: KubeObject,
  options: DeleteOptions,
): Attempt<Deleted> {
  const request = buildAdmissionRequest({ ...ctx, options }, "DELETE", { oldObject: stored });
  await runAdmission(registry, ctx, "mutate", request);
  checkPreconditions(ctx, stored, options.preconditions);
  await runAdmission(registry, ctx, "validate", request);
  return deleteAdmitted(registry, ctx, stored, cloneJson(stored), options);
}

/** Marks or removes `stored`. `marked` is a copy of it, with whatever else the mark is to carry. */
export async function deleteAdmitted(
  registry: Registry,
  ctx: RequestContext,
  stored: KubeObject,
  marked: KubeObject,
  options: DeleteOptions,
): Attempt<Deleted> {
  mark(registry, ctx, marked, options);
  const gone = isReadyForRemoval(ctx, marked);
  // Those who watch a kind with grace periods expect to see the mark before the object goes.
  const showsMark = (!gone || ctx.kind.strategy.gracePeriod !== undefined) && !equalJson(marked, stored);
  if (showsMark && !(await commit(registry, ctx, stored, marked))) return CONFLICT;
  const object = showsMark ? marked : stored;
  if (gone && !(await commit(registry, ctx, object, undefined))) {
    // Whoever saw the mark may have removed the object first. This delete has succeeded all the same.
    const now = findObject(registry, { ...ctx, name: stored.metadata.name ?? "" });
    if (!showsMark || now?.metadata.uid === stored.metadata.uid) return CONFLICT;
  }
  return { object, gone };
}

export function isReadyForRemoval({ kind }: RequestContext, object: KubeObject): boolean {
  const { deletionTimestamp, deletionGracePeriodSeconds, finalizers } = object.metadata;
  return (
    Boolean(deletionTimestamp) &&
    !deletionGracePeriodSeconds &&
    !finalizers?.length &&
    !kind.strategy.holdsDeletion?.(object)
  );
}

function mark(
  { clock }: Registry,
  { kind: { strategy, storage } }: RequestContext,
  object: KubeObject,
  options: DeleteOptions,
): void {
  const { metadata } = object;
  const asked = options.gracePeriodSeconds;
  const requested = asked !== undefined && asked < 0 ? 1 : asked;
  if (metadata.deletionTimestamp) shortenGrace(metadata, requested, clock.now());
  else {
    const grace = Math.min(strategy.gracePeriod?.(object, requested) ?? 0, MAX_GRACE_SECONDS);
    metadata.deletionTimestamp = timestamp(clock.now() + grace * SECOND);
    if (!strategy.beginDeletion) metadata.deletionGracePeriodSeconds = grace;
    if (metadata.generation) metadata.generation++;
    strategy.beginDeletion?.(object);
  }
  setPropagation(storage.resource, metadata, options);
}

function shortenGrace(metadata: ObjectMeta, requested: number | undefined, now: number): void {
  const current = metadata.deletionGracePeriodSeconds ?? 0;
  if (requested === undefined || requested >= current) return;
  const end = Date.parse(metadata.deletionTimestamp ?? "") - (current - requested) * SECOND;
  metadata.deletionTimestamp = timestamp(Math.max(end, now));
  metadata.deletionGracePeriodSeconds = end < now ? Math.min(requested, 1) : requested;
}

/** The garbage collector learns from these finalizers what to do with the dependents. */
function setPropagation(resource: ResourceId, metadata: ObjectMeta, options: DeleteOptions): void {
  const finalizers = metadata.finalizers ?? [];
  const wanted = propagationFinalizer(resource, finalizers, options);
  const kept = finalizers.filter((name) => name === wanted || !isPropagation(name));
  if (wanted && !kept.includes(wanted)) kept.push(wanted);
  if (kept.length > 0) metadata.finalizers = kept;
  else delete metadata.finalizers;
}

/** The request decides, else a finalizer that the object already has, else its kind. */
function propagationFinalizer(
  resource: ResourceId,
  finalizers: readonly string[],
  { propagationPolicy, orphanDependents }: DeleteOptions,
): string | undefined {
  if (resource === EVENTS) return undefined;
  if (orphanDependents || propagationPolicy === "Orphan") return ORPHAN;
  if (propagationPolicy === "Foreground") return FOREGROUND;
  if (propagationPolicy !== undefined || orphanDependents !== undefined) return undefined;
  return finalizers.find(isPropagation) ?? (ORPHAN_BY_DEFAULT.has(resource) ? ORPHAN : undefined);
}

function isPropagation(finalizer: string): boolean {
  return finalizer === ORPHAN || finalizer === FOREGROUND;
}
