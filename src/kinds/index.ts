// The strategy of each built-in resource. A new kind's strategy goes in its API group's folder, and is listed here.
// Upstream: k8s.io/kubernetes/pkg/controlplane/instance.go.
import type { RevocationIndex } from "../authn/revocation-index.ts";
import type { RbacIndex } from "../authz/rbac/rbac-index.ts";
import type { Clock } from "../base/clock.ts";
import { crdStrategy } from "../crd/crd-strategy.ts";
import type { FeatureGates } from "../model/feature-gates.ts";
import type { ResourceType } from "../model/kinds.ts";
import type { ResourceId } from "../model/objects.ts";
import { MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS } from "../model/types/admission.ts";
import { ADMISSION_POLICIES, ADMISSION_POLICY_BINDINGS } from "../model/types/admission-policy.ts";
import { SIGNING_REQUESTS } from "../model/types/certificates.ts";
import { CONFIG_MAPS, NAMESPACES, NODES, SECRETS, SERVICE_ACCOUNTS } from "../model/types/core.ts";
import { CRDS } from "../model/types/crd.ts";
import { REVOCATIONS } from "../model/types/kubevouch.ts";
import { PODS } from "../model/types/pod.ts";
import { CLUSTER_ROLE_BINDINGS, CLUSTER_ROLES, ROLE_BINDINGS, ROLES } from "../model/types/rbac.ts";
import type { Service } from "../model/types/service.ts";
import {
  CSI_DRIVERS,
  CSI_NODES,
  LEASES,
  PERSISTENT_VOLUME_CLAIMS,
  PERSISTENT_VOLUMES,
  RESOURCE_CLAIMS,
  RESOURCE_SLICES,
  VOLUME_ATTACHMENTS,
} from "../model/types/storage.ts";
import type { Allocator, Strategy } from "../registry/strategy.ts";
import type { Store } from "../store/store.ts";
import { admissionPolicyStrategy } from "./admissionregistration/policy.ts";
import { policyBindingStrategy } from "./admissionregistration/policy-binding.ts";
import type { ParamDeps } from "./admissionregistration/policy-parameters.ts";
import { mutatingWebhookStrategy, validatingWebhookStrategy } from "./admissionregistration/webhook-configuration.ts";
import { daemonSetStrategy, deploymentStrategy, replicaSetStrategy, statefulSetStrategy } from "./apps/workloads.ts";
import { autoscalerStrategy, autoscalerV1Strategy } from "./autoscaling/autoscaler.ts";
import { cronJobStrategy, jobStrategy } from "./batch/jobs.ts";
import { csrStrategy } from "./certificates/signing-request.ts";
import { leaseStrategy } from "./coordination/lease.ts";
import { configMapStrategy } from "./core/config-map.ts";
import { endpointsStrategy } from "./core/endpoints.ts";
import { coreEventStrategy } from "./core/event.ts";
import { limitRangeStrategy } from "./core/limit-range.ts";
import { namespaceStrategy } from "./core/namespace.ts";
import { nodeStrategy } from "./core/node.ts";
import { pvcStrategy, pvStrategy } from "./core/persistent-volumes.ts";
import { droppingDisabledFields } from "./core/pod/disabled-fields.ts";
import { podStrategy } from "./core/pod/pod.ts";
import { podTemplateStrategy } from "./core/pod/template.ts";
import { replicationControllerStrategy } from "./core/replication-controller.ts";
import { resourceQuotaStrategy } from "./core/resource-quota.ts";
import { secretStrategy } from "./core/secret.ts";
import { serviceStrategy } from "./core/service/service.ts";
import { serviceAccountStrategy } from "./core/service-account.ts";
import { endpointSliceStrategy } from "./discovery/endpoint-slice.ts";
import { eventStrategy } from "./events/events.ts";
import { revocationStrategy } from "./kubevouch/revocation.ts";
import { ingressClassStrategy, ingressStrategy } from "./networking/ingress.ts";
import { networkPolicyStrategy } from "./networking/network-policy.ts";
import { runtimeClassStrategy } from "./node/runtime-class.ts";
import { disruptionBudgetStrategy } from "./policy/budget-strategy.ts";
import { roleBindingStrategy, roleStrategy } from "./rbac/rbac.ts";
import { resourceClaimStrategy, resourceClaimTemplateStrategy, resourceSliceStrategy } from "./resource/devices.ts";
import { priorityClassStrategy } from "./scheduling/priority-class.ts";
import {
  csiDriverStrategy,
  csiNodeStrategy,
  storageClassStrategy,
  volumeAttachmentStrategy,
} from "./storage/storage.ts";
import { toleratingStoredFaults } from "./stored-faults.ts";
import { buildTraits } from "./traits.ts";

interface StrategyDeps extends ParamDeps {
  readonly store: Store;
  readonly rbac: RbacIndex;
  readonly revocations: RevocationIndex;
  readonly gates: FeatureGates;
  readonly clock: Clock;
  /** A worker thread has none, and is never asked to allocate. */
  readonly allocateService?: Allocator<Service>;
}

/** Returns the look-up of a built-in kind's strategy: its row of traits, plus its own behaviour. */
export function builtInStrategies({
  store,
  rbac,
  revocations,
  gates,
  clock,
  typeOf,
  allocateService,
}: StrategyDeps): (type: ResourceType) => Strategy {
  const byResource = new Map<ResourceId, unknown>([
    [CRDS, crdStrategy(store)],
    [NAMESPACES, namespaceStrategy],
    [NODES, nodeStrategy(gates)],
    [PODS, podStrategy],
    [SECRETS, secretStrategy],
    [CONFIG_MAPS, configMapStrategy],
    [SERVICE_ACCOUNTS, serviceAccountStrategy],
    [LEASES, leaseStrategy],
    [PERSISTENT_VOLUMES, pvStrategy],
    [PERSISTENT_VOLUME_CLAIMS, pvcStrategy],
    [VOLUME_ATTACHMENTS, volumeAttachmentStrategy],
    [CSI_DRIVERS, csiDriverStrategy],
    [CSI_NODES, csiNodeStrategy],
    [RESOURCE_SLICES, resourceSliceStrategy],
    [RESOURCE_CLAIMS, resourceClaimStrategy(store)],
    ["resourceclaimtemplates.resource.k8s.io", resourceClaimTemplateStrategy(store)],
    ["storageclasses.storage.k8s.io", storageClassStrategy],
    ["podtemplates", podTemplateStrategy],
    ["replicationcontrollers", replicationControllerStrategy],
    ["replicasets.apps", replicaSetStrategy],
    ["deployments.apps", deploymentStrategy],
    ["daemonsets.apps", daemonSetStrategy],
    ["statefulsets.apps", statefulSetStrategy],
    ["jobs.batch", jobStrategy],
    ["cronjobs.batch", cronJobStrategy],
    ["horizontalpodautoscalers.autoscaling", autoscalerStrategy],
    ["services", serviceStrategy(store, allocateService)],
    ["endpoints", endpointsStrategy],
    ["endpointslices.discovery.k8s.io", endpointSliceStrategy],
    ["networkpolicies.networking.k8s.io", networkPolicyStrategy],
    ["poddisruptionbudgets.policy", disruptionBudgetStrategy],
    ["ingresses.networking.k8s.io", ingressStrategy],
    ["ingressclasses.networking.k8s.io", ingressClassStrategy],
    ["events", coreEventStrategy],
    ["events.events.k8s.io", eventStrategy],
    ["limitranges", limitRangeStrategy],
    ["resourcequotas", resourceQuotaStrategy],
    ["priorityclasses.scheduling.k8s.io", priorityClassStrategy],
    ["runtimeclasses.node.k8s.io", runtimeClassStrategy],
    [SIGNING_REQUESTS, csrStrategy(clock, revocations.users)],
    [REVOCATIONS, revocationStrategy(revocations, store, clock)],
    [ADMISSION_POLICIES, admissionPolicyStrategy({ store, typeOf })],
    [ADMISSION_POLICY_BINDINGS, policyBindingStrategy({ store, typeOf })],
    [MUTATING_WEBHOOKS, mutatingWebhookStrategy],
    [VALIDATING_WEBHOOKS, validatingWebhookStrategy],
    [ROLES, roleStrategy(rbac)],
    [CLUSTER_ROLES, roleStrategy(rbac)],
    [ROLE_BINDINGS, roleBindingStrategy(rbac)],
    [CLUSTER_ROLE_BINDINGS, roleBindingStrategy(rbac)],
  ]) as Map<ResourceId, Strategy>;
  return ({ id, group, version }) => {
    const own = group === "autoscaling" && version === "v1" ? (autoscalerV1Strategy as Strategy) : byResource.get(id);
    return toleratingStoredFaults(id, droppingDisabledFields(id, { ...buildTraits(id), ...own }));
  };
}
