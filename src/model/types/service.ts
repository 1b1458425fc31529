// Services and their endpoints.
// Upstream: k8s.io/api/core/v1 and k8s.io/api/discovery/v1.
import type { KubeObject, ResourceId, StringMap } from "../objects.ts";

export interface ServicePort {
  name?: string;
  protocol?: string;
  port?: number;
  targetPort?: number | string;
  nodePort?: number;
}

export interface ServiceSpec {
  type?: string;
  selector?: StringMap;
  ports?: ServicePort[];
  clusterIP?: string;
  clusterIPs?: string[];
  ipFamilies?: string[];
  ipFamilyPolicy?: string;
  externalIPs?: string[];
  externalName?: string;
  externalTrafficPolicy?: string;
  internalTrafficPolicy?: string;
  healthCheckNodePort?: number;
  sessionAffinity?: string;
  sessionAffinityConfig?: object;
  allocateLoadBalancerNodePorts?: boolean;
  loadBalancerClass?: string;
  loadBalancerSourceRanges?: string[];
}

export interface LoadBalancerIngress {
  ip?: string;
  ipMode?: string;
  hostname?: string;
}

export interface Service extends KubeObject {
  spec: ServiceSpec;
  status?: { loadBalancer?: { ingress?: LoadBalancerIngress[] } };
}

export interface EndpointPort {
  name?: string;
  protocol?: string;
  port?: number;
}

export interface EndpointSubset {
  addresses?: { ip?: string }[];
  notReadyAddresses?: { ip?: string }[];
  ports?: EndpointPort[];
}

export interface Endpoints extends KubeObject {
  subsets?: EndpointSubset[];
}

export interface EndpointSlice extends KubeObject {
  addressType?: string;
  endpoints?: { addresses?: string[]; conditions?: { ready?: boolean } }[];
  ports?: EndpointPort[];
}

export const SERVICES: ResourceId<Service> = "services";
export const ENDPOINTS: ResourceId<Endpoints> = "endpoints";
export const ENDPOINT_SLICES: ResourceId<EndpointSlice> = "endpointslices.discovery.k8s.io";

/** The cluster IP of a headless Service. */
const HEADLESS = "None";

export const needsClusterIp = ({ type }: ServiceSpec): boolean => type !== "ExternalName";

export const isLoadBalancer = ({ type }: ServiceSpec): boolean => type === "LoadBalancer";

export const needsNodePorts = (spec: ServiceSpec): boolean => spec.type === "NodePort" || isLoadBalancer(spec);

/** Whether a port that names no node port is given one. */
export const wantsNodePorts = (spec: ServiceSpec): boolean =>
  needsNodePorts(spec) && spec.allocateLoadBalancerNodePorts !== false;

export const needsHealthCheck = (spec: ServiceSpec): boolean =>
  isLoadBalancer(spec) && spec.externalTrafficPolicy === "Local";

export const isExternallyAccessible = (spec: ServiceSpec): boolean =>
  needsNodePorts(spec) || (spec.type === "ClusterIP" && spec.externalIPs !== undefined);

export const isHeadless = ({ clusterIP }: ServiceSpec): boolean => clusterIP === HEADLESS;

export function nodePortsOf({ ports = [] }: ServiceSpec): number[] {
  return ports.flatMap(({ nodePort }) => nodePort || []);
}
