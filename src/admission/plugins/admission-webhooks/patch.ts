// Applies a mutating webhook's JSON patch.
// Upstream: k8s.io/apiserver/pkg/admission/plugin/webhook/mutating/dispatcher.go.
import { cloneJson, equalJson, type JsonObject } from "../../../base/json.ts";
import type { KubeObject } from "../../../model/objects.ts";
import { internalError, StatusError } from "../../../model/status.ts";
import { readManagers } from "../../../wire/fields/managers.ts";
import { checkGrowth } from "../../../wire/patch/bounds.ts";
import { applyJsonPatch } from "../../../wire/patch/json-patch.ts";
import type { AdmissionRequest, RequestVersion } from "../../plugin.ts";
import type { Hook } from "./hook-index.ts";

/**
 * Patches the object that the webhook was sent, and decodes the result in the request's version. A patch that cannot be
 * used fails the write whatever the failure policy, since the call itself succeeded.
 */
export async function applyWebhookPatch(
  hook: Hook,
  request: AdmissionRequest,
  version: RequestVersion,
  sent: KubeObject | null,
  patch: readonly JsonObject[],
): Promise<KubeObject> {
  const patchError = ({ message }: { message: string }): StatusError =>
    internalError(`the patch of admission webhook ${JSON.stringify(hook.name)} cannot be used: ${message}`);
  if (!sent) throw patchError({ message: "a delete has no object to change" });
  const step = async <T>(work: () => T): Promise<T> => {
    await request.pause?.();
    try {
      return work();
    } catch (thrown) {
      throw thrown instanceof StatusError ? patchError(thrown) : thrown;
    }
  };
  const patched = await step(() => applyJsonPatch(cloneJson(sent), patch));
  await step(() => checkGrowth(patched, sent));
  const value = await step(() => version.convertBack(patched));
  await request.pause?.();
  const object = request.decode(value, patchError);
  await request.pause?.();
  restoreDamagedManagedFields(hook, request, object);
  return object;
}

/** Restores `managedFields` that the patch made unreadable, or the next write would drop all field ownership. */
function restoreDamagedManagedFields(hook: Hook, request: AdmissionRequest, { metadata }: KubeObject): void {
  const before = request.object?.metadata.managedFields;
  if (!metadata.managedFields?.length || equalJson(metadata.managedFields, before)) return;
  if (readManagers(metadata.managedFields)) return;
  metadata.managedFields = before;
  request.warn(`admission webhook ${JSON.stringify(hook.name)} damaged metadata.managedFields, which was restored`);
}
