// The strategy of Pods.
// Upstream: k8s.io/kubernetes/pkg/registry/core/pod/strategy.go.
import { isIP } from "node:net";
import { cloneJson } from "../../../base/json.ts";
import { type Causes, forbiddenField, invalidValue, required } from "../../../model/causes.ts";
import { dnsSubdomain } from "../../../model/names.ts";
import { pvcNameOf } from "../../../model/pod-references.ts";
import { isMirrorPod, type Pod, type PodSpec } from "../../../model/types/pod.ts";
import { nameCause } from "../../../registry/metadata.ts";
import type { Strategy } from "../../../registry/strategy.ts";
import { validateImmutable, validateUniqueName } from "../../checks.ts";
import { DEFAULT_GRACE_SECONDS, defaultPod } from "./defaults.ts";
import { takeEphemeralContainers, validateEphemeralContainers } from "./ephemeral-containers.ts";
import { computeQosClass, takeResize, validateResize } from "./resize.ts";
import { forbidEphemeralContainers, validatePodSpec } from "./spec.ts";
import { validateImmutableAnnotations, validateSpecUpdate } from "./update.ts";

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
      },
    },
  },

  prepare(pod, old) {
    if (!old) pod.status = buildInitialStatus(pod);
  },

  *validate(pod, old, subresource): Causes {
    if (old) yield* validateImmutableAnnotations(pod, old);
    if (subresource === "status") return yield* validateStatus(pod, old);
    const { spec = {} } = pod;
    yield* validatePodSpec(spec, "spec");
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
  if (isMirrorPod(pod)) {
    if (!spec.nodeName) yield required("spec.nodeName", "a mirror pod belongs to a node");
    if (spec.resourceClaims?.length) yield forbiddenField("spec.resourceClaims", "a mirror pod cannot have any");
  }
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

/** The names in `resourceClaimStatuses` become edges of the node graph, so they are validated. */
function* validateStatus(pod: Pod, old: Pod | undefined): Causes {
  yield* validateImmutable(pod, old, "status.qosClass");
  const { nominatedNodeName, resourceClaimStatuses = [] } = pod.status ?? {};
  if (nominatedNodeName) yield* nameCause("status.nominatedNodeName", nominatedNodeName, dnsSubdomain);
  yield* validateAddresses(pod);
  const [claims, seen] = [new Set(pod.spec?.resourceClaims?.map(({ name }) => name)), new Set<string>()];
  for (const [index, { name, resourceClaimName }] of resourceClaimStatuses.entries()) {
    const at = `status.resourceClaimStatuses[${index}]`;
    yield* validateUniqueName(`${at}.name`, name, seen);
    if (!claims.has(name)) yield invalidValue(`${at}.name`, name, "must name an entry of spec.resourceClaims");
    if (resourceClaimName !== undefined) yield* nameCause(`${at}.resourceClaimName`, resourceClaimName, dnsSubdomain);
  }
}

function* validateAddresses({ status = {} }: Pod): Causes {
  for (const [one, all] of [
    ["podIP", "podIPs"],
    ["hostIP", "hostIPs"],
  ] as const) {
    const addresses = status[all]?.map(({ ip = "" }) => ip) ?? [];
    for (const ip of status[one] ? [status[one], ...addresses] : addresses) {
      if (!isIP(ip)) yield invalidValue(`status.${all}`, ip, "must be an IP address");
    }
  }
}
