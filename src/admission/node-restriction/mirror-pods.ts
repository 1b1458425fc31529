// The only pods that a node may create. They name no other object, or a node could tie any Secret to itself.
import { podReferences } from "../../model/pod-references.ts";
import { notFound } from "../../model/status.ts";
import { NODES } from "../../model/types/core.ts";
import { isMirrorPod, MIRROR_ANNOTATION, type Pod, type Volume } from "../../model/types/pod.ts";
import { refusal } from "../refusal.ts";
import { type NodeWrite, sentObject } from "./write.ts";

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

export function admitMirrorPod(write: NodeWrite): void {
  const { node, request } = write;
  const pod = sentObject<Pod>(request);
  if (!isMirrorPod(pod))
    throw refusal(request, `a node may create only mirror pods, which have the annotation ${MIRROR_ANNOTATION}`);
  if (pod.spec?.nodeName !== node)
    throw refusal(request, `node "${node}" may create only pods with its name in spec.nodeName`);
  admitOwner(write, pod);
  const reference = firstReference(pod);
  if (reference) throw refusal(request, `a node's mirror pod may refer to no other object, but has ${reference}`);
}

function admitOwner({ node, request, objects }: NodeWrite, pod: Pod): void {
  const [owner, ...others] = pod.metadata.ownerReferences ?? [];
  if (owner?.apiVersion !== "v1" || owner.kind !== "Node" || owner.name !== node || others.length > 0)
    throw refusal(request, `a mirror pod must have exactly one owner, the v1 Node "${node}"`);
  if (owner.controller !== true || owner.blockOwnerDeletion)
    throw refusal(request, "a mirror pod's owner must have controller: true, and not blockOwnerDeletion: true");
  const stored = objects.get(NODES, "", node);
  if (!stored) throw notFound(NODES, node);
  if (owner.uid !== stored.metadata.uid) throw refusal(request, `the owner's uid is not that of the Node "${node}"`);
}

function firstReference(pod: Pod): string | undefined {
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
