// Works out what a write of a Service means for the fields that the server fills in. A client may send the same manifest
// again, know only `clusterIP` and not `clusterIPs`, or change the type and leave the old type's fields in place.
// Upstream: k8s.io/kubernetes/pkg/registry/core/service/storage/storage.go.
import { equalJson } from "../../../base/json.ts";
import { parseIp } from "../../../model/addresses.ts";
import {
  isExternallyAccessible,
  isHeadless,
  isLoadBalancer,
  needsClusterIp,
  needsHealthCheck,
  needsNodePorts,
  nodePortsOf,
  type Service,
  type ServiceSpec,
  wantsNodePorts,
} from "../../../model/types/service.ts";

/** Each group of fields is dropped when it no longer applies, unless the same update changes it. */
const DEPENDENT_FIELDS: readonly (readonly [applies: (spec: ServiceSpec) => boolean, ...(keyof ServiceSpec)[]])[] = [
  [needsClusterIp, "clusterIP", "clusterIPs"],
  [needsClusterIp, "ipFamilies"],
  [needsClusterIp, "ipFamilyPolicy"],
  [needsHealthCheck, "healthCheckNodePort"],
  [isLoadBalancer, "allocateLoadBalancerNodePorts"],
  [isLoadBalancer, "loadBalancerClass"],
  [isExternallyAccessible, "externalTrafficPolicy"],
];

export function prepareService(service: Service, old: Service | undefined): void {
  const { spec } = service;
  if (old) keepAllocatedValues(spec, old.spec);
  alignClusterIps(spec, old?.spec ?? {});
  if (needsClusterIp(spec)) inferIpFamilies(spec, old?.spec ?? {});
  if (!old) return;
  dropDependentFields(spec, old.spec);
  if (!isLoadBalancer(spec)) service.status = { ...service.status, loadBalancer: {} };
}

function keepAllocatedValues(spec: ServiceSpec, old: ServiceSpec): void {
  if (needsClusterIp(spec) && needsClusterIp(old)) {
    spec.clusterIP ??= old.clusterIP;
    spec.clusterIPs ??= old.clusterIPs;
  }
  if (needsHealthCheck(spec) && needsHealthCheck(old)) spec.healthCheckNodePort ??= old.healthCheckNodePort;
  if (!wantsNodePorts(spec) || !wantsNodePorts(old)) return;
  const named = new Set<number | undefined>(nodePortsOf(spec));
  const byName = new Map(old.ports?.map(({ name, nodePort }) => [name, nodePort]));
  for (const port of spec.ports ?? []) if (!named.has(byName.get(port.name))) port.nodePort ??= byName.get(port.name);
}

/** `clusterIPs` follows `clusterIP` for a client that has left it alone. */
function alignClusterIps(spec: ServiceSpec, old: ServiceSpec): void {
  if (spec.clusterIP === old.clusterIP) spec.clusterIPs ??= old.clusterIPs;
  else if (equalJson(spec.clusterIPs, old.clusterIPs)) spec.clusterIPs = spec.clusterIP ? [spec.clusterIP] : undefined;
}

function inferIpFamilies(spec: ServiceSpec, old: ServiceSpec): void {
  spec.ipFamilyPolicy ??= old.ipFamilyPolicy ?? (hasAnyFamily(spec) ? "RequireDualStack" : "SingleStack");
  // Changing only the policy is enough to give up the second address.
  if (spec.ipFamilyPolicy === "SingleStack") {
    for (const field of ["clusterIPs", "ipFamilies"] as const)
      if (equalJson(spec[field], old[field])) spec[field] = spec[field]?.slice(0, 1);
  }
  const { ipFamilies: given = [], clusterIPs = [] } = spec;
  // Beside unchanged addresses, fewer families are a request to give one up, which validation must see.
  if (isHeadless(spec) || (given.length > 0 && equalJson(clusterIPs, old.clusterIPs))) return;
  const inferred = clusterIPs.slice(given.length, 2).flatMap((text) => parseIp(text)?.family ?? []);
  if (inferred.length > 0) spec.ipFamilies = [...given, ...inferred];
}

/** Whether the Service has no address and its endpoints are written by hand, so that the cluster's families do not bind it. */
export function hasAnyFamily(spec: ServiceSpec): boolean {
  return isHeadless(spec) && !spec.selector;
}

function dropDependentFields(spec: ServiceSpec, old: ServiceSpec): void {
  for (const [applies, ...fields] of DEPENDENT_FIELDS) {
    if (!applies(old) || applies(spec) || !fields.every((field) => equalJson(spec[field], old[field]))) continue;
    for (const field of fields) delete spec[field];
  }
  if (!needsNodePorts(old) || needsNodePorts(spec)) return;
  const held = new Set(nodePortsOf(old));
  if (nodePortsOf(spec).every((port) => held.has(port))) for (const port of spec.ports ?? []) delete port.nodePort;
}
