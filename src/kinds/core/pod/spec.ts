// The validation of a pod spec, in a pod or in a template.
// Upstream: k8s.io/kubernetes/pkg/apis/core/validation/validation.go.
import { type Causes, forbiddenField, invalidValue, NO_CAUSES, required } from "../../../model/causes.ts";
import { dnsLabel, dnsSubdomain, type NameRule, qualifiedName } from "../../../model/names.ts";
import type { PodSpec } from "../../../model/types/pod.ts";
import { labelCauses } from "../../../registry/metadata.ts";
import {
  all,
  between,
  each,
  exactlyOne,
  format,
  ipAddress,
  maxItems,
  needed,
  oneOf,
  struct,
  uniqueBy,
} from "../../rules.ts";
import { container, ephemeralContainer, initContainer, validateContainersInPod } from "./container.ts";
import { overhead, validatePodResources } from "./resources.ts";
import { affinity, tolerations, topologySpreadConstraints } from "./scheduling.ts";
import { podSecurityContext, validateIsolation } from "./security.ts";
import { volumes } from "./volumes.ts";

/** The limits of the resolver in glibc. */
const [MAX_NAMESERVERS, MAX_SEARCHES, MAX_SEARCH_CHARACTERS] = [3, 32, 2048];

const [label, subdomain] = [format(dnsLabel), format(dnsSubdomain)];

/** A search domain may end in a dot, and its labels may start with an underscore or hold some. */
const searchDomain: NameRule = (text) => {
  const domain = text.replace(/\.$/, "");
  if (text === "." || (domain.length <= 253 && domain.split(".").every(isSearchLabel))) return undefined;
  return "must be a domain of lower-case letters, digits, '-' and '_'";
};
const isSearchLabel = (text: string): boolean => /^_?[a-z0-9](?:[-_a-z0-9]*[a-z0-9])?$/.test(text);

const dnsConfig = struct("core/v1.PodDNSConfig", {
  nameservers: all(maxItems(MAX_NAMESERVERS), each(ipAddress)),
  searches: all<readonly string[]>(maxItems(MAX_SEARCHES), each(format(searchDomain)), (searches, field) =>
    searches.join(" ").length > MAX_SEARCH_CHARACTERS
      ? [invalidValue(field, undefined, `must have at most ${MAX_SEARCH_CHARACTERS} characters in all`)]
      : NO_CAUSES,
  ),
  options: each(struct("core/v1.PodDNSConfigOption", { name: needed() })),
});

const resourceClaim = struct(
  "core/v1.PodResourceClaim",
  { name: label, resourceClaimName: subdomain, resourceClaimTemplateName: subdomain },
  exactlyOne("claim or template", "resourceClaimName", "resourceClaimTemplateName"),
);

const podSpec = struct<PodSpec>(
  "core/v1.PodSpec",
  {
    containers: each(container),
    initContainers: each(initContainer),
    ephemeralContainers: each(ephemeralContainer),
    volumes,
    securityContext: podSecurityContext,
    activeDeadlineSeconds: between(1, 2 ** 31 - 1),
    serviceAccountName: subdomain,
    nodeName: subdomain,
    priorityClassName: subdomain,
    runtimeClassName: subdomain,
    hostname: label,
    subdomain: label,
    hostAliases: each(struct("core/v1.HostAlias", { ip: ipAddress, hostnames: each(subdomain) })),
    dnsConfig,
    nodeSelector: labelCauses,
    affinity,
    tolerations,
    topologySpreadConstraints,
    readinessGates: each(struct("core/v1.PodReadinessGate", { conditionType: format(qualifiedName) })),
    schedulingGates: all(each(struct("core/v1.PodSchedulingGate", { name: format(qualifiedName) })), uniqueBy("name")),
    resourceClaims: all(each(resourceClaim), uniqueBy("name")),
    overhead,
    os: struct("core/v1.PodOS", { name: oneOf("linux", "windows") }),
  },
  ({ dnsPolicy, dnsConfig }, field) =>
    dnsPolicy === "None" && !dnsConfig?.nameservers
      ? [required(`${field}.dnsConfig.nameservers`, "the dnsPolicy None needs at least one")]
      : NO_CAUSES,
  (spec, field) => (spec.resources ? validatePodResources(spec, field) : NO_CAUSES),
  validateIsolation,
);

/** `pvcTemplates` are the volumes that a StatefulSet adds to its pods. */
export function* validatePodSpec(spec: PodSpec, field: string, pvcTemplates: readonly string[] = []): Causes {
  yield* podSpec(spec, field);
  yield* validateContainersInPod(spec, field, pvcTemplates);
}

export function* forbidEphemeralContainers({ ephemeralContainers }: PodSpec, field: string): Causes {
  if (ephemeralContainers?.length)
    yield forbiddenField(`${field}.ephemeralContainers`, "can only be added to a pod, through its subresource");
}
