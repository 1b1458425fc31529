// Limits a node's writes to Leases, CSINodes, ResourceSlices, PVCs and CertificateSigningRequests.
// Upstream: k8s.io/kubernetes/plugin/pkg/admission/noderestriction/admission.go.
import { equivalent, type JsonObject } from "../../../base/json.ts";
import {
  KUBELET_CLIENT_SIGNER,
  KUBELET_SERVING_SIGNER,
  type SigningRequest,
} from "../../../model/types/certificates.ts";
import { NODE_LEASE_NAMESPACE, type PersistentVolumeClaim, type ResourceSlice } from "../../../model/types/storage.ts";
import { nodeUsername } from "../../../model/users.ts";
import { newForbidden } from "../../plugin.ts";
import { parseCsr } from "../../shared/certificates.ts";
import { type NodeWrite, sentObject, storedObject } from "./write.ts";

/** The object must have the node's name. That also denies `generateName` and `deletecollection`, which have none. */
export function admitOwnName({ node, request }: NodeWrite): void {
  if (request.name !== node) throw newForbidden(request, `node "${node}" may write only the object that has its name`);
}

export function admitLease(write: NodeWrite): void {
  if (write.request.namespace !== NODE_LEASE_NAMESPACE)
    throw newForbidden(write.request, `a node may write leases only in the namespace ${NODE_LEASE_NAMESPACE}`);
  admitOwnName(write);
}

/** Updates pass: the node authorizer has checked that the slice is this node's, and its `nodeName` cannot change. */
export function admitResourceSlice({ node, request }: NodeWrite): void {
  if (request.operation === "UPDATE") return;
  const slice: ResourceSlice = request.operation === "CREATE" ? sentObject(request) : storedObject(request);
  if (slice.spec?.nodeName !== node)
    throw newForbidden(request, `node "${node}" may create and delete only slices with its name in spec.nodeName`);
}

const RESIZE_FIELDS = ["capacity", "conditions", "allocatedResources", "allocatedResourceStatuses"];
const BOOKKEEPING_FIELDS = ["resourceVersion", "managedFields"];

/** A node may report the progress of a volume's resize in a PVC's status, and change nothing else. */
export function admitPvc({ request }: NodeWrite): void {
  const isStatusUpdate = request.operation === "UPDATE" && request.subresource === "status";
  if (isStatusUpdate && equivalent(immutableFields(storedObject(request)), immutableFields(sentObject(request))))
    return;
  throw newForbidden(
    request,
    `a node may change only these fields of a PersistentVolumeClaim's status: ${RESIZE_FIELDS.join(", ")}`,
  );
}

function immutableFields({ metadata, spec, status = {} }: PersistentVolumeClaim): JsonObject {
  return { metadata: without(metadata, BOOKKEEPING_FIELDS), spec, status: without(status, RESIZE_FIELDS) };
}

function without(object: object, fields: readonly string[]): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([field]) => !fields.includes(field)));
}

/** A node may not ask the kubelet signers for another node's identity. */
export function admitSigningRequest({ node, request }: NodeWrite): void {
  if (request.operation !== "CREATE") return;
  const { spec } = sentObject<SigningRequest>(request);
  if (spec?.signerName !== KUBELET_CLIENT_SIGNER && spec?.signerName !== KUBELET_SERVING_SIGNER) return;
  if (parseCsr(request).commonName !== nodeUsername(node))
    throw newForbidden(request, `node "${node}" may ask this signer only for the common name ${nodeUsername(node)}`);
}
