// How a request is shown to the admission chain. Writes and reviews share this.
// Upstream: k8s.io/apiserver/pkg/admission/attributes.go.

import type { AdmissionPlugin, AdmissionRequest, ResourceAddress } from "../admission/plugin.ts";
import type { Awaitable } from "../base/async.ts";
import { nextSlice } from "../base/time-slices.ts";
import type { ResourceType } from "../model/kinds.ts";
import type { KubeObject } from "../model/objects.ts";
import { HEAVY, weighValue } from "../wire/weight.ts";
import type { Registry, RequestContext } from "./request-context.ts";
import { bodyKindOf, decodeObject, placeInNamespace } from "./write/decode.ts";
import { LazyObject } from "./write/lazy.ts";
import { pauseIfDue, runPaced } from "./write/stage.ts";

/**
 * Runs one phase. Webhooks are sent the objects, so it does not start for a caller who has lost access. A request with
 * a weight may have to let others go first. A review has none.
 */
export function runAdmission(
  { admission }: Pick<Registry, "admission">,
  ctx: RequestContext,
  phase: keyof AdmissionPlugin,
  request: AdmissionRequest,
  weight?: number,
): Awaitable<void> {
  if (weight !== undefined) return runPaced(ctx.caller, weight, () => admission[phase](request));
  const check = ctx.caller.reauthorizeIfStale();
  return check ? check.then(() => admission[phase](request)) : admission[phase](request);
}

/** Runs one phase for a write that is stored, and returns the object as it then is. */
export async function admitWrite(
  registry: Registry,
  ctx: RequestContext,
  phase: keyof AdmissionPlugin,
  sent: LazyObject,
  old: LazyObject | undefined,
): Promise<LazyObject> {
  const request = buildLazyRequest(ctx, old ? "UPDATE" : "CREATE", sent, old);
  await runAdmission(registry, ctx, phase, request, sent.weight);
  let object = sent;
  // An object that no plug-in has looked at is still as it was decoded.
  if (phase === "mutate" && sent.isParsed) {
    const value = request.object as KubeObject;
    // A plug-in can add any amount, such as a ServiceAccount's image pull secrets.
    object = LazyObject.of(value, sent.weight >= HEAVY ? sent.weight : Math.max(sent.weight, weighValue(value)));
    placeInNamespace(value, ctx.namespace);
  }
  const { storage, strategy } = ctx.kind;
  storage.checkWritable?.(!old);
  // This runs after both phases, as the author may lose a right during the second.
  if (strategy.authorizeWrite) {
    await parseInSlices(ctx, [object, old]);
    await runPaced(ctx.caller, object.weight, () => strategy.authorizeWrite?.(object.value, old?.value, ctx));
  }
  return object;
}

/** As `buildAdmissionRequest`. A heavy object is parsed only if a plug-in asks for it. */
export function buildLazyRequest(
  ctx: RequestContext,
  operation: AdmissionRequest["operation"],
  sent: LazyObject | undefined,
  old: LazyObject | undefined,
): AdmissionRequest {
  if ((sent?.isParsed ?? true) && (old?.isParsed ?? true))
    return buildAdmissionRequest(ctx, operation, { object: sent?.value, oldObject: old?.value });
  let replacement: KubeObject | undefined;
  const lazyParts: Partial<AdmissionRequest> = {
    name: ctx.name || (sent?.identity.name ?? ""),
    get object() {
      return replacement ?? sent?.value;
    },
    set object(object) {
      // Reading the value marks `sent` as seen, by which `admitWrite` knows to take the request's object.
      replacement = sent?.value && object;
    },
    get oldObject() {
      return old?.value;
    },
    load: () => parseInSlices(ctx, [sent, old]),
  };
  // It is not copied, because its `annotate` shows the audit log this very request.
  return Object.defineProperties(
    buildAdmissionRequest(ctx, operation, {}),
    Object.getOwnPropertyDescriptors(lazyParts),
  );
}

/** Gives the parse of each heavy object a slice of its own, and what follows another. */
export async function parseInSlices(
  { caller }: RequestContext,
  objects: readonly (LazyObject | undefined)[],
): Promise<void> {
  const unparsed = objects.filter((object) => object && !object.isParsed);
  if (unparsed.length === 0) return;
  for (const object of unparsed) await nextSlice(caller.quotaKey).then(() => object?.value);
  await nextSlice(caller.quotaKey);
  await caller.reauthorizeIfStale();
}

/** Runs both phases for the create of something that is acted on and not stored. `check` runs between them. */
export async function admitUnstored<T extends KubeObject>(
  registry: Pick<Registry, "admission">,
  ctx: RequestContext,
  sent: T,
  { parent, check }: { parent?: KubeObject; check?(object: T): void } = {},
): Promise<T> {
  const request = buildAdmissionRequest(ctx, "CREATE", { object: sent, parent });
  const weight = parent && 0;
  await runAdmission(registry, ctx, "mutate", request, weight);
  check?.(request.object as T);
  await runAdmission(registry, ctx, "validate", request, weight);
  // What follows may sign a token or ask another server, and on a replica it must read a store that has caught up.
  await ctx.caller.reauthorizeIfStale();
  return request.object as T;
}

export function buildAdmissionRequest(
  ctx: RequestContext,
  operation: AdmissionRequest["operation"],
  { object, oldObject, parent }: Partial<Pick<AdmissionRequest, "object" | "oldObject" | "parent">>,
): AdmissionRequest {
  const { caller, subresource, namespace, dryRun } = ctx;
  const request: AdmissionRequest = {
    operation,
    resource: ctx.kind.type.id,
    address: addressOf((ctx.kind.parent ?? ctx.kind).type),
    subresource,
    namespace,
    name: ctx.name || (object?.metadata.name ?? ""),
    kind: bodyKindOf(ctx),
    user: caller.user,
    dryRun,
    options: ctx.options ?? {},
    object,
    oldObject,
    parent,
    decode: (value, misfit) => decodeObject(ctx, { value, duplicateFields: [], fieldValidation: "Ignore" }, misfit),
    pause: () => pauseIfDue(caller, HEAVY)?.then(() => caller.reauthorizeIfStale()),
    may: (attributes) => caller.may(attributes),
    warn: (text) => caller.warn(text),
    annotate: (key, value) => caller.annotate(key, value, request),
  };
  return request;
}

export function addressOf({ group, version, plural, namespaced }: ResourceType): ResourceAddress {
  return { group, version, resource: plural, namespaced };
}
