// The kinds that the questions need, each with the server's own strategy and the fields that are kept of it.
import { RbacIndex } from "../../authz/rbac/rbac-index.ts";
import { setCrdDefaults } from "../../crd/crd-strategy.ts";
import { setPolicyDefaults, validatePolicyWithoutCel } from "../../kinds/admissionregistration/policy.ts";
import { setPolicyBindingDefaults, validatePolicyBinding } from "../../kinds/admissionregistration/policy-binding.ts";
import {
  daemonSetStrategy,
  deploymentStrategy,
  replicaSetStrategy,
  statefulSetStrategy,
} from "../../kinds/apps/workloads.ts";
import { cronJobStrategy, jobStrategy } from "../../kinds/batch/jobs.ts";
import { namespaceStrategy } from "../../kinds/core/namespace.ts";
import { nodeStrategy } from "../../kinds/core/node.ts";
import { pvcStrategy, pvStrategy } from "../../kinds/core/persistent-volumes.ts";
import { podStrategy } from "../../kinds/core/pod/pod.ts";
import { replicationControllerStrategy } from "../../kinds/core/replication-controller.ts";
import { secretStrategy } from "../../kinds/core/secret.ts";
import { serviceAccountStrategy } from "../../kinds/core/service-account.ts";
import { roleBindingStrategy, roleStrategy } from "../../kinds/rbac/rbac.ts";
import { resourceSliceStrategy } from "../../kinds/resource/devices.ts";
import { csiDriverStrategy, volumeAttachmentStrategy } from "../../kinds/storage/storage.ts";
import { buildTraits } from "../../kinds/traits.ts";
import { DEFAULT_FEATURE_GATES } from "../../model/feature-gates.ts";
import { builtInType, builtInTypeOfKind } from "../../model/kinds.ts";
import { apiVersionOf, type KubeObject, parseApiVersion, type ResourceId } from "../../model/objects.ts";
import { ADMISSION_POLICIES, ADMISSION_POLICY_BINDINGS } from "../../model/types/admission-policy.ts";
import { NAMESPACES, NODES, SECRETS, SERVICE_ACCOUNTS } from "../../model/types/core.ts";
import { CRDS } from "../../model/types/crd.ts";
import { PODS } from "../../model/types/pod.ts";
import { CLUSTER_ROLE_BINDINGS, CLUSTER_ROLES, RBAC_GROUP, ROLE_BINDINGS, ROLES } from "../../model/types/rbac.ts";
import {
  CSI_DRIVERS,
  PERSISTENT_VOLUME_CLAIMS,
  PERSISTENT_VOLUMES,
  RESOURCE_SLICES,
  VOLUME_ATTACHMENTS,
} from "../../model/types/storage.ts";
import { builtInKind, type ServedKind } from "../../registry/catalog.ts";
import { placeInNamespace } from "../../registry/write/decode.ts";
import { MemoryCluster } from "../../store/memory-cluster.ts";
import { coerceToSchema } from "../../wire/coerce.ts";
import {
  type AllowList,
  filterFields,
  METADATA,
  POD_SPEC,
  POD_STATUS,
  VOLUME_SPEC,
  WORKLOAD_SPEC,
  whole,
} from "./allow-list.ts";

export interface KeptKind extends ServedKind {
  readonly fields: AllowList;
}

/** Only the privilege escalation checks read this index, and they do not run on files, which have no author. */
const NO_ROLES = new RbacIndex(new MemoryCluster());
const WORKLOAD = { spec: WORKLOAD_SPEC };
const CRD_SPEC = {
  ...whole("group", "names", "scope"),
  versions: { ...whole("name", "served", "storage"), subresources: { status: {}, scale: {} } },
};

const POLICY_SPEC = {
  ...whole("paramKind", "matchConstraints", "matchConditions", "variables", "failurePolicy", "auditAnnotations"),
  validations: whole("expression", "messageExpression"),
};

/** These only ever close a way, so an answer without them errs on the loud side. */
export function onlyRestricts(resource: ResourceId): boolean {
  return resource === ADMISSION_POLICIES || resource === ADMISSION_POLICY_BINDINGS;
}

export const KEPT_KINDS: readonly KeptKind[] = [
  defineKeptKind(CLUSTER_ROLES, roleStrategy(NO_ROLES), whole("rules", "aggregationRule")),
  defineKeptKind(CLUSTER_ROLE_BINDINGS, roleBindingStrategy(NO_ROLES), whole("roleRef", "subjects")),
  defineKeptKind(ROLES, roleStrategy(NO_ROLES), whole("rules")),
  defineKeptKind(ROLE_BINDINGS, roleBindingStrategy(NO_ROLES), whole("roleRef", "subjects")),
  defineKeptKind(CRDS, { defaults: setCrdDefaults }, { spec: CRD_SPEC }),
  defineKeptKind(NAMESPACES, namespaceStrategy, {}),
  defineKeptKind(NODES, nodeStrategy(DEFAULT_FEATURE_GATES), { spec: whole("taints", "unschedulable") }),
  defineKeptKind(SERVICE_ACCOUNTS, serviceAccountStrategy, {
    automountServiceAccountToken: true,
    secrets: whole("name"),
    imagePullSecrets: whole("name"),
  }),
  defineKeptKind(SECRETS, secretStrategy, whole("type", "immutable")),
  defineKeptKind(PODS, podStrategy, { spec: POD_SPEC, status: POD_STATUS }),
  defineKeptKind("replicationcontrollers", replicationControllerStrategy, WORKLOAD),
  defineKeptKind("deployments.apps", deploymentStrategy, WORKLOAD),
  defineKeptKind("replicasets.apps", replicaSetStrategy, WORKLOAD),
  defineKeptKind("daemonsets.apps", daemonSetStrategy, WORKLOAD),
  defineKeptKind("statefulsets.apps", statefulSetStrategy, WORKLOAD),
  defineKeptKind("jobs.batch", jobStrategy, WORKLOAD),
  defineKeptKind("cronjobs.batch", cronJobStrategy, { spec: { jobTemplate: WORKLOAD } }),
  defineKeptKind(PERSISTENT_VOLUMES, pvStrategy, { spec: VOLUME_SPEC }),
  defineKeptKind(PERSISTENT_VOLUME_CLAIMS, pvcStrategy, { spec: whole("volumeName") }),
  defineKeptKind(VOLUME_ATTACHMENTS, volumeAttachmentStrategy, { spec: whole("nodeName") }),
  defineKeptKind(RESOURCE_SLICES, resourceSliceStrategy, { spec: whole("nodeName", "driver") }),
  defineKeptKind(CSI_DRIVERS, csiDriverStrategy, { spec: { tokenRequests: whole("audience") } }),
  // Compiling a policy would load CEL. `reach` does that when needed, and lets a broken one close nothing.
  defineKeptKind(
    ADMISSION_POLICIES,
    { defaults: setPolicyDefaults, validate: validatePolicyWithoutCel },
    { spec: POLICY_SPEC },
  ),
  defineKeptKind(
    ADMISSION_POLICY_BINDINGS,
    { defaults: setPolicyBindingDefaults, validate: validatePolicyBinding },
    whole("spec"),
  ),
];

const BY_KIND = new Map(KEPT_KINDS.map((kind) => [kind.type.kind, kind]));

function defineKeptKind(resource: ResourceId, strategy: object, fields: AllowList): KeptKind {
  const kind = builtInKind(builtInType(resource), { ...buildTraits(resource), ...strategy });
  return Object.assign(kind, { fields: { ...whole("apiVersion", "kind"), metadata: METADATA, ...fields } });
}

export function keptKindOf({ apiVersion, kind = "" }: KubeObject): KeptKind | undefined {
  const found = BY_KIND.get(kind);
  return found && apiVersionOf(found.type) === apiVersion ? found : undefined;
}

/** For what a server has stored already. It is checked for its types, but not validated. Throws a StatusError. */
export function filterStoredObject(kind: KeptKind, object: KubeObject): KubeObject {
  // Not decoded with defaults, which would call a Secret of unknown type Opaque.
  const typed = coerceToSchema(filterObject(kind, object), kind.schema).value as KubeObject;
  placeInNamespace(typed, kind.type.namespaced ? (typed.metadata.namespace ?? "") : "");
  return filterObject(kind, typed);
}

export function filterObject<T extends KubeObject>({ fields }: KeptKind, object: T): T {
  const part = filterFields(object, fields) as T;
  if (Object.keys(part.metadata.annotations ?? {}).length === 0) part.metadata.annotations = undefined;
  return part;
}

/**
 * Why the server has no such kind, if the object was meant to be one that bears on access. Any other unknown kind may
 * be a custom one, and is passed over.
 */
export function whyUnserved({ apiVersion = "", kind = "" }: KubeObject): string | undefined {
  const { group } = parseApiVersion(apiVersion);
  if (builtInTypeOfKind(apiVersion, kind) || (group.includes(".") && !group.endsWith(".k8s.io"))) return undefined;
  const meant = KEPT_KINDS.find(({ type }) => type.kind.toLowerCase() === kind.trim().toLowerCase())?.type;
  const problem = `Kubernetes has no ${kind} in ${apiVersion}`;
  if (meant) return `${problem}; write apiVersion: ${apiVersionOf(meant)} and kind: ${meant.kind}`;
  return group === RBAC_GROUP ? problem : undefined;
}
