// Validates Services, as far as that is the same in every cluster.
// Upstream: k8s.io/kubernetes/pkg/apis/core/validation/validation.go.
import { own } from "../../../base/json.ts";
import { parseCidr, parseIp } from "../../../model/addresses.ts";
import { type Causes, duplicate, forbiddenField, invalidValue, required } from "../../../model/causes.ts";
import { dnsLabel, dnsSubdomain, type NameRule, qualifiedName } from "../../../model/names.ts";
import {
  isExternallyAccessible,
  isHeadless,
  isLoadBalancer,
  type LoadBalancerIngress,
  needsClusterIp,
  needsHealthCheck,
  needsNodePorts,
  type Service,
  type ServicePort,
  type ServiceSpec,
} from "../../../model/types/service.ts";
import { labelCauses, nameCause } from "../../../registry/metadata.ts";
import { validateImmutable } from "../../checks.ts";
import {
  all,
  between,
  each,
  format,
  ipAddress,
  oneOf,
  portNumber,
  portNumberOrName,
  struct,
  unchecked,
  uniqueBy,
} from "../../rules.ts";
import { reachableIp, validatePortNames } from "../endpoints.ts";
import { validateClusterIps, validateClusterIpsUpdate } from "./cluster-ips.ts";

export const TRAFFIC_POLICIES: readonly string[] = ["Cluster", "Local"];

const SOURCE_RANGES = "service.beta.kubernetes.io/load-balancer-source-ranges";
const TOPOLOGY_MODE = "service.kubernetes.io/topology-mode";
const TOPOLOGY_HINTS = "service.kubernetes.io/topology-aware-hints";
const MAX_AFFINITY_SECONDS = 86_400;

const sourceRange: NameRule = (text) => (parseCidr(text.trim()) ? undefined : "must be a range such as 10.9.8.0/24");

/** Each field, and the Services that may have it. */
const ONLY_FOR: readonly (readonly [keyof ServiceSpec, (spec: ServiceSpec) => boolean, string])[] = [
  ["clusterIPs", needsClusterIp, "a type other than ExternalName"],
  ["ipFamilies", needsClusterIp, "a type other than ExternalName"],
  ["ipFamilyPolicy", needsClusterIp, "a type other than ExternalName"],
  ["loadBalancerSourceRanges", isLoadBalancer, "the type LoadBalancer"],
  ["loadBalancerClass", isLoadBalancer, "the type LoadBalancer"],
  ["allocateLoadBalancerNodePorts", isLoadBalancer, "the type LoadBalancer"],
  ["externalTrafficPolicy", isExternallyAccessible, "the type NodePort or LoadBalancer, or externalIPs"],
  ["healthCheckNodePort", needsHealthCheck, "the type LoadBalancer and the externalTrafficPolicy Local"],
];

const servicePort = struct<ServicePort>("core/v1.ServicePort", {
  name: format(dnsLabel),
  port: portNumber,
  targetPort: portNumberOrName,
  appProtocol: format(qualifiedName),
});

const serviceSpec = struct<ServiceSpec>(
  "core/v1.ServiceSpec",
  {
    ports: all<ServicePort[]>(each(servicePort), uniqueBy("name"), validatePortNames),
    selector: labelCauses,
    sessionAffinityConfig: struct<object>("core/v1.SessionAffinityConfig", {
      clientIP: struct<object>("core/v1.ClientIPConfig", { timeoutSeconds: between(1, MAX_AFFINITY_SECONDS) }),
    }),
    ipFamilies: unchecked,
    externalIPs: each(format(reachableIp)),
    loadBalancerSourceRanges: each(format(sourceRange)),
    loadBalancerClass: format(qualifiedName),
    healthCheckNodePort: portNumber,
    trafficDistribution: oneOf("PreferClose", "PreferSameZone", "PreferSameNode"),
  },
  validateType,
  validatePortNumbers,
);

export function* validateService(service: Service, old: Service | undefined): Causes {
  const { spec } = service;
  yield* serviceSpec(spec, "spec");
  if (needsClusterIp(spec)) yield* validateClusterIps(spec);
  yield* validateAnnotations(service);
  if (!old) return;
  const bothAre = (test: (spec: ServiceSpec) => boolean): boolean => test(spec) && test(old.spec);
  if (bothAre(needsClusterIp)) yield* validateClusterIpsUpdate(spec, old.spec);
  if (bothAre(isLoadBalancer)) yield* validateImmutable(service, old, "spec.loadBalancerClass");
  if (bothAre(needsHealthCheck) && old.spec.healthCheckNodePort)
    yield* validateImmutable(service, old, "spec.healthCheckNodePort");
}

function* validateType(spec: ServiceSpec): Causes {
  for (const [field, applies, what] of ONLY_FOR)
    if (spec[field] !== undefined && !applies(spec)) yield forbiddenField(`spec.${field}`, `it needs ${what}`);
  if (!needsClusterIp(spec)) {
    const name = spec.externalName?.replace(/\.$/, "");
    yield* name ? nameCause("spec.externalName", name, dnsSubdomain) : [required("spec.externalName")];
  } else if (!isHeadless(spec)) {
    if (!spec.ports) yield required("spec.ports");
  } else if (needsNodePorts(spec))
    yield invalidValue("spec.clusterIPs[0]", spec.clusterIP, `may not be set to 'None' for ${spec.type} services`);
}

function* validatePortNumbers({ type, ports = [] }: ServiceSpec): Causes {
  const seen = new Set<string>();
  const isRepeated = (key: string): boolean => seen.size === seen.add(key).size;
  for (const [index, { protocol, port, nodePort }] of ports.entries()) {
    const field = `spec.ports[${index}]`;
    if (isRepeated(`port ${port} ${protocol}`)) yield duplicate(field, { protocol, port });
    if (!nodePort) continue;
    if (type === "ClusterIP") yield forbiddenField(`${field}.nodePort`, "may not be used when `type` is 'ClusterIP'");
    if (isRepeated(`nodePort ${nodePort} ${protocol}`)) yield duplicate(`${field}.nodePort`, nodePort);
  }
}

function* validateAnnotations({ metadata: { annotations }, spec }: Service): Causes {
  const [mode, hints, ranges] = [TOPOLOGY_MODE, TOPOLOGY_HINTS, SOURCE_RANGES].map((key) => own(annotations, key));
  if (mode !== undefined && hints !== undefined && mode !== hints)
    yield invalidValue(`metadata.annotations[${TOPOLOGY_MODE}]`, mode, `must agree with ${TOPOLOGY_HINTS}`);
  if (ranges === undefined || spec.loadBalancerSourceRanges) return;
  const field = `metadata.annotations[${SOURCE_RANGES}]`;
  if (!isLoadBalancer(spec)) yield forbiddenField(field, "it needs the type LoadBalancer");
  if (ranges.trim()) for (const range of ranges.split(",")) yield* nameCause(field, range, sourceRange);
}

const loadBalancerIngress = struct<LoadBalancerIngress>(
  "core/v1.LoadBalancerIngress",
  {
    ip: ipAddress,
    ipMode: oneOf("VIP", "Proxy"),
    hostname: format((text) => dnsSubdomain(text) ?? (parseIp(text) && "must be a DNS name, not an IP address")),
    ports: unchecked,
  },
  ({ ip, ipMode }, field) => (ipMode !== undefined && !ip ? [forbiddenField(`${field}.ipMode`, "it needs an ip")] : []),
);

export function validateServiceStatus({ spec, status }: Service): Causes {
  const [field, ingress] = ["status.loadBalancer.ingress", status?.loadBalancer?.ingress];
  if (ingress && !isLoadBalancer(spec)) return [forbiddenField(field, "it needs the type LoadBalancer")];
  return each(loadBalancerIngress)(ingress ?? [], field);
}
