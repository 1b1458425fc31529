// One object taken through the server's own decoding, defaults, admission and validation, with no server.

import { serviceAccountAdmission } from "../../admission/plugins/service-account/index.ts";
import { NO_AUDIT } from "../../model/annotate.ts";
import type { KubeObject } from "../../model/objects.ts";
import type { Pod } from "../../model/types/pod.ts";
import { buildAdmissionRequest } from "../../registry/admission.ts";
import type { Caller } from "../../registry/caller.ts";
import type { ServedKind } from "../../registry/catalog.ts";
import type { RequestContext } from "../../registry/request-context.ts";
import { decodeObject, refuseIfInvalid } from "../../registry/write/decode.ts";
import { commonCauses } from "../../registry/write/steps.ts";
import type { ObjectReader } from "../../store/cluster.ts";
import { disqualifies } from "./disqualifying.ts";

const STAND_IN_UID = "00000000-0000-0000-0000-000000000000";

/** A request that nobody sent. Its caller has no rights, and is asked for none. */
export function offlineContext(
  kind: ServedKind,
  namespace: string,
  warn: (text: string) => void = () => {},
): RequestContext {
  const user = { username: "", groups: [] };
  const caller: Caller = {
    user,
    warn,
    annotate: NO_AUDIT,
    may: async () => false,
    reauthorize() {},
    quotaKey: "",
    reauthorizeIfStale() {},
    authorizeCreate() {},
    commit: () => Promise.reject(new Error("an offline request stores nothing")),
  };
  return { caller, kind, subresource: "", namespace, name: "", dryRun: true };
}

/** The caller is warned of each field that is dropped. Throws a StatusError. */
export function decodeOffline(ctx: RequestContext, value: unknown): KubeObject {
  return decodeObject(ctx, { value, duplicateFields: [], fieldValidation: "Warn" });
}

/** An object that a server gave out has passed admission, and may hold what only an update can add. */
export function isExported({ metadata }: KubeObject): boolean {
  return Boolean(metadata.uid && metadata.creationTimestamp);
}

/** Makes a decoded object what a create would store, or throws the StatusError for the faults that disqualify it. */
export function createOffline(ctx: RequestContext, object: KubeObject, serviceAccounts: ObjectReader): void {
  const request = buildAdmissionRequest(ctx, "CREATE", { object });
  serviceAccountAdmission({ objects: serviceAccounts }).mutate?.(request);
  // A Job's selector is made from its uid. None is kept, so that the same files give the same inventory.
  Object.assign(object.metadata, { uid: STAND_IN_UID, deletionTimestamp: undefined });
  ctx.kind.strategy.prepare?.(object, undefined, ctx);
  validate(ctx, object);
  object.metadata.uid = undefined;
}

/** As a new object, but for what only an update can add. */
export function validateExported(ctx: RequestContext, object: KubeObject): void {
  const { spec } = object as Pod;
  const asCreated = spec?.ephemeralContainers
    ? { ...object, spec: { ...spec, ephemeralContainers: undefined } }
    : object;
  validate(ctx, asCreated);
}

function validate(ctx: RequestContext, object: KubeObject): void {
  const causes = ctx.kind.strategy.validate?.(object, undefined, "", ctx.caller.warn) ?? [];
  if (causes instanceof Promise) throw new Error(`a ${object.kind} cannot be validated without waiting`);
  const grave = [...causes].filter((cause) => disqualifies(ctx.kind.type.kind, cause));
  refuseIfInvalid(ctx, object.metadata.name ?? "", [...commonCauses(ctx, object), ...grave]);
}
