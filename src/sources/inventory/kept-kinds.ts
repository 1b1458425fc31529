// The kinds that the questions need, each with the server's own rules and the fields that are kept of it.
import { RbacIndex } from "../../authz/rbac/rbac-index.ts";
import { defaultDefinition } from "../../crd/crd-strategy.ts";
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
import { factsOf } from "../../kinds/facts.ts";
import { bindingStrategy, roleStrategy } from "../../kinds/rbac/rbac.ts";
import { sliceStrategy } from "../../kinds/resource/devices.ts";
import { attachmentStrategy } from "../../kinds/storage/storage.ts";
import { DEFAULT_FEATURE_GATES } from "../../model/feature-gates.ts";
import { builtInType } from "../../model/kinds.ts";
import { apiVersionOf, type KubeObject, type ResourceId } from "../../model/objects.ts";
import { NAMESPACES, NODES, SECRETS, SERVICE_ACCOUNTS } from "../../model/types/core.ts";
import { CRDS } from "../../model/types/crd.ts";
import { PODS } from "../../model/types/pod.ts";
import { CLUSTER_ROLE_BINDINGS, CLUSTER_ROLES, ROLE_BINDINGS, ROLES } from "../../model/types/rbac.ts";
import {
  PERSISTENT_VOLUME_CLAIMS,
  PERSISTENT_VOLUMES,
  RESOURCE_SLICES,
  VOLUME_ATTACHMENTS,
} from "../../model/types/storage.ts";
import { builtInKind, type ServedKind } from "../../registry/catalog.ts";
import { placeInNamespace } from "../../registry/decode.ts";
import { MemoryCluster } from "../../store/memory-cluster.ts";
import { coerceToSchema } from "../../wire/coerce.ts";
import {
  type AllowList,
  allowed,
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

/** Only the guards against escalation read it, and files have no author for them to judge. */
const NO_ROLES = new RbacIndex(new MemoryCluster());
const WORKLOAD = { spec: WORKLOAD_SPEC };
const DEFINITION_SPEC = {
  ...whole("group", "names", "scope"),
  versions: { ...whole("name", "served", "storage"), subresources: { status: {}, scale: {} } },
};

export const KEPT_KINDS: readonly KeptKind[] = [
  kept(CLUSTER_ROLES, roleStrategy(NO_ROLES), whole("rules", "aggregationRule")),
  kept(CLUSTER_ROLE_BINDINGS, bindingStrategy(NO_ROLES), whole("roleRef", "subjects")),
  kept(ROLES, roleStrategy(NO_ROLES), whole("rules")),
  kept(ROLE_BINDINGS, bindingStrategy(NO_ROLES), whole("roleRef", "subjects")),
  kept(CRDS, { defaults: defaultDefinition }, { spec: DEFINITION_SPEC }),
  kept(NAMESPACES, namespaceStrategy, {}),
  kept(NODES, nodeStrategy(DEFAULT_FEATURE_GATES), {}),
  kept(SERVICE_ACCOUNTS, serviceAccountStrategy, {
    automountServiceAccountToken: true,
    secrets: whole("name"),
    imagePullSecrets: whole("name"),
  }),
  kept(SECRETS, secretStrategy, whole("type", "immutable")),
  kept(PODS, podStrategy, { spec: POD_SPEC, status: POD_STATUS }),
  kept("replicationcontrollers", replicationControllerStrategy, WORKLOAD),
  kept("deployments.apps", deploymentStrategy, WORKLOAD),
  kept("replicasets.apps", replicaSetStrategy, WORKLOAD),
  kept("daemonsets.apps", daemonSetStrategy, WORKLOAD),
  kept("statefulsets.apps", statefulSetStrategy, WORKLOAD),
  kept("jobs.batch", jobStrategy, WORKLOAD),
  kept("cronjobs.batch", cronJobStrategy, { spec: { jobTemplate: WORKLOAD } }),
  kept(PERSISTENT_VOLUMES, pvStrategy, { spec: VOLUME_SPEC }),
  kept(PERSISTENT_VOLUME_CLAIMS, pvcStrategy, { spec: whole("volumeName") }),
  kept(VOLUME_ATTACHMENTS, attachmentStrategy, { spec: whole("nodeName") }),
  kept(RESOURCE_SLICES, sliceStrategy, { spec: whole("nodeName", "driver") }),
];

const BY_KIND = new Map(KEPT_KINDS.map((kind) => [kind.type.kind, kind]));

function kept(resource: ResourceId, rules: object, fields: AllowList): KeptKind {
  const kind = builtInKind(builtInType(resource), { ...factsOf(resource), ...rules });
  return Object.assign(kind, { fields: { ...whole("apiVersion", "kind"), metadata: METADATA, ...fields } });
}

export function isKeptKind(kind: string): boolean {
  return BY_KIND.has(kind);
}

export function keptKindOf({ apiVersion, kind = "" }: KubeObject): KeptKind | undefined {
  const found = BY_KIND.get(kind);
  return found && apiVersionOf(found.type) === apiVersion ? found : undefined;
}

/** For what a server has stored already. It is checked for its types, but not validated. Throws a StatusError. */
export function keptOfStored(kind: KeptKind, object: KubeObject): KubeObject {
  // Not decoded with defaults, which would call a Secret of unknown type Opaque.
  const typed = coerceToSchema(keptPart(kind, object), kind.schema).value as KubeObject;
  placeInNamespace(typed, kind.type.namespaced ? (typed.metadata.namespace ?? "") : "");
  return keptPart(kind, typed);
}

export function keptPart<T extends KubeObject>({ fields }: KeptKind, object: T): T {
  const part = allowed(object, fields) as T;
  if (Object.keys(part.metadata.annotations ?? {}).length === 0) part.metadata.annotations = undefined;
  return part;
}
