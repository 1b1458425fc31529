// The defaults of pods and pod templates.
// Upstream: k8s.io/kubernetes/pkg/apis/core/v1/defaults.go.
import type { Container, Pod } from "../../../model/types/pod.ts";
import { buildDefaulter, type Defaults, EMPTY } from "../../defaults.ts";

export const DEFAULT_GRACE_SECONDS = 30;

const FILE_MODE = 0o644;
const FIELD_REF: Defaults = { fieldRef: { apiVersion: "v1" } };
const HANDLER: Defaults = { httpGet: { path: "/", scheme: "HTTP" } };
const PROBE: Defaults = {
  ...HANDLER,
  grpc: { service: "" },
  timeoutSeconds: 1,
  periodSeconds: 10,
  successThreshold: 1,
  failureThreshold: 3,
};

const CONTAINER: Defaults = {
  terminationMessagePath: "/dev/termination-log",
  terminationMessagePolicy: "File",
  imagePullPolicy: ({ image }) => (isLatest(String(image ?? "")) ? "Always" : "IfNotPresent"),
  ports: { protocol: "TCP" },
  env: { valueFrom: FIELD_REF },
  livenessProbe: PROBE,
  readinessProbe: PROBE,
  startupProbe: PROBE,
  lifecycle: { postStart: HANDLER, preStop: HANDLER },
};

/** The sources that pods and PersistentVolumes share. */
export const VOLUME_SOURCES: Defaults = {
  hostPath: { type: "" },
  iscsi: { iscsiInterface: "default" },
  rbd: { pool: "rbd", user: "admin", keyring: "/etc/ceph/keyring" },
  azureDisk: { cachingMode: "ReadWrite", fsType: "ext4", readOnly: false, kind: "Shared" },
  scaleIO: { storageMode: "ThinProvisioned", fsType: "xfs" },
};

export const PVC_SPEC: Defaults = { volumeMode: "Filesystem" };

const VOLUME: Defaults = {
  ...VOLUME_SOURCES,
  emptyDir: (volume) => (Object.keys(volume).every((field) => field === "name") ? {} : undefined),
  secret: { defaultMode: FILE_MODE },
  configMap: { defaultMode: FILE_MODE },
  downwardAPI: { defaultMode: FILE_MODE, items: FIELD_REF },
  projected: {
    defaultMode: FILE_MODE,
    sources: { downwardAPI: { items: FIELD_REF }, serviceAccountToken: { expirationSeconds: 3600 } },
  },
  ephemeral: { volumeClaimTemplate: { spec: PVC_SPEC } },
};

const POD_SPEC: Defaults = {
  containers: CONTAINER,
  initContainers: CONTAINER,
  ephemeralContainers: CONTAINER,
  volumes: VOLUME,
  restartPolicy: "Always",
  terminationGracePeriodSeconds: DEFAULT_GRACE_SECONDS,
  dnsPolicy: "ClusterFirst",
  serviceAccountName: ({ serviceAccount }) => serviceAccount,
  serviceAccount: ({ serviceAccountName }) => serviceAccountName,
  securityContext: EMPTY,
  schedulerName: "default-scheduler",
};

export const POD_TEMPLATE: Defaults = { spec: POD_SPEC };

const fillPodSpec = buildDefaulter({ ...POD_SPEC, enableServiceLinks: true });

/** A pod gets a few more defaults than a template does. */
export function defaultPod({ spec }: Pod): void {
  if (!spec) return;
  fillPodSpec(spec);
  if (spec.serviceAccountName) spec.serviceAccount = spec.serviceAccountName;
  if ((spec.terminationGracePeriodSeconds ?? 0) < 0) spec.terminationGracePeriodSeconds = 1;
  for (const container of [...(spec.containers ?? []), ...(spec.initContainers ?? [])]) {
    defaultRequestsToLimits(container);
    for (const port of spec.hostNetwork ? (container.ports ?? []) : []) port.hostPort ??= port.containerPort;
  }
}

function defaultRequestsToLimits({ resources }: Container): void {
  if (resources?.limits) resources.requests = { ...resources.limits, ...resources.requests };
}

const REGISTRY = /^(?:[a-z\d](?:[a-z\d-]*[a-z\d])?(?:\.[a-z\d](?:[a-z\d-]*[a-z\d])?)*|\[[a-f\d:]+\])(?::\d+)?\//i;
const REPOSITORY = /^[a-z\d]+(?:(?:[./_]|__|-+)[a-z\d]+)*$/;
const IMAGE_ID = /^[a-f\d]{64}$/;
const [MAX_PATH_LENGTH, MAX_NAME_LENGTH] = [255, 512];

/**
 * An image with neither tag nor digest means `latest`, unless it is no reference at all, such as a placeholder. A colon
 * before the last slash belongs to a port.
 */
function isLatest(image: string): boolean {
  const [name = "", digest] = image.split("@", 2);
  const [, tag] = name.slice(name.lastIndexOf("/") + 1).split(":", 2);
  if ((tag ?? digest ?? "latest") !== "latest" || name.length > MAX_NAME_LENGTH) return false;
  const untagged = name.replace(/:latest$/, "");
  if (IMAGE_ID.test(image)) return false;
  const paths = untagged.includes("/") ? [untagged, untagged.replace(REGISTRY, "")] : [`library/${untagged}`];
  return paths.some((path) => path.length <= MAX_PATH_LENGTH && REPOSITORY.test(path));
}
