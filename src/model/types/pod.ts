// The fields of a Pod that kubevouch acts on. The kinds table knows the rest.
// Upstream: k8s.io/api/core/v1.

import type { JsonObject } from "../../base/json.ts";
import { own } from "../../base/json.ts";
import type { KubeObject, ResourceId, StringMap } from "../objects.ts";
import type { Condition, LocalObjectReference } from "./core.ts";

export interface ResourceRequirements {
  requests?: StringMap;
  limits?: StringMap;
}

/** The fields of a pod's security context and of a container's, most of which both have. */
export interface SecurityContext {
  privileged?: boolean;
  allowPrivilegeEscalation?: boolean;
  capabilities?: { add?: string[]; drop?: string[] };
  procMount?: string;
  runAsUser?: number;
  runAsNonRoot?: boolean;
  appArmorProfile?: { type?: string };
  seccompProfile?: { type?: string };
  seLinuxOptions?: { type?: string; user?: string; role?: string };
  windowsOptions?: { hostProcess?: boolean };
  sysctls?: { name?: string }[];
}

/** What a probe or a lifecycle hook does. */
export interface Handler {
  httpGet?: { host?: string };
  tcpSocket?: { host?: string };
}

export interface Container {
  name?: string;
  image?: string;
  command?: string[];
  args?: string[];
  env?: {
    name?: string;
    valueFrom?: { secretKeyRef?: LocalObjectReference; configMapKeyRef?: LocalObjectReference };
  }[];
  envFrom?: { secretRef?: LocalObjectReference; configMapRef?: LocalObjectReference }[];
  volumeMounts?: { name?: string; mountPath?: string; readOnly?: boolean; subPath?: string; subPathExpr?: string }[];
  volumeDevices?: { name?: string }[];
  ports?: { containerPort?: number; hostPort?: number }[];
  resources?: ResourceRequirements;
  resizePolicy?: JsonObject[];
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

export interface PodSpec {
  nodeSelector?: StringMap;
  affinity?: {
    nodeAffinity?: {
      requiredDuringSchedulingIgnoredDuringExecution?: { nodeSelectorTerms?: NodeSelectorTerm[] | null };
    };
  };
  hostNetwork?: boolean;
  hostPID?: boolean;
  hostIPC?: boolean;
  hostUsers?: boolean;
  runtimeClassName?: string;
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
  tolerations?: JsonObject[];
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
    conditions?: Condition[];
    resourceClaimStatuses?: { name?: string; resourceClaimName?: string }[];
    extendedResourceClaimStatus?: { resourceClaimName?: string };
  };
}

export const PODS: ResourceId<Pod> = "pods";

export const MIRROR_ANNOTATION = "kubernetes.io/config.mirror";

export function isMirrorPod(pod: Pod): boolean {
  return own(pod.metadata.annotations, MIRROR_ANNOTATION) !== undefined;
}
