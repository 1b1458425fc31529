// The steps that create, update and delete have in common.
// Upstream: k8s.io/apiserver/pkg/registry/generic/registry/store.go.
import { cloneJson, own } from "../base/json.ts";
import { dnsSubdomain } from "../model/names.ts";
import type { KubeObject } from "../model/objects.ts";
import { conflict, notFound, type StatusCause } from "../model/status.ts";
import { toObjectJson, toStoredJson } from "../store/stored-json.ts";
import { checkGrowth } from "../wire/patch/bounds.ts";
import { buildAdmissionRequest, runAdmission } from "./admission.ts";
import { isShownAsStored } from "./catalog.ts";
import { refuseIfInvalid } from "./decode.ts";
import { finalizerDomainCauses, metadataCauses, metadataUpdateCauses } from "./metadata.ts";
import type { Registry, RequestContext } from "./request-context.ts";

/** Returned by an attempt whose commit met another write. */
export const CONFLICT = Symbol("conflict");
export type Attempt<T> = Promise<T | typeof CONFLICT>;

const MAX_ATTEMPTS = 1000;

/** Each attempt starts from the stored object and passes admission anew. */
export async function retryOnConflict<T>(ctx: RequestContext, attempt: () => Attempt<T>): Promise<T> {
  for (let attempts = 0; attempts < MAX_ATTEMPTS; attempts++) {
    const result = await attempt();
    if (result !== CONFLICT) return result;
  }
  throw conflict(ctx.kind.type.id, ctx.name, "too many other writes keep changing it; try again");
}

export function findObject({ store }: Registry, { kind, namespace, name }: RequestContext): KubeObject | undefined {
  const stored = store.get(kind.storage.resource, namespace, name);
  return stored && kind.storage.read(stored);
}

export function getObject(registry: Registry, ctx: RequestContext): KubeObject {
  const object = findObject(registry, ctx);
  if (!object) throw notFound(ctx.kind.type.id, ctx.name);
  return object;
}

/**
 * Replaces `old` by `object`; without `old` it creates, and without `object` it removes. Sets the object's version.
 * Resolves to false if `old` is no longer what is stored. A dry run stores nothing.
 */
export async function commit(
  { store }: Registry,
  ctx: RequestContext,
  old: KubeObject | undefined,
  object: KubeObject | undefined,
): Promise<boolean> {
  const { namespace = "", name = "" } = (old ?? object)?.metadata ?? {};
  const { resource, write } = ctx.kind.storage;
  if (ctx.dryRun) return old !== undefined || !store.has(resource, namespace, name);
  return ctx.caller.commit(async () => {
    const stored = object && write(object);
    const json = stored && toStoredJson(stored);
    const revision = await store.commit(
      { resource, namespace, name },
      Number(old?.metadata.resourceVersion ?? 0),
      json,
    );
    if (revision === undefined) return false;
    if (object) object.metadata.resourceVersion = String(revision);
    if (json && ctx.receipt && isShownAsStored(ctx.kind)) {
      ctx.receipt.object = object;
      ctx.receipt.json = toObjectJson(json, revision);
    }
    return true;
  });
}

/** The last checks of a write. `authorizeWrite` runs again, as its author may have lost a right during admission. */
export async function validateWrite(
  registry: Registry,
  ctx: RequestContext,
  object: KubeObject,
  old?: KubeObject,
): Promise<void> {
  await validate(ctx, object, old);
  // With its managed fields an object can exceed what a body may, and could then never be written back.
  checkGrowth(object, old);
  const request = buildAdmissionRequest(ctx, old ? "UPDATE" : "CREATE", { object, oldObject: old });
  await runAdmission(registry, ctx, "validate", request);
  await ctx.kind.strategy.authorizeWrite?.(object, old, ctx);
}

async function validate(ctx: RequestContext, object: KubeObject, old: KubeObject | undefined): Promise<void> {
  refuseIfInvalid(ctx, object.metadata.name ?? "", [
    ...commonCauses(ctx, object, old),
    ...((await ctx.kind.strategy.validate?.(object, old, ctx.subresource, (text) => ctx.caller.warn(text))) ?? []),
  ]);
}

/** What is checked of every kind, before its strategy validates it. */
export function commonCauses(
  { kind: { strategy } }: RequestContext,
  { metadata }: KubeObject,
  old?: KubeObject,
): StatusCause[] {
  return [
    ...metadataCauses(metadata, strategy.name ?? dnsSubdomain),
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
