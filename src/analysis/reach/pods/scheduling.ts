// Whether the scheduler could put a pod on a node. In doubt it could.
// Upstream: k8s.io/component-helpers/scheduling/corev1.
import { own } from "../../../base/json.ts";
import { matchesRequirement, type Requirement, requirementsOf } from "../../../model/selectors.ts";
import type { Node } from "../../../model/types/core.ts";
import type { NodeSelectorTerm, PodSpec } from "../../../model/types/pod.ts";

export interface Candidate {
  readonly name: string;
  /** Absent if no source describes the node. */
  readonly node?: Node;
  /** Whether it has the labels that a kubelet and a cloud add, which a manifest leaves out. */
  readonly isRegistered: boolean;
}

const HOSTNAME = "kubernetes.io/hostname";
const REGISTERED_LABEL = /^(?:(?:beta|node|topology|failure-domain\.beta)\.)?kubernetes\.io\//;
/** These tell of a node's condition, so they come and go. */
const PASSING_TAINT = /^node\.(?:cloudprovider\.)?kubernetes\.io\//;

/** The fields that decide where a pod runs. Pods with the same key run on the same nodes. */
export function schedulingKey({ nodeSelector, affinity, tolerations, runtimeClassName }: PodSpec): string {
  return JSON.stringify([nodeSelector, affinity, tolerations, runtimeClassName]);
}

/** `isNodeName` tells the names of the cluster's nodes. */
export function canSchedule(spec: PodSpec, candidate: Candidate, isNodeName: (name: string) => boolean): boolean {
  const matchesLabel = (requirement: Requirement): boolean => {
    const { key, values = [] } = requirement;
    const value = own(candidate.node?.metadata.labels, key);
    if (value !== undefined || candidate.isRegistered) return matchesRequirement(requirement, value);
    if (key === HOSTNAME && values.some(isNodeName)) return matchesRequirement(requirement, candidate.name);
    return !candidate.node || REGISTERED_LABEL.test(key) || matchesRequirement(requirement, undefined);
  };
  const matchesName = (requirement: Requirement): boolean =>
    (candidate.name === "" && !requirement.values?.every(isNodeName)) ||
    matchesRequirement(requirement, candidate.name);
  const matchesTerm = ({ matchExpressions = [], matchFields = [] }: NodeSelectorTerm): boolean =>
    matchExpressions.length + matchFields.length > 0 &&
    requirementsOf({ matchExpressions }).every(matchesLabel) &&
    requirementsOf({ matchExpressions: matchFields }).every(matchesName);
  const terms = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  return (
    requirementsOf({ matchLabels: spec.nodeSelector }).every(matchesLabel) &&
    (terms?.some(matchesTerm) ?? true) &&
    toleratesTaints(spec, candidate.node)
  );
}

function toleratesTaints({ tolerations = [], runtimeClassName }: PodSpec, node: Node | undefined): boolean {
  // A RuntimeClass adds tolerations of its own, which the sources do not keep.
  if (runtimeClassName) return true;
  return (node?.spec?.taints ?? [])
    .filter(({ key = "", effect }) => effect !== "PreferNoSchedule" && !PASSING_TAINT.test(key))
    .every((taint) =>
      tolerations.some(
        ({ key, operator, value, effect }) =>
          (!effect || effect === taint.effect) &&
          (!key || key === taint.key) &&
          ((operator || "Equal") !== "Equal" || (value ?? "") === (taint.value ?? "")),
      ),
    );
}
