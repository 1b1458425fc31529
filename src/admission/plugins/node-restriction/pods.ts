// Limits a node's writes to pods: it may create mirror pods, and update the status of, evict or delete its own pods.
// Upstream: k8s.io/kubernetes/plugin/pkg/admission/noderestriction/admission.go.

import { equivalent } from "../../../base/json.ts";
import { podReferences } from "../../../model/pod-references.ts";
import { notFound } from "../../../model/status.ts";
import { NODES } from "../../../model/types/core.ts";
import { isMirrorPod, MIRROR_ANNOTATION, type Pod, type Volume } from "../../../model/types/pod.ts";
import { newForbidden } from "../../plugin.ts";
import { type NodeWrite, sentObject, storedObject } from "./write.ts";

const ADMIT_BY_OPERATION = new Map<string, (write: NodeWrite) => void>([
  ["CREATE ", admitMirrorPod],
  ["DELETE ", admitOwnPod],
  ["CREATE eviction", admitOwnPod],
  ["UPDATE status", admitStatus],
]);

export function admitPod(write: NodeWrite): void {
  const { request } = write;
  const admit = ADMIT_BY_OPERATION.get(`${request.operation} ${request.subresource}`);
  if (!admit)
    throw newForbidden(request, "a node may only create mirror pods, and report on, evict or delete its own pods");
  admit(write);
}

function admitOwnPod({ node, request }: NodeWrite): void {
  if (storedObject<Pod>(request).spec?.nodeName !== node)
    throw newForbidden(request, `the pod is not bound to node "${node}"`);
}

function admitStatus(write: NodeWrite): void {
  admitOwnPod(write);
  const { node, request } = write;
  const change = findForbiddenChange(storedObject(request), sentObject(request));
  if (change) throw newForbidden(request, `node "${node}" may not change a pod's ${change}`);
}

/** Labels attract a Service's traffic, and the node may read each ResourceClaim that a pod's status names. */
function findForbiddenChange(before: Pod, after: Pod): string | undefined {
  if (!equivalent(before.metadata.labels, after.metadata.labels)) return "labels";
  const claimFields = ["resourceClaimStatuses", "extendedResourceClaimStatus"] as const;
  const changed = claimFields.find((field) => !equivalent(before.status?.[field], after.status?.[field]));
  return changed && `status.${changed}`;
}

/** Volume sources that need no API object, unless through a `secretRef`. A source not listed is refused. */
const SELF_CONTAINED_SOURCES = new Set([
  "awsElasticBlockStore",
  "azureDisk",
  "cephfs",
  "cinder",
  "downwardAPI",
  "emptyDir",
  "fc",
  "flexVolume",
  "flocker",
  "gcePersistentDisk",
  "gitRepo",
  "hostPath",
  "image",
  "iscsi",
  "nfs",
  "photonPersistentDisk",
  "portworxVolume",
  "quobyte",
  "rbd",
  "scaleIO",
  "storageos",
  "vsphereVolume",
]);

/**
 * A node may create only mirror pods. They may reference no other object, because the node authorizer lets a node read
 * whatever its pods reference, such as any Secret.
 */
function admitMirrorPod(write: NodeWrite): void {
  const { node, request } = write;
  const pod = sentObject<Pod>(request);
  if (!isMirrorPod(pod))
    throw newForbidden(request, `a node may create only mirror pods, which have the annotation ${MIRROR_ANNOTATION}`);
  if (pod.spec?.nodeName !== node)
    throw newForbidden(request, `node "${node}" may create only pods with its name in spec.nodeName`);
  admitOwner(write, pod);
  const reference = describeFirstReference(pod);
  if (reference) throw newForbidden(request, `a node's mirror pod may refer to no other object, but has ${reference}`);
}

function admitOwner({ node, request, objects }: NodeWrite, pod: Pod): void {
  const [owner, ...others] = pod.metadata.ownerReferences ?? [];
  if (owner?.apiVersion !== "v1" || owner.kind !== "Node" || owner.name !== node || others.length > 0)
    throw newForbidden(request, `a mirror pod must have exactly one owner, the v1 Node "${node}"`);
  if (owner.controller !== true || owner.blockOwnerDeletion)
    throw newForbidden(request, "a mirror pod's owner must have controller: true, and not blockOwnerDeletion: true");
  const stored = objects.get(NODES, "", node);
  if (!stored) throw notFound(NODES, node);
  if (owner.uid !== stored.metadata.uid)
    throw newForbidden(request, `the owner's uid is not that of the Node "${node}"`);
}

function describeFirstReference(pod: Pod): string | undefined {
  const [reference] = podReferences(pod);
  if (reference) return `a reference to ${reference.resource} ${JSON.stringify(reference.name)}`;
  if (pod.spec?.resourceClaims?.length) return "resource claims";
  const volume = pod.spec?.volumes?.find((candidate) => !isSelfContained(candidate));
  return volume && `the volume ${JSON.stringify(volume.name ?? "")}`;
}

function isSelfContained({ name: _name, projected, ...sources }: Volume): boolean {
  return (
    Object.keys(sources).every((source) => SELF_CONTAINED_SOURCES.has(source)) &&
    (projected?.sources ?? []).every((projection) => Object.keys(projection).join() === "downwardAPI")
  );
}
