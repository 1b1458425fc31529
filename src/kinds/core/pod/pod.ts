// The strategy of Pods.
// Upstream: k8s.io/kubernetes/pkg/registry/core/pod/strategy.go.
import { cloneJson, equalJson } from "../../../base/json.ts";
import { type Causes, forbiddenField, invalidValue, required } from "../../../model/causes.ts";
import { dnsSubdomain } from "../../../model/names.ts";
import { podReferences, pvcNameOf } from "../../../model/pod-references.ts";
import { containersOf, isMirrorPod, type Pod, type PodSpec } from "../../../model/types/pod.ts";
import { atMost, namesIn } from "../../../registry/bounds.ts";
import { nameCause } from "../../../registry/metadata.ts";
import type { Strategy } from "../../../registry/strategy.ts";
import { validatePodAnnotations, validateProfilesAgree } from "./annotations.ts";
import { DEFAULT_GRACE_SECONDS, defaultPod } from "./defaults.ts";
import { takeEphemeralContainers, validateEphemeralContainers } from "./ephemeral-containers.ts";
import { computeQosClass, takeResize, validateResize } from "./resize.ts";
import { countAmounts, defaultPodResources } from "./resources.ts";
import { countLabelKeys, mergeLabelKeys } from "./scheduling.ts";
import { forbidEphemeralContainers, validatePodSpec } from "./spec.ts";
import { alignPodIps, validatePodStatus } from "./status.ts";
import { validateImmutableAnnotations, validateSpecUpdate } from "./update.ts";

/** Each is an edge of the node graph. */
const MAX_NAMED_OBJECTS = 5000;
/** Each becomes a requirement of a selector, many times its own size. */
const MAX_LABEL_KEYS = 5000;
/** Under a quota, each is added up on the main thread at every write. */
const MAX_AMOUNTS = 2000;

export const podStrategy: Strategy<Pod> = {
  defaults: defaultPod,

  subresources: {
    ephemeralcontainers: { take: takeEphemeralContainers },
    resize: { take: takeResize },
    status: {
      take(result, _sent, old) {
        const { ownerReferences, deletionTimestamp } = old.metadata;
        result.metadata = { ...result.metadata, ownerReferences: cloneJson(ownerReferences), deletionTimestamp };
        result.status = { qosClass: old.status?.qosClass, ...result.status, extendedResourceClaimStatus: undefined };
        alignPodIps(result.status);
      },
    },
  },

  prepare(pod, old) {
    // A pod that was stored without these defaults keeps its resources, which are immutable.
    if (pod.spec?.resources && !equalJson(pod.spec.resources, old?.spec?.resources)) defaultPodResources(pod.spec);
    if (old) return;
    mergeLabelKeys(pod);
    pod.status = buildInitialStatus(pod);
  },

  bounds: [
    atMost(MAX_NAMED_OBJECTS, "Secrets, ConfigMaps, claims and ServiceAccounts", "spec", countNamedObjects),
    atMost(MAX_LABEL_KEYS, "matchLabelKeys and mismatchLabelKeys", "spec", countLabelKeys),
    atMost(MAX_AMOUNTS, "requests and limits", "spec", countAmounts),
    namesIn("spec", (pod) => podReferences(pod).map(({ name }) => name)),
  ],

  *validate(pod, old, subresource): Causes {
    if (old) yield* validateImmutableAnnotations(pod, old);
    const { metadata, spec = {} } = pod;
    if (metadata.annotations) yield* validatePodAnnotations(metadata.annotations, spec, "metadata.annotations");
    if (subresource === "status") return yield* validatePodStatus(pod, old);
    yield* validatePodSpec(spec, "spec");
    // A template may hold a blank image for a tool to fill in.
    for (const [{ image = "" }, at] of containersOf(spec, "spec"))
      if (image !== image.trim()) yield invalidValue(`${at}.image`, image, "must not start or end with white space");
    if (!old) return yield* validateNewPod(pod, spec);
    if (subresource && isMirrorPod(old)) yield forbiddenField("spec", `a mirror pod has no ${subresource}`);
    if (subresource === "ephemeralcontainers") yield* validateEphemeralContainers(spec, old.spec ?? {});
    else if (subresource === "resize") yield* validateResize(spec, old.spec ?? {});
    else yield* validateSpecUpdate(spec, old.spec ?? {});
  },

  gracePeriod({ spec, status }, requested) {
    if (!spec?.nodeName || status?.phase === "Succeeded" || status?.phase === "Failed") return 0;
    const seconds = requested ?? spec.terminationGracePeriodSeconds ?? DEFAULT_GRACE_SECONDS;
    return seconds < 0 ? 1 : seconds;
  },
};

/** Repeats are left in while the count is within the limit anyway. */
function countNamedObjects(pod: Pod): number {
  const references = podReferences(pod);
  if (references.length <= MAX_NAMED_OBJECTS) return references.length;
  return new Set(references.map(({ resource, name }) => `${resource}/${name}`)).size;
}

function buildInitialStatus({ metadata, spec = {} }: Pod): Pod["status"] {
  const status = { phase: "Pending", qosClass: computeQosClass(spec) };
  if (!spec.schedulingGates?.length) return status;
  const gated = {
    type: "PodScheduled",
    status: "False",
    reason: "SchedulingGated",
    message: "the pod waits for its scheduling gates to be removed",
    lastProbeTime: null,
    lastTransitionTime: metadata.creationTimestamp,
  };
  return { ...status, conditions: [gated] };
}

function* validateNewPod(pod: Pod, spec: PodSpec): Causes {
  yield* forbidEphemeralContainers(spec, "spec");
  if (spec.nodeName && spec.schedulingGates?.length)
    yield forbiddenField("spec.nodeName", "cannot be set until all scheduling gates are removed");
  if (isMirrorPod(pod) && spec.resourceClaims?.length)
    yield forbiddenField("spec.resourceClaims", "a mirror pod cannot have any");
  if (pod.metadata.annotations) yield* validateProfilesAgree(pod.metadata.annotations, spec, "spec", true);
  if (
    !spec.serviceAccountName &&
    spec.volumes?.some(({ projected }) => projected?.sources?.some((source) => source.serviceAccountToken))
  )
    yield required("spec.serviceAccountName", "a projected token needs a ServiceAccount");
  if (spec.volumes?.some(({ ephemeral }) => ephemeral)) yield* validateEphemeralPvcs(pod, spec);
}

function* validateEphemeralPvcs(pod: Pod, { volumes = [] }: PodSpec): Causes {
  const generated = new Set(volumes.filter(({ ephemeral }) => ephemeral).map((volume) => pvcNameOf(pod, volume)));
  for (const [index, volume] of volumes.entries()) {
    const [at, name = ""] = [`spec.volumes[${index}]`, pvcNameOf(pod, volume)];
    if (volume.ephemeral) yield* nameCause(`${at}.name`, name, dnsSubdomain);
    else if (generated.has(name))
      yield invalidValue(
        `${at}.persistentVolumeClaim.claimName`,
        name,
        "is the claim of one of this pod's ephemeral volumes",
      );
  }
}
