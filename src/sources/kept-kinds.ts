// The kinds that the questions need, each with the server's own rules and the fields that are kept of it.
import { RbacIndex } from "../authz/rbac/rbac-index.ts";
import { DEFAULT_FEATURE_GATES } from "../model/feature-gates.ts";
import { builtInType } from "../model/kinds.ts";
import { MemoryCluster } from "../model/memory-cluster.ts";
import { apiVersionOf, type KubeObject, type ResourceId } from "../model/objects.ts";
import { NAMESPACES, NODES, SECRETS, SERVICE_ACCOUNTS } from "../model/types/core.ts";
import { DEFINITIONS } from "../model/types/definitions.ts";
import { PODS } from "../model/types/pod.ts";
import { CLUSTER_ROLE_BINDINGS, CLUSTER_ROLES, ROLE_BINDINGS, ROLES } from "../model/types/rbac.ts";
import {
  PERSISTENT_VOLUME_CLAIMS,
  PERSISTENT_VOLUMES,
  RESOURCE_SLICES,
  VOLUME_ATTACHMENTS,
} from "../model/types/storage.ts";
import { builtInKind, type ServedKind } from "../registry/catalog.ts";
import { defaultDefinition } from "../registry/custom/definition-rules.ts";
import { placeInNamespace } from "../registry/decode.ts";
import { sliceRules } from "../registry/kinds/devices.ts";
import { factsOf } from "../registry/kinds/facts.ts";
import { cronJobRules, jobRules } from "../registry/kinds/jobs.ts";
import { namespaceRules } from "../registry/kinds/namespace.ts";
import { nodeRules } from "../registry/kinds/node.ts";
import { podRules } from "../registry/kinds/pod.ts";
import { bindingRules, roleRules } from "../registry/kinds/rbac.ts";
import { secretRules } from "../registry/kinds/secret.ts";
import { serviceAccountRules } from "../registry/kinds/service-account.ts";
import { attachmentRules } from "../registry/kinds/storage.ts";
import { claimRules, volumeRules } from "../registry/kinds/volumes.ts";
import {
  daemonSetRules,
  deploymentRules,
  replicaSetRules,
  replicationControllerRules,
  statefulSetRules,
} from "../registry/kinds/workloads.ts";
import { conform } from "../wire/conform.ts";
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
  kept(CLUSTER_ROLES, roleRules(NO_ROLES), whole("rules", "aggregationRule")),
  kept(CLUSTER_ROLE_BINDINGS, bindingRules(NO_ROLES), whole("roleRef", "subjects")),
  kept(ROLES, roleRules(NO_ROLES), whole("rules")),
  kept(ROLE_BINDINGS, bindingRules(NO_ROLES), whole("roleRef", "subjects")),
  kept(DEFINITIONS, { defaults: defaultDefinition }, { spec: DEFINITION_SPEC }),
  kept(NAMESPACES, namespaceRules, {}),
  kept(NODES, nodeRules(DEFAULT_FEATURE_GATES), {}),
  kept(SERVICE_ACCOUNTS, serviceAccountRules, {
    automountServiceAccountToken: true,
    secrets: whole("name"),
    imagePullSecrets: whole("name"),
  }),
  kept(SECRETS, secretRules, whole("type", "immutable")),
  kept(PODS, podRules, { spec: POD_SPEC, status: POD_STATUS }),
  kept("replicationcontrollers", replicationControllerRules, WORKLOAD),
  kept("deployments.apps", deploymentRules, WORKLOAD),
  kept("replicasets.apps", replicaSetRules, WORKLOAD),
  kept("daemonsets.apps", daemonSetRules, WORKLOAD),
  kept("statefulsets.apps", statefulSetRules, WORKLOAD),
  kept("jobs.batch", jobRules, WORKLOAD),
  kept("cronjobs.batch", cronJobRules, { spec: { jobTemplate: WORKLOAD } }),
  kept(PERSISTENT_VOLUMES, volumeRules, { spec: VOLUME_SPEC }),
  kept(PERSISTENT_VOLUME_CLAIMS, claimRules, { spec: whole("volumeName") }),
  kept(VOLUME_ATTACHMENTS, attachmentRules, { spec: whole("nodeName") }),
  kept(RESOURCE_SLICES, sliceRules, { spec: whole("nodeName", "driver") }),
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
  const typed = conform(keptPart(kind, object), kind.schema).value as KubeObject;
  placeInNamespace(typed, kind.type.namespaced ? (typed.metadata.namespace ?? "") : "");
  return keptPart(kind, typed);
}

export function keptPart<T extends KubeObject>({ fields }: KeptKind, object: T): T {
  const part = allowed(object, fields) as T;
  if (Object.keys(part.metadata.annotations ?? {}).length === 0) part.metadata.annotations = undefined;
  return part;
}
