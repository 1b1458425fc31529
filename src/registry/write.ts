// The steps that create, update and delete have in common.
import type { AdmissionRequest } from "../admission/plugin.ts";
import { dnsSubdomain } from "../model/names.ts";
import { type KubeObject, resourceId } from "../model/objects.ts";
import { conflict, invalid, notFound, type StatusCause } from "../model/status.ts";
import { objectJson, storedJson } from "../store/stored-json.ts";
import { checkGrowth } from "../wire/patch/bounds.ts";
import { isShownAsStored } from "./catalog.ts";
import { bodyKindOf, decodeObject } from "./decode.ts";
import { addressOf } from "./equivalents.ts";
import { finalizerDomainCauses, metadataCauses, metadataUpdateCauses } from "./metadata.ts";
import type { Registry, RequestContext } from "./request-context.ts";

/** Returned by an attempt whose commit met another write. */
export const CONFLICT = Symbol("overtaken");
export type Attempt<T> = Promise<T | typeof CONFLICT>;

const MOST_ATTEMPTS = 1000;
const MOST_CAUSES = 100;

/** Each attempt starts from the stored object and passes admission anew. */
export async function untilCommitted<T>(call: RequestContext, attempt: () => Attempt<T>): Promise<T> {
  for (let attempts = 0; attempts < MOST_ATTEMPTS; attempts++) {
    const result = await attempt();
    if (result !== CONFLICT) return result;
  }
  throw conflict(call.kind.type.id, call.name, "too many other writes keep changing it; try again");
}

export function findObject({ store }: Registry, { kind, namespace, name }: RequestContext): KubeObject | undefined {
  const stored = store.get(kind.storage.resource, namespace, name);
  return stored && kind.storage.read(stored);
}

export function getObject(registry: Registry, call: RequestContext): KubeObject {
  const object = findObject(registry, call);
  if (!object) throw notFound(call.kind.type.id, call.name);
  return object;
}

/**
 * Replaces `old` by `object`; without `old` it creates, and without `object` it removes. Sets the object's version.
 * Resolves to false if `old` is no longer what is stored. A dry run stores nothing.
 */
export async function commit(
  { store }: Registry,
  call: RequestContext,
  old: KubeObject | undefined,
  object: KubeObject | undefined,
): Promise<boolean> {
  const { namespace = "", name = "" } = (old ?? object)?.metadata ?? {};
  const { resource, write } = call.kind.storage;
  await call.caller.confirm();
  if (call.dryRun) return old !== undefined || !store.has(resource, namespace, name);
  const stored = object && write(object);
  const json = stored && storedJson(stored);
  const revision = await store.commit({ resource, namespace, name }, Number(old?.metadata.resourceVersion ?? 0), json);
  if (revision === undefined) return false;
  if (object) object.metadata.resourceVersion = String(revision);
  if (json && call.receipt && isShownAsStored(call.kind)) {
    call.receipt.object = object;
    call.receipt.json = objectJson(json, revision);
  }
  return true;
}

export function admissionRequest(
  call: RequestContext,
  operation: AdmissionRequest["operation"],
  { object, oldObject, parent }: Partial<Pick<AdmissionRequest, "object" | "oldObject" | "parent">>,
): AdmissionRequest {
  const { caller, subresource, namespace, dryRun } = call;
  return {
    operation,
    resource: call.kind.type.id,
    address: addressOf((call.kind.parent ?? call.kind).type),
    subresource,
    namespace,
    name: call.name || (object?.metadata.name ?? ""),
    kind: bodyKindOf(call),
    user: caller.user,
    dryRun,
    options: call.options ?? {},
    object,
    oldObject,
    parent,
    decode: (value, misfit) => decodeObject(call, { value, duplicateFields: [], fieldValidation: "Ignore" }, misfit),
    may: (action) => caller.may(action),
    warn: (text) => caller.warn(text),
    annotate: caller.annotate,
  };
}

/** Runs mutating admission and returns the object as it then is. */
export async function mutated<T extends KubeObject>({ admission }: Registry, request: AdmissionRequest): Promise<T> {
  await admission.mutate(request);
  return request.object as T;
}

/** Both phases of admission, for a create of something that is acted on and not stored. `check` comes between. */
export async function admitted<T extends KubeObject>(
  registry: Registry,
  call: RequestContext,
  sent: T,
  { parent, check }: { parent?: KubeObject; check?(object: T): void } = {},
): Promise<T> {
  const request = admissionRequest(call, "CREATE", { object: sent, parent });
  const mutation = registry.admission.mutate(request);
  await mutation;
  check?.(request.object as T);
  const validation = registry.admission.validate(request);
  await validation;
  // No commit follows that would notice a caller who lost access while a plug-in waited.
  if (mutation || validation) await call.caller.confirm();
  return request.object as T;
}

/** The last checks of a write. Its author may have lost a right that the guard relied on while admission waited. */
export async function finalChecks(
  registry: Registry,
  call: RequestContext,
  object: KubeObject,
  old?: KubeObject,
): Promise<void> {
  await validate(call, object, old);
  // With its managed fields an object can exceed what a body may, and could then never be written back.
  checkGrowth(object, old);
  await registry.admission.validate(admissionRequest(call, old ? "UPDATE" : "CREATE", { object, oldObject: old }));
  await call.kind.strategy.authorizeWrite?.(object, old, call);
}

async function validate(call: RequestContext, object: KubeObject, old: KubeObject | undefined): Promise<void> {
  refuseIfInvalid(call, object.metadata.name ?? "", [
    ...commonCauses(call, object, old),
    ...((await call.kind.strategy.validate?.(object, old, call.subresource, (text) => call.caller.warn(text))) ?? []),
  ]);
}

/** What is checked of every kind, before its own rules. */
export function commonCauses(
  { kind: { strategy: rules } }: RequestContext,
  { metadata }: KubeObject,
  old?: KubeObject,
): StatusCause[] {
  return [
    ...metadataCauses(metadata, rules.name ?? dnsSubdomain),
    ...(rules.finalizersNeedDomain ? finalizerDomainCauses(metadata.finalizers, "metadata.finalizers") : []),
    ...(old ? metadataUpdateCauses(metadata, old.metadata) : []),
  ];
}

export function refuseIfInvalid(call: RequestContext, name: string, causes: readonly StatusCause[]): void {
  if (causes.length === 0) return;
  const { group, kind } = bodyKindOf(call);
  throw invalid(resourceId(group, kind), name, causes.slice(0, MOST_CAUSES));
}

export function hasStatusSubresource({ kind }: RequestContext): boolean {
  return kind.type.subresources.some(({ name }) => name === "status");
}

export function checkPreconditions(
  call: RequestContext,
  { metadata }: KubeObject,
  wanted: { uid?: string; resourceVersion?: string } = {},
): void {
  for (const field of ["uid", "resourceVersion"] as const) {
    if (wanted[field] === undefined || wanted[field] === metadata[field]) continue;
    const why = `the request is for the ${field} ${JSON.stringify(wanted[field])}, but the object has ${JSON.stringify(metadata[field])}`;
    throw conflict(call.kind.type.id, metadata.name ?? "", why);
  }
}
