// The NamespaceLifecycle admission plug-in.
// Upstream: k8s.io/apiserver/pkg/admission/plugin/namespace/lifecycle.
import { notFound, type StatusError } from "../../model/status.ts";
import { NAMESPACES } from "../../model/types/core.ts";
import type { SharedReader } from "../../store/cluster.ts";
import { type AdmissionPlugin, type AdmissionRequest, newForbidden } from "../plugin.ts";

const IMMORTAL_NAMESPACES = new Set(["default", "kube-system", "kube-public"]);
/** A caller who may create these reviews must not learn from the response whether a namespace exists. */
const LOCAL_ACCESS_REVIEWS = "localsubjectaccessreviews.authorization.k8s.io";

/** Keeps writes out of namespaces that are missing, and new objects out of those that are being deleted. */
export function namespaceLifecycle({ objects }: { objects: SharedReader }): AdmissionPlugin {
  const check = (request: AdmissionRequest): void => {
    if (request.resource === NAMESPACES) checkNamespace(request);
    else if (request.namespace !== "") checkNamespacedObject(request, objects);
  };
  // Checked in both phases, because the namespace can be deleted while a mutating webhook is awaited.
  return { mutate: check, validate: check };
}

function checkNamespace(request: AdmissionRequest): void {
  if (request.operation === "DELETE" && IMMORTAL_NAMESPACES.has(request.oldObject?.metadata.name ?? request.name))
    throw newForbidden(request, "this namespace may not be deleted");
}

function checkNamespacedObject(request: AdmissionRequest, objects: SharedReader): void {
  if (request.operation === "DELETE" || request.resource === LOCAL_ACCESS_REVIEWS) return;
  const namespace = objects.get(NAMESPACES, "", request.namespace);
  if (!namespace) throw notFound(NAMESPACES, request.namespace);
  if (request.operation === "CREATE" && namespace.status?.phase === "Terminating") throw terminatingError(request);
}

/** Controllers match on the cause, and older ones on the last words of the message. */
function terminatingError(request: AdmissionRequest): StatusError {
  const message = `namespace ${request.namespace} is being terminated`;
  return newForbidden(
    request,
    `nothing can be created in namespace ${request.namespace} because it is being terminated`,
    [{ reason: "NamespaceTerminating", message, field: "metadata.namespace" }],
  );
}
