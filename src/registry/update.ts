import { cloneJson, equivalent } from "../base/json.ts";
import { invalidValue } from "../model/causes.ts";
import type { KubeObject } from "../model/objects.ts";
import { conflict, notFound } from "../model/status.ts";
import { keyOf } from "../store/encoding.ts";
import { createNamed } from "./create.ts";
import { checkName, placeInNamespace } from "./decode.ts";
import { isReadyToGo } from "./delete.ts";
import { isUnchanged, recordUpdate } from "./managed-fields.ts";
import type { Registry, RequestContext } from "./request-context.ts";
import { takenBySubresource } from "./subresource-write.ts";
import {
  type Attempt,
  admissionRequest,
  CONFLICT,
  checkPreconditions,
  commit,
  finalChecks,
  findObject,
  hasStatusSubresource,
  mutated,
  refuseIfInvalid,
  untilCommitted,
} from "./write.ts";

export interface Updated {
  readonly object: KubeObject;
  readonly created: boolean;
}

/** Makes the wanted object from the stored one, which it must not change. Undefined declines to create a missing one. */
export type Revise = (old: KubeObject | undefined) => KubeObject | undefined;

/** PUT. */
export function replaceObject(registry: Registry, call: RequestContext, sent: KubeObject): Promise<Updated> {
  checkName(sent, call.name);
  return updateObject(registry, call, (old) => {
    if (old) checkPreconditions(call, old, { uid: sent.metadata.uid });
    else if (!call.kind.strategy.createsOnUpdate) return undefined;
    // A client that read a binding before it was deleted must not bring it back by writing it again.
    else if (sent.metadata.uid) throw conflict(call.kind.type.id, call.name, "the object with this uid was deleted");
    return cloneJson(sent);
  });
}

export function updateObject(registry: Registry, call: RequestContext, revise: Revise): Promise<Updated> {
  return untilCommitted(call, async (): Attempt<Updated> => {
    const old = findObject(registry, call);
    const sent = old || !call.subresource ? revise(old) : undefined;
    if (!sent) throw notFound(call.kind.type.id, call.name);
    checkName(sent, call.name);
    const object = await (old ? replaceStored(registry, call, sent, old) : createNamed(registry, call, sent));
    return object === CONFLICT ? object : { object, created: !old };
  });
}

async function replaceStored(
  registry: Registry,
  call: RequestContext,
  sent: KubeObject,
  old: KubeObject,
): Attempt<KubeObject> {
  recordUpdate(registry, call, sent, old);
  const admitted = await mutated(registry, admissionRequest(call, "UPDATE", { object: sent, oldObject: old }));
  placeInNamespace(admitted, call.namespace);
  await call.kind.strategy.authorizeWrite?.(admitted, old, call);
  checkVersion(call, admitted, old);
  const object = prepared(call, admitted, old);
  await finalChecks(registry, call, object, old);
  if (isReadyToGo(call, object)) return (await commit(registry, call, old, undefined)) ? object : CONFLICT;
  if (!isUnchanged(object, old) || isStale(registry, call, old))
    return (await commit(registry, call, old, object)) ? object : CONFLICT;
  await call.caller.confirm();
  return old;
}

/** An update that changes nothing is how an object is moved to a new encryption key. */
function isStale(
  { store }: Registry,
  call: RequestContext,
  { metadata: { namespace = "", name = "" } }: KubeObject,
): boolean {
  return store.atRest.stale.has(keyOf(call.kind.storage.resource, namespace, name));
}

function checkVersion(call: RequestContext, { metadata: { resourceVersion } }: KubeObject, old: KubeObject): void {
  if (!resourceVersion || resourceVersion === "0") {
    if (!call.kind.strategy.updateNeedsVersion) return;
    refuseIfInvalid(call, call.name, [invalidValue("metadata.resourceVersion", 0, "must be given for an update")]);
  }
  if (resourceVersion === old.metadata.resourceVersion) return;
  throw conflict(call.kind.type.id, call.name, "the object has been modified; read it again and repeat your change");
}

/** What this write may change, on top of what it may not. */
function prepared(call: RequestContext, sent: KubeObject, old: KubeObject): KubeObject {
  const { strategy: rules } = call.kind;
  const object = call.subresource ? takenBySubresource(call, sent, old) : sent;
  if (!call.subresource && hasStatusSubresource(call)) object.status = cloneJson(old.status);
  keepServerMetadata(object, old);
  rules.prepare?.(object, old, call);
  if (rules.tracksGeneration && !equivalent(desiredState(call, object), desiredState(call, old))) {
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

function desiredState(call: RequestContext, { metadata, status, ...rest }: KubeObject): unknown {
  return hasStatusSubresource(call) ? rest : { ...rest, status };
}
