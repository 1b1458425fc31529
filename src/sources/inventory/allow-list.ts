// The fields that the questions need. Whatever is not named here never reaches an inventory, and so no snapshot.

import type { JsonObject } from "../../base/json.ts";
import { isJsonObject, own } from "../../base/json.ts";
import { MIRROR_ANNOTATION, SOURCES_WITH_SECRET_REF } from "../../model/types/pod.ts";
import { SERVICE_ACCOUNT_NAME_KEY, SERVICE_ACCOUNT_UID_KEY } from "../../tokens/legacy-secret.ts";
import { keepControllerArguments, keepControllerImage, SETTING_VARIABLES } from "./controller-settings.ts";
import { HELM_OWNER } from "./helm-release.ts";

/**
 * `true` keeps a value whole, and a function returns the part to keep, if any. The fields of a list are those of each
 * of its entries.
 */
export interface AllowList {
  readonly [field: string]: AllowList | true | ((value: unknown) => unknown);
}

export function filterFields(value: unknown, list: AllowList): unknown {
  if (Array.isArray(value)) return value.map((entry) => filterFields(entry, list));
  if (!isJsonObject(value)) return value;
  const kept: JsonObject = {};
  for (const field in value) {
    const inner = own(list, field);
    const given = value[field];
    if (!inner || given === undefined) continue;
    const part = inner === true ? given : typeof inner === "function" ? inner(given) : filterFields(given, inner);
    if (part !== undefined) kept[field] = part;
  }
  return kept;
}

export function whole(...fields: string[]): AllowList {
  return Object.fromEntries(fields.map((field) => [field, true]));
}

const NAME = whole("name");
const REFERENCE = whole("namespace", "name");
const SECRET_REFS = Object.fromEntries(SOURCES_WITH_SECRET_REF.map((source) => [source, { secretRef: REFERENCE }]));

/** Those by which a ServiceAccount gets an identity in AWS, Google Cloud or Azure. */
export const CLOUD_ROLE_ANNOTATIONS = [
  "eks.amazonaws.com/role-arn",
  "iam.gke.io/gcp-service-account",
  "azure.workload.identity/client-id",
];

export const METADATA: AllowList = {
  ...whole("name", "namespace", "uid", "labels", "deletionTimestamp"),
  ownerReferences: whole("apiVersion", "kind", "name", "uid", "controller"),
  annotations: whole(
    MIRROR_ANNOTATION,
    SERVICE_ACCOUNT_NAME_KEY,
    SERVICE_ACCOUNT_UID_KEY,
    "kubernetes.io/enforce-mountable-secrets",
    ...CLOUD_ROLE_ANNOTATIONS,
    ...Object.values(HELM_OWNER),
  ),
};

const VARIABLE: AllowList = { name: true, valueFrom: { secretKeyRef: NAME, configMapKeyRef: NAME } };
const SETTING: AllowList = {
  ...whole("name", "value"),
  valueFrom: { secretKeyRef: NAME, configMapKeyRef: whole("name", "key") },
};

function keepVariables(env: unknown): unknown {
  if (!Array.isArray(env)) return filterFields(env, VARIABLE);
  return env.map((entry) => filterFields(entry, SETTING_VARIABLES.has(entry?.name) ? SETTING : VARIABLE));
}

const CONTAINER: AllowList = {
  ...whole("name", "stdin", "restartPolicy"),
  image: keepControllerImage,
  command: keepControllerArguments,
  args: keepControllerArguments,
  env: keepVariables,
  envFrom: { secretRef: NAME, configMapRef: NAME },
  volumeMounts: whole("name", "mountPath", "readOnly", "subPath", "subPathExpr"),
  securityContext: true,
  ports: whole("hostPort"),
};

const VOLUME: AllowList = {
  ...SECRET_REFS,
  name: true,
  secret: whole("secretName"),
  configMap: NAME,
  projected: { sources: { secret: NAME, configMap: NAME, serviceAccountToken: whole("audience") } },
  azureFile: whole("secretName"),
  csi: { driver: true, nodePublishSecretRef: NAME },
  persistentVolumeClaim: whole("claimName"),
  ephemeral: {},
  hostPath: whole("path"),
};

export const POD_SPEC: AllowList = {
  ...whole("nodeName", "nodeSelector", "serviceAccountName", "automountServiceAccountToken", "hostNetwork", "hostPID"),
  ...whole("hostIPC", "hostUsers", "os", "securityContext", "tolerations", "runtimeClassName"),
  affinity: { nodeAffinity: whole("requiredDuringSchedulingIgnoredDuringExecution") },
  containers: CONTAINER,
  initContainers: CONTAINER,
  ephemeralContainers: CONTAINER,
  volumes: VOLUME,
  imagePullSecrets: NAME,
  resourceClaims: whole("name", "resourceClaimName", "resourceClaimTemplateName"),
};

export const POD_STATUS: AllowList = {
  phase: true,
  resourceClaimStatuses: whole("name", "resourceClaimName"),
  extendedResourceClaimStatus: whole("resourceClaimName"),
};

export const WORKLOAD_SPEC: AllowList = {
  replicas: true,
  template: { metadata: whole("labels"), spec: POD_SPEC },
  volumeClaimTemplates: { metadata: NAME },
};

export const VOLUME_SPEC: AllowList = {
  ...SECRET_REFS,
  claimRef: REFERENCE,
  hostPath: whole("path"),
  local: whole("path"),
  azureFile: whole("secretName", "secretNamespace"),
  csi: {
    driver: true,
    nodePublishSecretRef: REFERENCE,
    nodeStageSecretRef: REFERENCE,
    nodeExpandSecretRef: REFERENCE,
    controllerPublishSecretRef: REFERENCE,
    controllerExpandSecretRef: REFERENCE,
  },
};
