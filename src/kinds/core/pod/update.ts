// What an update may change in a pod. A node may read what its pods refer to, so no update adds a reference or moves a
// pod.
// Upstream: k8s.io/kubernetes/pkg/apis/core/validation/validation.go.

import type { JsonObject } from "../../../base/json.ts";
import { equalJson, equivalent, own } from "../../../base/json.ts";
import { type Causes, forbiddenField, invalidValue } from "../../../model/causes.ts";
import {
  type Container,
  MIRROR_ANNOTATION,
  type NodeSelectorTerm,
  type Pod,
  type PodSpec,
} from "../../../model/types/pod.ts";
import { without } from "../../checks.ts";
import { APP_ARMOR_PREFIX } from "./annotations.ts";
import { byAmount } from "./resources.ts";

/** Applies to every update of a pod, through any subresource. */
export function* validateImmutableAnnotations({ metadata: { annotations } }: Pod, old: Pod): Causes {
  for (const key of Object.keys({ ...annotations, ...old.metadata.annotations })) {
    if (key !== MIRROR_ANNOTATION && !key.startsWith(APP_ARMOR_PREFIX)) continue;
    if (own(annotations, key) !== own(old.metadata.annotations, key))
      yield forbiddenField(`metadata.annotations[${key}]`, "cannot be added, changed or removed");
  }
}

export function* validateSpecUpdate(spec: PodSpec, old: PodSpec): Causes {
  const gated = Boolean(old.schedulingGates?.length);
  if (!equalJson(immutablePart(spec, gated), immutablePart(old, gated))) {
    const changeable = "images, activeDeadlineSeconds, tolerations (by adding) and schedulingGates (by removing)";
    yield forbiddenField("spec", `pod updates may not change fields other than ${changeable}`);
  }
  if ((spec.activeDeadlineSeconds ?? Infinity) > (old.activeDeadlineSeconds ?? Infinity))
    yield invalidValue("spec.activeDeadlineSeconds", spec.activeDeadlineSeconds, "can only be lowered");
  const tolerations = new Set(spec.tolerations?.map(tolerationKey));
  if (old.tolerations?.some((toleration) => !tolerations.has(tolerationKey(toleration))))
    yield forbiddenField("spec.tolerations", "of an existing toleration, only tolerationSeconds can change");
  const gates = new Set(old.schedulingGates?.map(({ name }) => name));
  if (spec.schedulingGates?.some(({ name }) => !gates.has(name)))
    yield forbiddenField("spec.schedulingGates", "gates can only be removed");
  if (gated) yield* validateGatedPlacement(spec, old);
}

function immutablePart(spec: PodSpec, gated: boolean): object {
  const withoutImage = (container: Container): object => ({
    ...without(container, "image"),
    resources: byAmount(container.resources),
  });
  const otherAffinity = without(spec.affinity, "nodeAffinity");
  return {
    ...without(spec, "activeDeadlineSeconds", "tolerations", "schedulingGates"),
    resources: spec.resources && byAmount(spec.resources),
    containers: spec.containers?.map(withoutImage),
    initContainers: spec.initContainers?.map(withoutImage),
    ...(gated && { nodeSelector: undefined, affinity: otherAffinity }),
  };
}

function tolerationKey({ key, operator, value, effect }: JsonObject): string {
  return JSON.stringify([key, operator, value, effect]);
}

/** While a pod is gated, the choice of its node can be narrowed. */
function* validateGatedPlacement(spec: PodSpec, old: PodSpec): Causes {
  if (Object.entries(old.nodeSelector ?? {}).some(([key, value]) => own(spec.nodeSelector, key) !== value))
    yield invalidValue("spec.nodeSelector", spec.nodeSelector, "can only be added to");
  const [terms, oldTerms] = [requiredTerms(spec), requiredTerms(old)];
  if (oldTerms.length === 0) return;
  if (terms.length !== oldTerms.length || !oldTerms.every((term, index) => isExtendedBy(term, terms[index])))
    yield invalidValue("spec.affinity.nodeAffinity", undefined, "the required terms can only gain requirements");
}

function requiredTerms({ affinity }: PodSpec): NodeSelectorTerm[] {
  return affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
}

/** An empty term matches no node, so adding to it would widen the choice. */
function isExtendedBy(old: NodeSelectorTerm, term: NodeSelectorTerm | undefined): boolean {
  if (equivalent(old, undefined)) return equivalent(term, undefined);
  return (["matchExpressions", "matchFields"] as const).every((list) =>
    equivalent(old[list], term?.[list]?.slice(0, old[list]?.length ?? 0)),
  );
}
