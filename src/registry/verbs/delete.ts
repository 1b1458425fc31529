// The delete and deletecollection verbs, with grace periods and finalizers.
// Upstream: k8s.io/apiserver/pkg/registry/rest/delete.go.
import { type Clock, SECOND, timestamp } from "../../base/clock.ts";
import { cloneJson, equalJson } from "../../base/json.ts";
import { OneAtATime } from "../../base/one-at-a-time.ts";
import { nextSlice, sliceIsOver } from "../../base/time-slices.ts";
import { apiVersionOf, type KubeObject, type ObjectMeta, type ResourceId } from "../../model/objects.ts";
import { notFound } from "../../model/status.ts";
import { EVENTS } from "../../model/types/core.ts";
import { parseKey } from "../../store/encoding.ts";
import { StoreFullError } from "../../store/store-full.ts";
import type { StoredValue } from "../../store/stored-value.ts";
import { buildLazyRequest, runAdmission } from "../admission.ts";
import type { ServedKind } from "../catalog.ts";
import { FOREGROUND, ORPHAN } from "../metadata.ts";
import type { DeleteOptions } from "../options.ts";
import type { Registry, RequestContext, Stage } from "../request-context.ts";
import { MAX_BYTES_IN_ONE_STEP } from "../shared-reads.ts";
import { LazyObject } from "../write/lazy.ts";
import { runStage } from "../write/stage.ts";
import { type Attempt, CONFLICT, checkPreconditions, commitWrite, serialize, withStored } from "../write/steps.ts";
import { requireForcedRemoval } from "./delete-when-full.ts";
import type { Listing } from "./list.ts";

export interface Deleted {
  readonly object: LazyObject;
  /** False while a grace period or a finalizer keeps the object. */
  readonly gone: boolean;
}

/** Keeps the end of a grace period a time that can be written down. */
const MAX_GRACE_SECONDS = 2 ** 32;
const ITEMS_AT_ONCE = 64;
const ORPHAN_BY_DEFAULT = new Set<ResourceId>(["replicationcontrollers", "jobs.batch"]);

const largeDeletes = new WeakMap<Registry, OneAtATime>();

export function deleteObject(registry: Registry, ctx: RequestContext, options: DeleteOptions): Promise<Deleted> {
  return inTurn(registry, ctx, (stored) => {
    if (!stored) throw notFound(ctx.kind.type.id, ctx.name);
    return admitAndDelete(registry, ctx, stored, options);
  });
}

/** Deletes the listed objects that still exist and still match. The first refusal ends it. */
export async function deleteEach(
  registry: Registry,
  ctx: RequestContext,
  options: DeleteOptions,
  { items, selection }: Listing,
): Promise<void> {
  const deleteItem = (name: string): Promise<unknown> =>
    inTurn(registry, { ...ctx, name }, async (stored) =>
      stored && selection.matches(stored.value) ? admitAndDelete(registry, ctx, stored, options) : undefined,
    );
  const started: Promise<unknown>[] = [];
  const refusals: unknown[] = [];
  let bytes = 0;
  for (const item of items()) {
    if (sliceIsOver()) await nextSlice(ctx.caller.quotaKey);
    const listed = await item;
    if (!listed) continue;
    const { name } = parseKey(listed.key);
    bytes += sizeOf(registry, { ...ctx, name });
    started.push(deleteItem(name).catch((thrown) => refusals.push(thrown)));
    if (started.length < ITEMS_AT_ONCE && bytes < MAX_BYTES_IN_ONE_STEP) continue;
    await Promise.all(started.splice(0));
    bytes = 0;
    if (refusals.length > 0) break;
  }
  await Promise.all(started);
  if (refusals.length > 0) throw refusals[0];
}

/**
 * The list of what was deleted is read from the history as it is sent. An object that has left the history by then, as
 * when more was deleted than it holds, is shown by its name alone.
 */
export function withNamesOfWhatIsGone(listing: Listing, { type }: ServedKind): Listing {
  const nameOnly = ({ key }: StoredValue): KubeObject => {
    const { namespace, name } = parseKey(key);
    return { kind: type.kind, apiVersion: apiVersionOf(type), metadata: { name, namespace: namespace || undefined } };
  };
  return {
    ...listing,
    *items() {
      for (const item of listing.items()) yield Promise.resolve(item).then((value) => value?.orElse(nameOnly(value)));
    },
  };
}

/** A delete holds its object parsed until it is stored, so each user deletes one large object at a time. */
function inTurn<T>(
  registry: Registry,
  ctx: RequestContext,
  attempt: (stored: LazyObject | undefined) => Attempt<T>,
): Promise<T> {
  const user = ctx.caller.quotaKey;
  const run = (): Promise<T> => withStored(registry, ctx, ctx.name, attempt);
  if (sizeOf(registry, ctx) <= MAX_BYTES_IN_ONE_STEP) return run();
  const queue = largeDeletes.get(registry) ?? new OneAtATime();
  largeDeletes.set(registry, queue);
  return queue.run(user, run);
}

function sizeOf({ store }: Registry, { kind, namespace, name }: RequestContext): number {
  return store.getValue(kind.storage.resource, namespace, name)?.size ?? 0;
}

async function admitAndDelete(
  registry: Registry,
  ctx: RequestContext,
  stored: LazyObject,
  options: DeleteOptions,
): Attempt<Deleted> {
  const request = buildLazyRequest({ ...ctx, options }, "DELETE", undefined, stored);
  await runAdmission(registry, ctx, "mutate", request, stored.weight);
  checkPreconditions(ctx, { metadata: stored.identity }, options.preconditions);
  await runAdmission(registry, ctx, "validate", request, stored.weight);
  return deleteAdmitted(registry, ctx, stored, options);
}

/** Marks or removes `stored`. `changed` is a copy of it, with whatever else the mark is to carry. */
export async function deleteAdmitted(
  registry: Registry,
  ctx: RequestContext,
  stored: LazyObject,
  options: DeleteOptions,
  changed?: LazyObject,
): Attempt<Deleted> {
  let { marked, gone } = await runStage(registry, ctx, MARK_DELETED, { stored, changed, options }, stored.weight);
  try {
    if (marked && !(await commitWrite(registry, ctx, stored, await serialize(registry, ctx, marked)))) return CONFLICT;
  } catch (thrown) {
    if (!(thrown instanceof StoreFullError && marked)) throw thrown;
    if (!gone) await requireForcedRemoval(ctx, marked.value, options, thrown);
    [gone, marked] = [true, undefined];
  }
  const object = marked ?? stored;
  if (gone && !(await commitWrite(registry, ctx, object, undefined))) {
    // Whoever saw the mark may have removed the object first. This delete has succeeded all the same.
    const now = registry.store.getMetadata(ctx.kind.storage.resource, ctx.namespace, stored.identity.name ?? "");
    if (!marked || now?.uid === stored.identity.uid) return CONFLICT;
  }
  return { object, gone };
}

/** `marked` is undefined unless the mark is to be stored. */
export const MARK_DELETED: Stage<
  { stored: LazyObject; changed: LazyObject | undefined; options: DeleteOptions },
  { marked: LazyObject | undefined; gone: boolean }
> = {
  name: "mark an object as deleted",
  run(ctx, { stored, changed, options }, clock) {
    const { value } = stored;
    if (ctx.name) ctx.kind.strategy.checkDeletion?.(value);
    // Only `beginDeletion` marks more than the metadata's own members.
    const marked =
      changed?.value ??
      (ctx.kind.strategy.beginDeletion ? cloneJson(value) : { ...value, metadata: { ...value.metadata } });
    mark(clock, ctx, marked, options);
    const gone = isReadyForRemoval(ctx, marked);
    // Those who watch a kind with grace periods expect to see the mark before the object goes.
    const showsMark = (!gone || ctx.kind.strategy.gracePeriod !== undefined) && !equalJson(marked, value);
    return { marked: showsMark ? LazyObject.of(marked, stored.weight) : undefined, gone };
  },
};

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
  clock: Clock,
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
