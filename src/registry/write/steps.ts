// The steps that create, update and delete have in common.
// Upstream: k8s.io/apiserver/pkg/registry/generic/registry/store.go.
import type { Awaitable } from "../../base/async.ts";
import { cloneJson, own } from "../../base/json.ts";
import type { Causes } from "../../model/causes.ts";
import { dnsSubdomain } from "../../model/names.ts";
import type { KubeObject } from "../../model/objects.ts";
import { conflict, type StatusCause } from "../../model/status.ts";
import { keyOf } from "../../store/encoding.ts";
import { parseStored, toStoredJson } from "../../store/stored-json.ts";
import type { StoredValue } from "../../store/stored-value.ts";
import { checkGrowth } from "../../wire/patch/bounds.ts";
import { HEAVY, weighJson, weighValue } from "../../wire/weight.ts";
import { admitWrite } from "../admission.ts";
import { boundCauses } from "../bounds.ts";
import { isShownAsStored } from "../catalog.ts";
import { finalizerDomainCauses, metadataCauses, metadataUpdateCauses } from "../metadata.ts";
import type { Registry, RequestContext, Stage } from "../request-context.ts";
import { commitAllocation } from "./allocation.ts";
import { decodeObject, MAX_CAUSES, refuseIfInvalid } from "./decode.ts";
import { type LazyJson, LazyObject } from "./lazy.ts";
import { runPaced, runStage } from "./stage.ts";

/** Returned by an attempt whose commit met another write. */
export const CONFLICT = Symbol("conflict");
export type Attempt<T> = Promise<T | typeof CONFLICT>;

const MAX_ATTEMPTS = 1000;
/** Few objects have more, and a hundred of this size are read and weighed in a few milliseconds. */
const MAX_SMALL_BYTES = 64 * 1024;
const MAX_QUOTED_NAME = 253;

/** Each attempt starts from the stored object and passes admission anew. */
export async function retryOnConflict<T>(ctx: RequestContext, attempt: () => Attempt<T>): Promise<T> {
  for (let attempts = 0; attempts < MAX_ATTEMPTS; attempts++) {
    const result = await attempt();
    if (result !== CONFLICT) return result;
  }
  throw conflict(ctx.kind.type.id, ctx.name, "too many other writes keep changing it; try again");
}

/**
 * As `retryOnConflict`, for an attempt that starts from the stored object of this name. Attempts at a large object take
 * turns, and so do those that have met a conflict: of n at once, each would otherwise be made up to n times.
 */
export async function withStored<T>(
  registry: Registry,
  ctx: RequestContext,
  name: string,
  attempt: (old: LazyObject | undefined) => Attempt<T>,
): Promise<T> {
  const { store, workers } = registry;
  const { resource } = ctx.kind.storage;
  const user = ctx.caller.quotaKey;
  const find = (): StoredValue | undefined => store.getValue(resource, ctx.namespace, name);
  const isLarge = (): boolean => (find()?.size ?? 0) > MAX_SMALL_BYTES;
  const attemptNow = async (): Attempt<T> => {
    const value = find();
    return attempt(value && (await readStored(registry, ctx, value)).object);
  };
  const result = isLarge() ? CONFLICT : await attemptNow();
  if (result !== CONFLICT) return result;
  const attemptLarge = async (): Attempt<T> => runPaced(ctx.caller, HEAVY, attemptNow);
  return workers.inTurn(keyOf(resource, ctx.namespace, name), user, () =>
    retryOnConflict(ctx, () => (isLarge() ? workers.withRoom("stored", user, attemptLarge) : attemptNow())),
  );
}

/** The one place where a write converts from the storage version, as `serialize` is for the way back. */
function readStored(registry: Registry, ctx: RequestContext, value: StoredValue): Awaitable<{ object: LazyObject }> {
  const json = value.json();
  const weight = weighJson(json);
  if (weight >= HEAVY && isShownAsStored(ctx.kind)) {
    const { name, generateName, namespace, uid } = value.metadata();
    const identity = { name, generateName, namespace, uid, resourceVersion: String(value.revision) };
    return { object: LazyObject.fromJson(json, identity, weight) };
  }
  return runStage(registry, ctx, READ_STORED, { json, revision: value.revision, weight }, weight);
}

/** Converts what is stored to the request's version. It keeps its weight, since even its Scale is stored with it. */
export const READ_STORED: Stage<{ json: string; revision: number; weight: number }, { object: LazyObject }> = {
  name: "read a stored object",
  run: (ctx, { json, revision, weight }) => ({
    object: withDefaults(ctx, ctx.kind.storage.read(parseStored(json, revision)), weight),
  }),
};

/** Decodes what a controller gives, as a body would be. */
export const DECODE_OWN: Stage<{ given: LazyJson }, { sent: LazyObject }> = {
  name: "decode a controller's object",
  run: (ctx, { given: { value, weight } }) => ({
    sent: withDefaults(ctx, decodeObject(ctx, { value, duplicateFields: [], fieldValidation: "Warn" }), weight),
  }),
};

/** Holds an object that has just got its defaults. Those of a custom kind can add any amount. */
export function withDefaults({ kind }: RequestContext, object: KubeObject, weight: number): LazyObject {
  return LazyObject.of(object, kind.custom ? Math.max(weight, weighValue(object)) : weight);
}

/** Converts an object to its storage version, and serializes it. */
export const WRITE_STORED: Stage<{ object: LazyObject }, { json: string }> = {
  name: "serialize an object",
  run: ({ kind }, { object }) => ({ json: toStoredJson(kind.storage.write(object.value)) }),
};

/** An object with the JSON that is to be stored for it. A dry run needs none. */
export interface Serialized {
  readonly object: LazyObject;
  readonly json: string | undefined;
}

/**
 * Converts an object to its storage version. This may wait for a thread, so it comes before the last checks of a write:
 * nothing waits between those and the commit.
 */
export function serialize(registry: Registry, ctx: RequestContext, object: LazyObject): Awaitable<Serialized> {
  if (ctx.dryRun) return { object, json: undefined };
  if (isShownAsStored(ctx.kind)) return { object, json: object.json };
  return Promise.resolve(runStage(registry, ctx, WRITE_STORED, { object }, object.weight)).then(({ json }) => ({
    object,
    json,
  }));
}

/**
 * `serialize`, then the validating phase of admission. A conversion webhook may well fail on an object that admission
 * refuses, and then the refusal is the answer.
 */
export async function serializeAndValidate(
  registry: Registry,
  ctx: RequestContext,
  object: LazyObject,
  old: LazyObject | undefined,
): Promise<Serialized> {
  let next: Serialized;
  try {
    next = await serialize(registry, ctx, object);
  } catch (thrown) {
    if (ctx.kind.storage.converter) await admitWrite(registry, ctx, "validate", object, old);
    throw thrown;
  }
  await admitWrite(registry, ctx, "validate", object, old);
  return next;
}

/**
 * Replaces `old` by `next`; without `old` it creates, and without `next` it removes. Sets the object's version.
 * Resolves to false if `old` is no longer what is stored. A dry run stores nothing.
 */
export async function commitWrite(
  registry: Registry,
  ctx: RequestContext,
  old: LazyObject | undefined,
  next: Serialized | undefined,
): Promise<boolean> {
  const { store } = registry;
  const object = next?.object;
  const json = next?.json;
  const { namespace = "", name = "" } = (old ?? object)?.identity ?? {};
  const { resource, checkWritable } = ctx.kind.storage;
  if (ctx.dryRun) return old !== undefined || !store.has(resource, namespace, name);
  const { allocation, caller } = ctx;
  const where = { resource, namespace, name };
  const expected = Number(old?.identity.resourceVersion ?? 0);
  const write = async (): Promise<boolean> => {
    if (object) checkWritable?.(!old);
    if (allocation && !allocation.isStillFree()) return false;
    const revision = await store.commit(where, expected, json, caller.quotaKey, allocation !== undefined);
    if (revision === undefined) return false;
    object?.setVersion(revision);
    if (ctx.receipt) {
      ctx.receipt.object = object;
      ctx.receipt.json = json;
    }
    if (!object) await ctx.kind.strategy.afterRemoval?.(namespace, name);
    return true;
  };
  if (!allocation) return caller.commit(write);
  return commitAllocation(registry, { where, expected, quotaKey: caller.quotaKey }, allocation, () =>
    caller.commit(write),
  );
}

/** As `commitWrite`, for objects that the caller has at hand. */
export async function commit(
  registry: Registry,
  ctx: RequestContext,
  old: KubeObject | undefined,
  object: KubeObject | undefined,
): Promise<boolean> {
  const next = object && (await serialize(registry, ctx, LazyObject.of(object, 0)));
  return commitWrite(registry, ctx, old && LazyObject.of(old, 0), next);
}

export function refuseIfOutOfBounds(ctx: RequestContext, object: KubeObject, old?: KubeObject): void {
  const name = object.metadata.name?.slice(0, MAX_QUOTED_NAME) ?? "";
  refuseIfInvalid(ctx, name, boundCauses(object, old, ctx.kind.strategy.bounds));
}

/** Throws a 422 for an object that breaks a rule of its kind, and a 413 for one that is too large. */
export async function validateWrite(ctx: RequestContext, object: KubeObject, old?: KubeObject): Promise<void> {
  refuseIfOutOfBounds(ctx, object, old);
  const causes = commonCauses(ctx, object, old);
  const warn = (text: string): void => ctx.caller.warn(text);
  const particular = await ctx.kind.strategy.validate?.(object, old, ctx.subresource, warn, !ctx.mayTakeLong);
  refuseIfInvalid(ctx, object.metadata.name ?? "", firstCauses(causes, particular ?? []));
  // With its managed fields an object can exceed what a body may, and could then never be written back.
  checkGrowth(object, old);
}

/** Adds to `found` no more than an error shows, so that a million faults cost no more than a hundred. */
function firstCauses(found: StatusCause[], causes: Causes): StatusCause[] {
  for (const cause of causes) if (found.push(cause) >= MAX_CAUSES) break;
  return found;
}

/** What is checked of every kind, before its strategy validates it. */
export function commonCauses(
  { kind: { strategy } }: RequestContext,
  { metadata }: KubeObject,
  old?: KubeObject,
): StatusCause[] {
  return [
    ...firstCauses([], metadataCauses(metadata, strategy.name ?? dnsSubdomain)),
    ...(strategy.finalizersNeedDomain ? finalizerDomainCauses(metadata.finalizers, "metadata.finalizers") : []),
    ...(old ? metadataUpdateCauses(metadata, old.metadata) : []),
  ];
}

export function hasStatusSubresource({ kind }: RequestContext): boolean {
  return kind.type.subresources.some(({ name }) => name === "status");
}

export function checkPreconditions(
  ctx: RequestContext,
  { metadata }: KubeObject,
  wanted: { uid?: string; resourceVersion?: string } = {},
): void {
  for (const field of ["uid", "resourceVersion"] as const) {
    if (wanted[field] === undefined || wanted[field] === metadata[field]) continue;
    const why = `the request is for the ${field} ${JSON.stringify(wanted[field])}, but the object has ${JSON.stringify(metadata[field])}`;
    throw conflict(ctx.kind.type.id, metadata.name ?? "", why);
  }
}

/** The stored object with those parts of `sent` that a write to the subresource takes. It may change `sent`. */
export function mergeSubresourceWrite(
  { kind, subresource }: RequestContext,
  sent: KubeObject,
  old: KubeObject,
): KubeObject {
  const { managedFields } = sent.metadata;
  const { metadata, ...content } = old;
  const result: KubeObject = { ...old, ...cloneJson(content), metadata: sent.metadata };
  if (subresource === "status") result.status = sent.status;
  own(kind.strategy.subresources, subresource)?.take(result, sent, old);
  result.metadata = { ...result.metadata, managedFields };
  return result;
}
