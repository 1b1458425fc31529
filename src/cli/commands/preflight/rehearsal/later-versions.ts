// The server in memory validates as one version of Kubernetes does. A later one may take what it refuses.
import type { Destination } from "../../../../analysis/preflight/objects.ts";
import { isJsonObject, valueAt } from "../../../../base/json.ts";
import { builtInTypeOfKind } from "../../../../model/kinds.ts";
import { DEFAULT_KUBE_VERSION, isAtLeast, type KubeVersion } from "../../../../model/kube-version.ts";
import { type KubeObject, resourceId } from "../../../../model/objects.ts";
import type { StatusCause, StatusError } from "../../../../model/status.ts";
import { CONTAINER_LISTS, PODS, TEMPLATE_PATHS } from "../../../../model/types/pod.ts";
import { RBAC_GROUP } from "../../../../model/types/rbac.ts";

/** No version lifts these: a selector's rules, a Secret's type, labels and annotations, and the need of an image. */
const LASTING = /^(?:spec\.selector|type$|(?:spec\.template\.)?metadata\.(?:labels|annotations))|\]\.image$/;

export function isLater(version: KubeVersion): boolean {
  return !isAtLeast(DEFAULT_KUBE_VERSION, version);
}

/** Leaves out what `version` is known to take and this server refuses, so that the rest of the object is judged. */
export function withoutLaterFields(target: Destination, object: KubeObject, version: KubeVersion): KubeObject {
  const id = resourceId(target.group, target.resource);
  const template = id === PODS ? [] : TEMPLATE_PATHS.get(id);
  // The feature EnvFiles is on from that version.
  if (!template || !isAtLeast(version, "1.35")) return object;
  const copy = structuredClone(object);
  for (const container of CONTAINER_LISTS.flatMap((list) => valueAt(copy, [...template, "spec", list])))
    for (const variable of [valueAt(container, ["env"])].flat())
      if (isJsonObject(variable) && isJsonObject(variable.valueFrom))
        if (Object.keys(variable.valueFrom).join() === "fileKeyRef") delete variable.valueFrom;
  return copy;
}

/** New versions add values and make fields mutable. What a role or a CRD's own schema refuses stays refused. */
export function mayBeLifted({ reason, details }: StatusError, { group, object }: Destination): boolean {
  const isBuiltIn = builtInTypeOfKind(object.apiVersion ?? "", object.kind ?? "") !== undefined;
  const isLasting = ({ field = "", reason }: StatusCause): boolean =>
    LASTING.test(field) || reason === "FieldValueDuplicate" || reason === "FieldValueNotFound";
  // A policy's denial has the reason Invalid too, but names no field.
  const causes = (details?.causes ?? []).filter(({ field }) => field);
  return reason === "Invalid" && isBuiltIn && group !== RBAC_GROUP && causes.length > 0 && !causes.some(isLasting);
}
