import { notFound, type StatusError } from "../model/status.ts";
import { NAMESPACES } from "../model/types/core.ts";
import type { SharedReader } from "../store/cluster.ts";
import type { AdmissionPlugin, AdmissionRequest } from "./plugin.ts";
import { refusal } from "./refusal.ts";

const UNDELETABLE = new Set(["default", "kube-system", "kube-public"]);
/** Whoever may ask these must not learn from the answer whether a namespace exists. */
const LOCAL_ACCESS_REVIEWS = "localsubjectaccessreviews.authorization.k8s.io";

/** Keeps writes out of namespaces that are missing, and new objects out of those that are being deleted. */
export function namespaceLifecycle({ objects }: { objects: SharedReader }): AdmissionPlugin {
  const check = (request: AdmissionRequest): void => {
    if (request.resource === NAMESPACES) checkNamespace(request);
    else if (request.namespace !== "") checkContent(request, objects);
  };
  // A namespace can go while a webhook is awaited between the phases.
  return { mutate: check, validate: check };
}

function checkNamespace(request: AdmissionRequest): void {
  if (request.operation === "DELETE" && UNDELETABLE.has(request.oldObject?.metadata.name ?? request.name))
    throw refusal(request, "this namespace may not be deleted");
}

function checkContent(request: AdmissionRequest, objects: SharedReader): void {
  if (request.operation === "DELETE" || request.resource === LOCAL_ACCESS_REVIEWS) return;
  const namespace = objects.get(NAMESPACES, "", request.namespace);
  if (!namespace) throw notFound(NAMESPACES, request.namespace);
  if (request.operation === "CREATE" && namespace.status?.phase === "Terminating") throw terminating(request);
}

/** Controllers match on the cause, and older ones on the last words of the message. */
function terminating(request: AdmissionRequest): StatusError {
  const message = `namespace ${request.namespace} is being terminated`;
  return refusal(request, `nothing can be created in namespace ${request.namespace} because it is being terminated`, [
    { reason: "NamespaceTerminating", message, field: "metadata.namespace" },
  ]);
}
