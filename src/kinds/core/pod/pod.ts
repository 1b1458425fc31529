import { isIP } from "node:net";
import { cloneJson } from "../../../base/json.ts";
import { type Causes, forbiddenField, invalidValue, required } from "../../../model/causes.ts";
import { dnsSubdomain } from "../../../model/names.ts";
import { claimNameOf } from "../../../model/pod-references.ts";
import { isMirrorPod, type Pod, type PodSpec } from "../../../model/types/pod.ts";
import { nameCause } from "../../../registry/metadata.ts";
import type { Strategy } from "../../../registry/strategy.ts";
import { fixedCauses, uniqueName } from "../../checks.ts";
import { DEFAULT_GRACE_SECONDS, defaultPod } from "./defaults.ts";
import { ephemeralCauses, takeEphemeralContainers } from "./ephemeral-containers.ts";
import { qosClassOf } from "./qos.ts";
import { resizeCauses, takeResize } from "./resize.ts";
import { noEphemeralContainers, podSpecCauses } from "./spec.ts";
import { fixedAnnotationCauses, specUpdateCauses } from "./update.ts";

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
    if (!old) pod.status = firstStatus(pod);
  },

  *validate(pod, old, subresource): Causes {
    if (old) yield* fixedAnnotationCauses(pod, old);
    if (subresource === "status") return yield* statusCauses(pod, old);
    const { spec = {} } = pod;
    yield* podSpecCauses(spec, "spec");
    if (!old) return yield* newPodCauses(pod, spec);
    if (subresource && isMirrorPod(old)) yield forbiddenField("spec", `a mirror pod has no ${subresource}`);
    if (subresource === "ephemeralcontainers") yield* ephemeralCauses(spec, old.spec ?? {});
    else if (subresource === "resize") yield* resizeCauses(spec, old.spec ?? {});
    else yield* specUpdateCauses(spec, old.spec ?? {});
  },

  gracePeriod({ spec, status }, requested) {
    if (!spec?.nodeName || status?.phase === "Succeeded" || status?.phase === "Failed") return 0;
    const seconds = requested ?? spec.terminationGracePeriodSeconds ?? DEFAULT_GRACE_SECONDS;
    return seconds < 0 ? 1 : seconds;
  },
};

function firstStatus({ metadata, spec = {} }: Pod): Pod["status"] {
  const status = { phase: "Pending", qosClass: qosClassOf(spec) };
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

function* newPodCauses(pod: Pod, spec: PodSpec): Causes {
  yield* noEphemeralContainers(spec, "spec");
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
  if (spec.volumes?.some(({ ephemeral }) => ephemeral)) yield* ephemeralClaimCauses(pod, spec);
}

function* ephemeralClaimCauses(pod: Pod, { volumes = [] }: PodSpec): Causes {
  const generated = new Set(volumes.filter(({ ephemeral }) => ephemeral).map((volume) => claimNameOf(pod, volume)));
  for (const [index, volume] of volumes.entries()) {
    const [at, name = ""] = [`spec.volumes[${index}]`, claimNameOf(pod, volume)];
    if (volume.ephemeral) yield* nameCause(`${at}.name`, name, dnsSubdomain);
    else if (generated.has(name))
      yield invalidValue(
        `${at}.persistentVolumeClaim.claimName`,
        name,
        "is the claim of one of this pod's ephemeral volumes",
      );
  }
}

/** The names in `resourceClaimStatuses` tie claims to the pod's node. */
function* statusCauses(pod: Pod, old: Pod | undefined): Causes {
  yield* fixedCauses(pod, old, "status.qosClass");
  const { nominatedNodeName, resourceClaimStatuses = [] } = pod.status ?? {};
  if (nominatedNodeName) yield* nameCause("status.nominatedNodeName", nominatedNodeName, dnsSubdomain);
  yield* addressCauses(pod);
  const [claims, seen] = [new Set(pod.spec?.resourceClaims?.map(({ name }) => name)), new Set<string>()];
  for (const [index, { name, resourceClaimName }] of resourceClaimStatuses.entries()) {
    const at = `status.resourceClaimStatuses[${index}]`;
    yield* uniqueName(`${at}.name`, name, seen);
    if (!claims.has(name)) yield invalidValue(`${at}.name`, name, "must name an entry of spec.resourceClaims");
    if (resourceClaimName !== undefined) yield* nameCause(`${at}.resourceClaimName`, resourceClaimName, dnsSubdomain);
  }
}

function* addressCauses({ status = {} }: Pod): Causes {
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
