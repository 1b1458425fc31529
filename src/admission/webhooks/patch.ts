import type { JsonObject } from "../../base/json.ts";
import { cloneJson, equalJson } from "../../base/json.ts";
import type { KubeObject } from "../../model/objects.ts";
import { internalError, StatusError } from "../../model/status.ts";
import { readManagers } from "../../wire/fields/managers.ts";
import { checkGrowth } from "../../wire/patch/bounds.ts";
import { applyJsonPatch } from "../../wire/patch/json-patch.ts";
import type { AdmissionRequest, RequestForm } from "../plugin.ts";
import type { Hook } from "./hook-index.ts";

/**
 * What the patch makes of the object that the webhook was sent, as a decoded body in the request's version.
 * A patch that cannot be used fails the write whatever the failure policy, since the call itself succeeded.
 */
export function patchedObject(
  hook: Hook,
  request: AdmissionRequest,
  form: RequestForm,
  sent: KubeObject | null,
  patch: readonly JsonObject[],
): KubeObject {
  const unusable = ({ message }: { message: string }): StatusError =>
    internalError(`the patch of admission webhook ${JSON.stringify(hook.name)} cannot be used: ${message}`);
  if (!sent) throw unusable({ message: "a delete has no object to change" });
  let value: unknown;
  try {
    const patched = applyJsonPatch(cloneJson(sent), patch);
    checkGrowth(patched, sent);
    value = form.convertBack(patched);
  } catch (thrown) {
    throw thrown instanceof StatusError ? unusable(thrown) : thrown;
  }
  const object = request.decode(value, unusable);
  keepReadableManagers(hook, request, object);
  return object;
}

/** Entries that cannot be read would cost every manager its fields at the next write. */
function keepReadableManagers(hook: Hook, request: AdmissionRequest, { metadata }: KubeObject): void {
  const before = request.object?.metadata.managedFields;
  if (!metadata.managedFields?.length || equalJson(metadata.managedFields, before)) return;
  if (readManagers(metadata.managedFields)) return;
  metadata.managedFields = before;
  request.warn(`admission webhook ${JSON.stringify(hook.name)} damaged metadata.managedFields, which was restored`);
}
