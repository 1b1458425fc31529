// The TaintNodesByCondition admission plug-in.
// Upstream: k8s.io/kubernetes/plugin/pkg/admission/nodetaint.
import { NODES, type Node } from "../../model/types/core.ts";
import type { AdmissionPlugin, AdmissionRequest } from "../plugin.ts";

const NOT_READY_TAINT = { key: "node.kubernetes.io/not-ready", effect: "NoSchedule" };

/** Taints each new Node as not ready, so that nothing is scheduled there before a controller has seen its conditions. */
export function taintNodesByCondition(): AdmissionPlugin {
  return {
    mutate(request: AdmissionRequest): void {
      const { operation, resource, subresource } = request;
      if (operation === "CREATE" && resource === NODES && subresource === "" && request.object)
        addNotReadyTaint(request.object as Node);
    },
  };
}

function addNotReadyTaint(node: Node): void {
  const taints = node.spec?.taints ?? [];
  if (taints.some(({ key, effect }) => key === NOT_READY_TAINT.key && effect === NOT_READY_TAINT.effect)) return;
  node.spec = { ...node.spec, taints: [...taints, { ...NOT_READY_TAINT }] };
}
