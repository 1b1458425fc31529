// The strategy of Services. What depends on the cluster's ranges is left to `allocator.ts`.
// Upstream: k8s.io/kubernetes/pkg/registry/core/service.
import { ENDPOINTS, isExternallyAccessible, isLoadBalancer, type Service } from "../../../model/types/service.ts";
import type { Allocator, Strategy } from "../../../registry/strategy.ts";
import type { Store } from "../../../store/store.ts";
import { buildDefaulter, EMPTY, TCP_PORT, where } from "../../defaults.ts";
import { prepareService } from "./prepare.ts";
import { TRAFFIC_POLICIES, validateService, validateServiceStatus } from "./validation.ts";

const fillSpec = buildDefaulter({
  type: "ClusterIP",
  ports: TCP_PORT,
  sessionAffinity: "None",
  sessionAffinityConfig: [
    where("sessionAffinity", "ClientIP", EMPTY),
    { clientIP: [EMPTY, { timeoutSeconds: 10_800 }] },
  ],
  externalTrafficPolicy: (spec) => (isExternallyAccessible(spec) ? "Cluster" : undefined),
  allocateLoadBalancerNodePorts: where("type", "LoadBalancer", () => true),
});

export function defaultService({ spec, status }: Service): void {
  fillSpec(spec);
  for (const port of spec.ports ?? []) port.targetPort ||= port.port;
  if (spec.sessionAffinity === "None") delete spec.sessionAffinityConfig;
  spec.internalTrafficPolicy ??= "Cluster";
  if (spec.type === "ExternalName" && TRAFFIC_POLICIES.includes(spec.internalTrafficPolicy))
    delete spec.internalTrafficPolicy;
  if (!isLoadBalancer(spec)) return;
  for (const ingress of status?.loadBalancer?.ingress ?? []) if (ingress.ip) ingress.ipMode ??= "VIP";
}

export function serviceStrategy(store: Store, allocate: Allocator<Service> | undefined): Strategy<Service> {
  return {
    defaults: defaultService,
    prepare(service, old, { subresource }) {
      if (!subresource) prepareService(service, old);
    },
    validate: (service, old, subresource) =>
      subresource ? validateServiceStatus(service) : validateService(service, old),
    allocate,
    // A later Service of this name must not send its traffic to the old endpoints.
    async afterRemoval(namespace, name) {
      const endpoints = store.getValue(ENDPOINTS, namespace, name);
      if (!endpoints || endpoints.metadata().finalizers) return;
      await store.commit({ resource: ENDPOINTS, namespace, name }, endpoints.revision, undefined);
    },
  };
}
