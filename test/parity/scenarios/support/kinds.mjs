// The smallest valid object of each built-in kind, and a way to vary it.
import { object } from "../../lib/objects.mjs";

const isMap = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
/** As a merge patch does it. */
export const merged = (base, patch) =>
  isMap(patch)
    ? Object.fromEntries(
        Object.keys({ ...(isMap(base) && base), ...patch })
          .filter((key) => patch[key] !== null)
          .map((key) => [key, key in patch ? merged(base?.[key], patch[key]) : base[key]]),
      )
    : patch;

const labels = { app: "a" };
const podSpec = { containers: [{ name: "app", image: "app" }] };
const template = { metadata: { labels }, spec: podSpec };
const workload = { spec: { selector: { matchLabels: labels }, template } };
const job = { spec: { template: { spec: { ...podSpec, restartPolicy: "Never" } } } };
const devices = { devices: { requests: [{ name: "r", exactly: { deviceClassName: "gpu" } }] } };
const accessModes = ["ReadWriteOnce"];
const policy = {
  matchConstraints: { resourceRules: [{ apiGroups: ["x"], apiVersions: ["*"], operations: ["*"], resources: ["x"] }] },
  validations: [{ expression: "true" }],
};
const [ADMISSION, FLOW] = ["admissionregistration.k8s.io/v1", "flowcontrol.apiserver.k8s.io/v1"];
const [NET, STORAGE, DEVICES] = ["networking.k8s.io/v1", "storage.k8s.io/v1", "resource.k8s.io/v1"];

const NAMESPACED = {
  ConfigMap: ["v1"],
  Endpoints: ["v1"],
  Event: ["v1", { involvedObject: { kind: "Pod", namespace: "shop", name: "web" } }],
  LimitRange: ["v1"],
  PersistentVolumeClaim: ["v1", { spec: { accessModes, resources: { requests: { storage: "2Gi" } } } }],
  Pod: ["v1", { spec: { ...podSpec, automountServiceAccountToken: false } }],
  PodTemplate: ["v1", { template }],
  ReplicationController: ["v1", { spec: { template } }],
  ResourceQuota: ["v1"],
  Secret: ["v1"],
  ServiceAccount: ["v1"],
  Service: ["v1", { spec: { ports: [{ port: 80 }] } }],
  ControllerRevision: ["apps/v1", { data: { a: 1 }, revision: 1 }],
  DaemonSet: ["apps/v1", workload],
  Deployment: ["apps/v1", workload],
  ReplicaSet: ["apps/v1", workload],
  StatefulSet: ["apps/v1", workload],
  HorizontalPodAutoscaler: [
    "autoscaling/v2",
    { spec: { scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "d" }, maxReplicas: 3 } },
  ],
  CronJob: ["batch/v1", { spec: { schedule: "0 0 1 1 *", jobTemplate: job } }],
  Job: ["batch/v1", job],
  Ingress: [NET, { spec: { defaultBackend: { service: { name: "s", port: { number: 80 } } } } }],
  NetworkPolicy: [NET],
  PodDisruptionBudget: ["policy/v1"],
  CSIStorageCapacity: [STORAGE, { storageClassName: "fast" }],
  Lease: ["coordination.k8s.io/v1"],
  EndpointSlice: ["discovery.k8s.io/v1", { addressType: "IPv4" }],
  ResourceClaim: [DEVICES, { spec: devices }],
  ResourceClaimTemplate: [DEVICES, { spec: { spec: devices } }],
};
const CLUSTER_WIDE = {
  Node: ["v1"],
  PersistentVolume: [
    "v1",
    { spec: { accessModes, capacity: { storage: "1Gi" }, csi: { driver: "d.example.com", volumeHandle: "h" } } },
  ],
  IngressClass: [NET, { spec: { controller: "example.com/c" } }],
  ServiceCIDR: [NET, { spec: { cidrs: ["10.9.0.0/24"] } }],
  CSIDriver: [STORAGE],
  CSINode: [STORAGE, { spec: { drivers: [{ name: "d.example.com", nodeID: "n" }] } }],
  StorageClass: [STORAGE, { provisioner: "example.com/p" }],
  VolumeAttachment: [STORAGE, { spec: { attacher: "d", nodeName: "node-a", source: { persistentVolumeName: "v" } } }],
  VolumeAttributesClass: [STORAGE, { driverName: "d", parameters: { a: "b" } }],
  MutatingWebhookConfiguration: [ADMISSION],
  ValidatingWebhookConfiguration: [ADMISSION],
  ValidatingAdmissionPolicy: [ADMISSION, { spec: policy }],
  ValidatingAdmissionPolicyBinding: [ADMISSION, { spec: { policyName: "none", validationActions: ["Audit"] } }],
  PriorityClass: ["scheduling.k8s.io/v1", { value: 1 }],
  RuntimeClass: ["node.k8s.io/v1", { handler: "h" }],
  DeviceClass: [DEVICES],
  ResourceSlice: [DEVICES, { spec: { driver: "d", nodeName: "node-a", pool: { name: "p", resourceSliceCount: 1 } } }],
  FlowSchema: [FLOW, { spec: { matchingPrecedence: 900, priorityLevelConfiguration: { name: "none" } } }],
  PriorityLevelConfiguration: [FLOW, { spec: { type: "Limited", limited: { limitResponse: { type: "Reject" } } } }],
};

export const KINDS = Object.keys({ ...NAMESPACED, ...CLUSTER_WIDE });

export function smallest(kind, name, patch = {}) {
  const [apiVersion, rest] = NAMESPACED[kind] ?? CLUSTER_WIDE[kind];
  return merged(object(apiVersion, kind, name, kind in NAMESPACED ? "shop" : undefined, rest), patch);
}

export function collectionOf({ apiVersion, kind, metadata }) {
  const plural = kind === "Endpoints" ? "endpoints" : `${kind.toLowerCase().replace(/y$/, "ie").replace(/s$/, "se")}s`;
  const root = apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`;
  return `${root}${metadata.namespace ? `/namespaces/${metadata.namespace}` : ""}/${plural}`;
}

export const pathOf = (item) => `${collectionOf(item)}/${item.metadata.name}`;
