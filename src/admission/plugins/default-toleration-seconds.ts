// The DefaultTolerationSeconds admission plug-in.
// Upstream: k8s.io/kubernetes/plugin/pkg/admission/defaulttolerationseconds.
import { PODS, type Pod, type PodSpec } from "../../model/types/pod.ts";
import type { AdmissionPlugin, AdmissionRequest } from "../plugin.ts";

/** Lets a pod stay for a while on a node that is not ready or cannot be reached, unless it says otherwise. */
export function defaultTolerationSeconds(notReadySeconds: number, unreachableSeconds: number): AdmissionPlugin {
  return {
    mutate(request: AdmissionRequest): void {
      if (request.resource !== PODS || request.subresource !== "") return;
      const spec = (request.object as Pod | undefined)?.spec;
      if (!spec) return;
      tolerate(spec, "node.kubernetes.io/not-ready", notReadySeconds);
      tolerate(spec, "node.kubernetes.io/unreachable", unreachableSeconds);
    },
  };
}

function tolerate(spec: PodSpec, key: string, tolerationSeconds: number): void {
  spec.tolerations ??= [];
  if (spec.tolerations.some((each) => (each.key || key) === key && (each.effect || "NoExecute") === "NoExecute"))
    return;
  spec.tolerations.push({ key, operator: "Exists", effect: "NoExecute", tolerationSeconds });
}
