// The OwnerReferencesPermissionEnforcement admission plug-in.
// Upstream: k8s.io/kubernetes/plugin/pkg/admission/gc.
import type { Awaitable } from "../../base/async.ts";
import { equivalent } from "../../base/json.ts";
import { resourceAttributesFor } from "../../model/attributes.ts";
import type { ResourceType } from "../../model/kinds.ts";
import type { OwnerReference } from "../../model/objects.ts";
import { PODS } from "../../model/types/pod.ts";
import { type AdmissionPlugin, type AdmissionRequest, newForbidden, whenLoaded } from "../plugin.ts";

type TypeOf = (apiVersion: string, kind: string) => ResourceType | undefined;

/**
 * An owner can have an object collected, so changing the owners takes `delete` on the object. `blockOwnerDeletion` holds
 * up the owner's deletion as a finalizer would, so setting it takes `update` on the owner's `finalizers`.
 */
export function ownerReferencesPermissionEnforcement(typeOf: TypeOf): AdmissionPlugin {
  const check = (request: AdmissionRequest): Awaitable<void> => {
    const owners = request.object?.metadata.ownerReferences ?? [];
    const before = request.oldObject?.metadata.ownerReferences ?? [];
    return equivalent(owners, before) ? undefined : checkChange(request, owners, before, typeOf);
  };
  return {
    validate(request: AdmissionRequest): Awaitable<void> {
      // A pod's status cannot change its owners.
      if (request.operation === "DELETE" || (request.resource === PODS && request.subresource === "status")) return;
      return whenLoaded(request, () => check(request));
    },
  };
}

async function checkChange(
  request: AdmissionRequest,
  owners: readonly OwnerReference[],
  before: readonly OwnerReference[],
  typeOf: TypeOf,
): Promise<void> {
  const { address, subresource, namespace, name } = request;
  const { group, version, resource } = address;
  const deletion = resourceAttributesFor("delete", resource, { group, version, subresource, namespace, name });
  if (request.operation === "UPDATE" && !(await request.may(deletion)))
    throw newForbidden(request, "cannot set an ownerRef on a resource you can't delete");

  const blocked = new Set(before.filter((owner) => owner.blockOwnerDeletion).map(({ uid }) => uid));
  for (const owner of owners) {
    if (!owner.blockOwnerDeletion || blocked.has(owner.uid)) continue;
    await request.pause?.();
    await requireFinalizers(request, owner, typeOf);
  }
}

/** A kind that is not served takes the right to finalize anything. That is asked for nothing else, lest it be learned. */
async function requireFinalizers(request: AdmissionRequest, owner: OwnerReference, typeOf: TypeOf): Promise<void> {
  const { apiVersion = "", kind = "", name = "" } = owner;
  const type = typeOf(apiVersion, kind);
  const { group = "*", version = "*", plural = "*", namespaced } = type ?? {};
  const where = { group, version, subresource: "finalizers", namespace: namespaced ? request.namespace : "", name };
  if (await request.may(resourceAttributesFor("update", plural, where))) return;
  const why = "cannot set blockOwnerDeletion if an ownerReference refers to a resource you can't set finalizers on";
  const cause = type ? `that takes update on ${type.id}/finalizers` : `the kind ${kind} of ${apiVersion} is not served`;
  throw newForbidden(request, `${why}: ${cause}`);
}
