// Limits a node's writes to its Node object: it must not attract other pods, or gain access to a ConfigMap.
// Upstream: k8s.io/kubernetes/plugin/pkg/admission/noderestriction/admission.go.
import { equalJson, equivalent, own } from "../../../base/json.ts";
import type { StringMap } from "../../../model/objects.ts";
import type { Node } from "../../../model/types/core.ts";
import { newForbidden } from "../../plugin.ts";
import { admitOwnName } from "./other-resources.ts";
import { type NodeWrite, sentObject, storedObject } from "./write.ts";

const RESERVED_DOMAINS = ["kubernetes.io", "k8s.io"];
const KUBELET_DOMAINS = ["kubelet.kubernetes.io", "node.kubernetes.io"];
const KUBELET_LABELS = new Set([
  "kubernetes.io/hostname",
  "kubernetes.io/os",
  "kubernetes.io/arch",
  "beta.kubernetes.io/os",
  "beta.kubernetes.io/arch",
  "beta.kubernetes.io/instance-type",
  "topology.kubernetes.io/zone",
  "topology.kubernetes.io/region",
  "failure-domain.beta.kubernetes.io/zone",
  "failure-domain.beta.kubernetes.io/region",
]);

export function admitNode(write: NodeWrite): void {
  admitOwnName(write);
  const { node, request } = write;
  if (request.operation === "DELETE") return;
  const before = request.operation === "UPDATE" ? storedObject<Node>(request) : undefined;
  const change = findForbiddenChange(before, sentObject(request));
  if (change) throw newForbidden(request, `node "${node}" may not set or change ${change}`);
}

function findForbiddenChange(before: Node | undefined, after: Node): string | undefined {
  const configSource = after.spec?.configSource;
  if (configSource && !equalJson(configSource, before?.spec?.configSource)) return "spec.configSource";
  if (before && !equivalent(before.spec?.taints, after.spec?.taints)) return "its taints";
  if (before && !equivalent(before.metadata.ownerReferences, after.metadata.ownerReferences)) return "its owners";
  const labels = changedKeys(before?.metadata.labels, after.metadata.labels).filter(isProtectedLabel);
  return labels.length > 0 ? `these labels: ${labels.sort().join(", ")}` : undefined;
}

function changedKeys(before: StringMap | undefined, after: StringMap | undefined): string[] {
  return Object.keys({ ...before, ...after }).filter((key) => own(before, key) !== own(after, key));
}

function isProtectedLabel(label: string): boolean {
  const prefix = label.slice(0, Math.max(label.indexOf("/"), 0));
  const isUnder = (domain: string): boolean => prefix === domain || prefix.endsWith(`.${domain}`);
  return RESERVED_DOMAINS.some(isUnder) && !KUBELET_DOMAINS.some(isUnder) && !KUBELET_LABELS.has(label);
}
