// How a request is shown to the admission chain. Writes and reviews share this.
// Upstream: k8s.io/apiserver/pkg/admission/attributes.go.

import type { AdmissionPlugin, AdmissionRequest, ResourceAddress } from "../admission/plugin.ts";
import type { Awaitable } from "../base/async.ts";
import type { ResourceType } from "../model/kinds.ts";
import type { KubeObject } from "../model/objects.ts";
import { bodyKindOf, decodeObject } from "./decode.ts";
import type { Registry, RequestContext } from "./request-context.ts";

/** Runs one phase. Webhooks are sent the objects, so it does not start for a caller who has lost access. */
export function runAdmission(
  { admission }: Pick<Registry, "admission">,
  ctx: RequestContext,
  phase: keyof AdmissionPlugin,
  request: AdmissionRequest,
): Awaitable<void> {
  const check = ctx.caller.reauthorizeIfStale();
  return check ? check.then(() => admission[phase](request)) : admission[phase](request);
}

/** Runs the mutating phase, and returns the object as it then is. */
export async function runMutatingAdmission(
  registry: Registry,
  ctx: RequestContext,
  request: AdmissionRequest,
): Promise<KubeObject> {
  await runAdmission(registry, ctx, "mutate", request);
  return request.object as KubeObject;
}

/** Runs both phases for the create of something that is acted on and not stored. `check` runs between them. */
export async function admitUnstored<T extends KubeObject>(
  registry: Pick<Registry, "admission">,
  ctx: RequestContext,
  sent: T,
  { parent, check }: { parent?: KubeObject; check?(object: T): void } = {},
): Promise<T> {
  const request = buildAdmissionRequest(ctx, "CREATE", { object: sent, parent });
  await runAdmission(registry, ctx, "mutate", request);
  check?.(request.object as T);
  await runAdmission(registry, ctx, "validate", request);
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
  return {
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
    may: (attributes) => caller.may(attributes),
    warn: (text) => caller.warn(text),
    annotate: caller.annotate,
  };
}

export function addressOf({ group, version, plural, namespaced }: ResourceType): ResourceAddress {
  return { group, version, resource: plural, namespaced };
}
