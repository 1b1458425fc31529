// The fields of a Pod that kubevouch acts on. The kinds table knows the rest.
// Upstream: k8s.io/api/core/v1.

import type { JsonObject } from "../../base/json.ts";
import { own } from "../../base/json.ts";
import type { KubeObject, ResourceId, StringMap } from "../objects.ts";
import type { LabelSelector } from "../selectors.ts";
import type { Condition, LocalObjectReference } from "./core.ts";

export interface ResourceRequirements {
  requests?: StringMap;
  limits?: StringMap;
  claims?: { name?: string; request?: string }[];
}

/** A seccomp or AppArmor profile. */
export interface Profile {
  type?: string;
  localhostProfile?: string;
}

/** The fields of a pod's security context and of a container's, most of which both have. */
export interface SecurityContext {
  privileged?: boolean;
  allowPrivilegeEscalation?: boolean;
  capabilities?: { add?: string[]; drop?: string[] };
  procMount?: string;
  runAsUser?: number;
  runAsNonRoot?: boolean;
  appArmorProfile?: Profile;
  seccompProfile?: Profile;
  seLinuxOptions?: { type?: string; user?: string; role?: string };
  windowsOptions?: { hostProcess?: boolean };
  sysctls?: { name?: string }[];
}

/** What a probe or a lifecycle hook does. */
export interface Handler {
  httpGet?: { host?: string };
  tcpSocket?: { host?: string };
  sleep?: { seconds?: number };
}

export interface EnvVar {
  name?: string;
  value?: string;
  valueFrom?: { secretKeyRef?: LocalObjectReference; configMapKeyRef?: LocalObjectReference };
}

export interface VolumeMount {
  name?: string;
  mountPath?: string;
  readOnly?: boolean;
  recursiveReadOnly?: string;
  mountPropagation?: string;
  subPath?: string;
  subPathExpr?: string;
}

export interface Container {
  name?: string;
  image?: string;
  command?: string[];
  args?: string[];
  env?: EnvVar[];
  envFrom?: { secretRef?: LocalObjectReference; configMapRef?: LocalObjectReference }[];
  volumeMounts?: VolumeMount[];
  volumeDevices?: { name?: string; devicePath?: string }[];
  ports?: { name?: string; containerPort?: number; hostPort?: number; hostIP?: string; protocol?: string }[];
  resources?: ResourceRequirements;
  resizePolicy?: { resourceName?: string; restartPolicy?: string }[];
  restartPolicy?: string;
  securityContext?: SecurityContext;
  livenessProbe?: Handler;
  readinessProbe?: Handler;
  startupProbe?: Handler;
  lifecycle?: { postStart?: Handler; preStop?: Handler };
  stdin?: boolean;
  targetContainerName?: string;
}

export interface KeyProjection extends LocalObjectReference {
  items?: { key?: string; path?: string; mode?: number }[];
  optional?: boolean;
}

export interface VolumeProjection {
  secret?: KeyProjection;
  configMap?: KeyProjection;
  downwardAPI?: { items?: { path?: string; mode?: number; fieldRef?: { fieldPath?: string } }[] };
  serviceAccountToken?: { audience?: string; expirationSeconds?: number; path?: string };
  clusterTrustBundle?: JsonObject;
  podCertificate?: JsonObject;
}

/** The volume sources that name a Secret in `secretRef`, in pods and in PersistentVolumes alike. */
export const SOURCES_WITH_SECRET_REF = [
  "cephfs",
  "cinder",
  "flexVolume",
  "iscsi",
  "rbd",
  "scaleIO",
  "storageos",
] as const;
export type SourceWithSecretRef = (typeof SOURCES_WITH_SECRET_REF)[number];

export interface Volume extends Partial<Record<SourceWithSecretRef, { secretRef?: LocalObjectReference }>> {
  name?: string;
  secret?: { secretName?: string; defaultMode?: number; items?: KeyProjection["items"] };
  downwardAPI?: VolumeProjection["downwardAPI"] & { defaultMode?: number };
  configMap?: KeyProjection & { defaultMode?: number };
  projected?: { sources?: VolumeProjection[] | null; defaultMode?: number };
  azureFile?: { secretName?: string };
  csi?: { driver?: string; nodePublishSecretRef?: LocalObjectReference };
  persistentVolumeClaim?: { claimName?: string };
  ephemeral?: JsonObject;
  hostPath?: { path?: string };
  emptyDir?: JsonObject;
  glusterfs?: JsonObject;
}

export interface NodeSelectorTerm {
  matchExpressions?: JsonObject[];
  matchFields?: JsonObject[];
}

/** What a term of pod affinity and a topology spread constraint have in common. */
export interface PodSelectingTerm {
  labelSelector?: LabelSelector;
  matchLabelKeys?: string[];
  mismatchLabelKeys?: string[];
}

interface PodAffinity {
  requiredDuringSchedulingIgnoredDuringExecution?: PodSelectingTerm[];
  preferredDuringSchedulingIgnoredDuringExecution?: { podAffinityTerm?: PodSelectingTerm }[];
}

export interface SpreadConstraint extends PodSelectingTerm {
  topologyKey?: string;
  whenUnsatisfiable?: string;
  minDomains?: number;
}

export type Toleration = {
  key?: string;
  operator?: string;
  value?: string;
  effect?: string;
  tolerationSeconds?: number;
};

interface ContainerStatus {
  name?: string;
  state?: { terminated?: { exitCode?: number } };
}

export interface PodSpec {
  nodeSelector?: StringMap;
  affinity?: {
    nodeAffinity?: {
      requiredDuringSchedulingIgnoredDuringExecution?: { nodeSelectorTerms?: NodeSelectorTerm[] | null };
    };
    podAffinity?: PodAffinity;
    podAntiAffinity?: PodAffinity;
  };
  topologySpreadConstraints?: SpreadConstraint[];
  dnsPolicy?: string;
  dnsConfig?: { nameservers?: string[]; searches?: string[] };
  shareProcessNamespace?: boolean;
  hostNetwork?: boolean;
  hostPID?: boolean;
  hostIPC?: boolean;
  hostUsers?: boolean;
  runtimeClassName?: string;
  overhead?: StringMap;
  priorityClassName?: string;
  priority?: number;
  preemptionPolicy?: string;
  os?: { name?: string };
  securityContext?: SecurityContext;
  restartPolicy?: string;
  resources?: ResourceRequirements;
  nodeName?: string;
  serviceAccountName?: string;
  serviceAccount?: string;
  automountServiceAccountToken?: boolean;
  containers?: Container[] | null;
  initContainers?: Container[];
  ephemeralContainers?: Container[];
  volumes?: Volume[];
  imagePullSecrets?: LocalObjectReference[];
  resourceClaims?: { name?: string; resourceClaimName?: string; resourceClaimTemplateName?: string }[];
  schedulingGates?: LocalObjectReference[];
  tolerations?: Toleration[];
  activeDeadlineSeconds?: number;
  terminationGracePeriodSeconds?: number;
}

export interface Pod extends KubeObject {
  spec?: PodSpec;
  status?: {
    phase?: string;
    qosClass?: string;
    podIP?: string;
    podIPs?: { ip?: string }[];
    hostIP?: string;
    hostIPs?: { ip?: string }[];
    nominatedNodeName?: string;
    observedGeneration?: number;
    conditions?: (Condition & { observedGeneration?: number })[];
    containerStatuses?: ContainerStatus[];
    initContainerStatuses?: ContainerStatus[];
    ephemeralContainerStatuses?: ContainerStatus[];
    resourceClaimStatuses?: { name?: string; resourceClaimName?: string }[];
    extendedResourceClaimStatus?: { resourceClaimName?: string };
  };
}

export const PODS: ResourceId<Pod> = "pods";

const TEMPLATE = ["spec", "template"];
/** Where each kind that has a pod template keeps it. */
export const TEMPLATE_PATHS: ReadonlyMap<ResourceId, readonly string[]> = new Map([
  ["podtemplates", ["template"]],
  ["replicationcontrollers", TEMPLATE],
  ["daemonsets.apps", TEMPLATE],
  ["deployments.apps", TEMPLATE],
  ["replicasets.apps", TEMPLATE],
  ["statefulsets.apps", TEMPLATE],
  ["jobs.batch", TEMPLATE],
  ["cronjobs.batch", ["spec", "jobTemplate", ...TEMPLATE]],
]);

export const MIRROR_ANNOTATION = "kubernetes.io/config.mirror";

export function isMirrorPod(pod: Pod): boolean {
  return own(pod.metadata.annotations, MIRROR_ANNOTATION) !== undefined;
}

export const CONTAINER_LISTS = ["containers", "initContainers", "ephemeralContainers"] as const;

export function allContainers(spec: PodSpec | undefined): Container[] {
  return [...(spec?.containers ?? []), ...(spec?.initContainers ?? []), ...(spec?.ephemeralContainers ?? [])];
}

/** Each container of the pod, with its path. */
export function* containersOf(spec: PodSpec, field: string): Iterable<readonly [Container, string]> {
  for (const list of CONTAINER_LISTS)
    for (const [index, container] of (spec[list] ?? []).entries()) yield [container, `${field}.${list}[${index}]`];
}

/** What the node reports of the containers that can have resources. */
export function containerStatusesOf(status: Pod["status"]): Pick<Container, "name" | "resources">[] {
  const { containerStatuses = [], initContainerStatuses = [] } = (status ?? {}) as Record<string, Container[]>;
  return [...containerStatuses, ...initContainerStatuses];
}
