import type { RevocationIndex } from "../../authn/revocation-index.ts";
import type { RbacIndex } from "../../authz/rbac/rbac-index.ts";
import type { Clock } from "../../model/clock.ts";
import type { FeatureGates } from "../../model/feature-gates.ts";
import type { ResourceType } from "../../model/kinds.ts";
import type { ResourceId } from "../../model/objects.ts";
import { MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS } from "../../model/types/admission.ts";
import { POLICIES, POLICY_BINDINGS } from "../../model/types/admission-policy.ts";
import { SIGNING_REQUESTS } from "../../model/types/certificates.ts";
import { CONFIG_MAPS, NAMESPACES, NODES, SECRETS, SERVICE_ACCOUNTS } from "../../model/types/core.ts";
import { DEFINITIONS } from "../../model/types/definitions.ts";
import { REVOCATIONS } from "../../model/types/kubevouch.ts";
import { PODS } from "../../model/types/pod.ts";
import { CLUSTER_ROLE_BINDINGS, CLUSTER_ROLES, ROLE_BINDINGS, ROLES } from "../../model/types/rbac.ts";
import {
  CSI_DRIVERS,
  CSI_NODES,
  LEASES,
  PERSISTENT_VOLUME_CLAIMS,
  PERSISTENT_VOLUMES,
  RESOURCE_CLAIMS,
  RESOURCE_SLICES,
  VOLUME_ATTACHMENTS,
} from "../../model/types/storage.ts";
import type { Store } from "../../store/store.ts";
import { definitionRules } from "../custom/definition-rules.ts";
import type { KindRules } from "../kind-rules.ts";
import { policyRules } from "./admission-policy.ts";
import { autoscalerRules, autoscalerV1Rules } from "./autoscaler.ts";
import { fixed } from "./checks.ts";
import { configMapRules } from "./config-data.ts";
import { filler } from "./defaults.ts";
import { claimTemplateRules, resourceClaimRules, sliceRules } from "./devices.ts";
import { coreEventRules, eventRules } from "./events.ts";
import { factsOf } from "./facts.ts";
import { cronJobRules, jobRules } from "./jobs.ts";
import { leaseRules } from "./lease.ts";
import { limitRangeRules } from "./limit-range.ts";
import { namespaceRules } from "./namespace.ts";
import { endpointSliceRules, endpointsRules, ingressClassRules, networkPolicyRules, serviceRules } from "./network.ts";
import { nodeRules } from "./node.ts";
import { podRules } from "./pod.ts";
import { policyBindingRules } from "./policy-binding.ts";
import type { ParameterSources } from "./policy-parameters.ts";
import { bindingRules, roleRules } from "./rbac.ts";
import { revocationRules } from "./revocation.ts";
import { secretRules } from "./secret.ts";
import { serviceAccountRules } from "./service-account.ts";
import { signingRequestRules } from "./signing-request.ts";
import { attachmentRules, csiDriverRules, csiNodeRules, storageClassRules } from "./storage.ts";
import { podTemplateRules } from "./template.ts";
import { claimRules, volumeRules } from "./volumes.ts";
import { mutatingWebhookRules, validatingWebhookRules } from "./webhook-configuration.ts";
import {
  daemonSetRules,
  deploymentRules,
  replicaSetRules,
  replicationControllerRules,
  statefulSetRules,
} from "./workloads.ts";

interface Sources extends ParameterSources {
  readonly store: Store;
  readonly rbac: RbacIndex;
  readonly revocations: RevocationIndex;
  readonly gates: FeatureGates;
  readonly clock: Clock;
}

/** The rules of each built-in kind: its plain facts, and the behaviour that it has of its own. */
export function builtInRules({
  store,
  rbac,
  revocations,
  gates,
  clock,
  typeOf,
}: Sources): (type: ResourceType) => KindRules {
  const byResource = new Map<ResourceId, unknown>([
    [DEFINITIONS, definitionRules(store)],
    [NAMESPACES, namespaceRules],
    [NODES, nodeRules(gates)],
    [PODS, podRules],
    [SECRETS, secretRules],
    [CONFIG_MAPS, configMapRules],
    [SERVICE_ACCOUNTS, serviceAccountRules],
    [LEASES, leaseRules],
    [PERSISTENT_VOLUMES, volumeRules],
    [PERSISTENT_VOLUME_CLAIMS, claimRules],
    [VOLUME_ATTACHMENTS, attachmentRules],
    [CSI_DRIVERS, csiDriverRules],
    [CSI_NODES, csiNodeRules],
    [RESOURCE_SLICES, sliceRules],
    [RESOURCE_CLAIMS, resourceClaimRules(store)],
    ["resourceclaimtemplates.resource.k8s.io", claimTemplateRules(store)],
    ["storageclasses.storage.k8s.io", storageClassRules],
    ["podtemplates", podTemplateRules],
    ["replicationcontrollers", replicationControllerRules],
    ["replicasets.apps", replicaSetRules],
    ["deployments.apps", deploymentRules],
    ["daemonsets.apps", daemonSetRules],
    ["statefulsets.apps", statefulSetRules],
    ["jobs.batch", jobRules],
    ["cronjobs.batch", cronJobRules],
    ["horizontalpodautoscalers.autoscaling", autoscalerRules],
    ["services", serviceRules],
    ["endpoints", endpointsRules],
    ["endpointslices.discovery.k8s.io", endpointSliceRules],
    ["networkpolicies.networking.k8s.io", networkPolicyRules],
    ["ingressclasses.networking.k8s.io", ingressClassRules],
    ["events", coreEventRules],
    ["events.events.k8s.io", eventRules],
    ["limitranges", limitRangeRules],
    [
      "priorityclasses.scheduling.k8s.io",
      { defaults: filler({ preemptionPolicy: "PreemptLowerPriority" }), validate: fixed("value", "preemptionPolicy") },
    ],
    ["runtimeclasses.node.k8s.io", { validate: fixed("handler") }],
    [SIGNING_REQUESTS, signingRequestRules(clock)],
    [REVOCATIONS, revocationRules(revocations)],
    [POLICIES, policyRules({ store, typeOf })],
    [POLICY_BINDINGS, policyBindingRules({ store, typeOf })],
    [MUTATING_WEBHOOKS, mutatingWebhookRules],
    [VALIDATING_WEBHOOKS, validatingWebhookRules],
    [ROLES, roleRules(rbac)],
    [CLUSTER_ROLES, roleRules(rbac)],
    [ROLE_BINDINGS, bindingRules(rbac)],
    [CLUSTER_ROLE_BINDINGS, bindingRules(rbac)],
  ]) as Map<ResourceId, KindRules>;
  return ({ id, group, version }) => ({
    ...factsOf(id),
    ...(group === "autoscaling" && version === "v1" ? (autoscalerV1Rules as KindRules) : byResource.get(id)),
  });
}
