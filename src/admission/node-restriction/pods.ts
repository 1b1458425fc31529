import { equivalent } from "../../base/json.ts";
import type { Pod } from "../../model/types/pod.ts";
import { refusal } from "../refusal.ts";
import { admitMirrorPod } from "./mirror-pods.ts";
import { type NodeWrite, sentObject, storedObject } from "./write.ts";

const RULES = new Map<string, (write: NodeWrite) => void>([
  ["CREATE ", admitMirrorPod],
  ["DELETE ", admitOwnPod],
  ["CREATE eviction", admitOwnPod],
  ["UPDATE status", admitStatus],
]);

export function admitPod(write: NodeWrite): void {
  const { request } = write;
  const rule = RULES.get(`${request.operation} ${request.subresource}`);
  if (!rule) throw refusal(request, "a node may only create mirror pods, and report on, evict or delete its own pods");
  rule(write);
}

function admitOwnPod({ node, request }: NodeWrite): void {
  if (storedObject<Pod>(request).spec?.nodeName !== node)
    throw refusal(request, `the pod is not bound to node "${node}"`);
}

function admitStatus(write: NodeWrite): void {
  admitOwnPod(write);
  const { node, request } = write;
  const change = forbiddenChange(storedObject(request), sentObject(request));
  if (change) throw refusal(request, `node "${node}" may not change a pod's ${change}`);
}

/** Labels draw a Service's traffic, and the claims that a status names become readable by the node. */
function forbiddenChange(before: Pod, after: Pod): string | undefined {
  if (!equivalent(before.metadata.labels, after.metadata.labels)) return "labels";
  const claimFields = ["resourceClaimStatuses", "extendedResourceClaimStatus"] as const;
  const changed = claimFields.find((field) => !equivalent(before.status?.[field], after.status?.[field]));
  return changed && `status.${changed}`;
}
