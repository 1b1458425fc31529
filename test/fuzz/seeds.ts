// A valid object of each kind that has rules or an index of its own. They name one another, so that ties form.
import { definition, widget } from "../support/definitions.ts";
import { APPROVAL, signingRequest } from "../support/signing-requests.ts";

const [RBAC, STORAGE, ADMISSION] = ["rbac.authorization", "storage", "admissionregistration"].map(
  (group) => `${group}.k8s.io/v1`,
);
const of = (apiVersion, kind, rest, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name: "a", labels: { a: "a" }, ...metadata },
  ...rest,
});
const named = { name: "a" };
const reference = { name: "a", namespace: "default" };
const selector = { matchLabels: { a: "a" }, matchExpressions: [{ key: "b", operator: "NotIn", values: ["b"] }] };
const rules = [{ apiGroups: [""], resources: ["pods", "pods/log"], resourceNames: ["a"], verbs: ["get"] }];
const subjects = [
  { kind: "ServiceAccount", ...reference },
  { kind: "User", name: "alice" },
  { kind: "Group", name: "dev" },
];
const roleRef = (kind) => ({ apiGroup: "rbac.authorization.k8s.io", kind, name: "a" });
const container = { name: "a", image: "a", ports: [{ containerPort: 80 }], resources: { limits: { cpu: "1" } } };
const template = (restartPolicy) => ({
  metadata: { labels: { a: "a" } },
  spec: { containers: [container], restartPolicy },
});
const workload = { spec: { selector, template: template("Always") } };
const claim = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } }, volumeName: "a" };
const match = { apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["configmaps"] };
const conditions = [{ name: "a", expression: "object.metadata.name != 'b'" }];
const hook = { name: "a.b.invalid", sideEffects: "None", admissionReviewVersions: ["v1"], rules: [match] };
const owner = { apiVersion: "v1", kind: "ConfigMap", name: "a", uid: "a", blockOwnerDeletion: true };
const attributes = { resourceAttributes: { verb: "get", resource: "pods", ...reference } };

export const POD = of("v1", "Pod", {
  spec: {
    nodeName: "node-a",
    imagePullSecrets: [named],
    resourceClaims: [{ name: "a", resourceClaimName: "a" }],
    containers: [
      {
        ...container,
        env: [{ name: "a", valueFrom: { secretKeyRef: { name: "a", key: "a" } } }],
        envFrom: [{ configMapRef: named }],
      },
    ],
    volumes: [
      { name: "a", secret: { secretName: "a" } },
      { name: "b", persistentVolumeClaim: { claimName: "a" } },
      { name: "c", projected: { sources: [{ serviceAccountToken: { path: "a", audience: "a" } }, { secret: named }] } },
      { name: "d", csi: { driver: "a", nodePublishSecretRef: named } },
      { name: "e", ephemeral: { volumeClaimTemplate: { spec: claim } } },
    ],
  },
  status: { phase: "Running", conditions: [{ type: "Ready", status: "True" }] },
});

export const DEFINITION = definition({
  spec: {
    type: "object",
    "x-kubernetes-validations": [{ rule: "!has(self.a) || self.a.size() < 9" }],
    properties: {
      a: { type: "string", pattern: "^a", default: "a" },
      b: { type: "object", additionalProperties: { type: "integer", minimum: 0 } },
      size: { type: "integer" },
      items: {
        type: "array",
        "x-kubernetes-list-type": "map",
        "x-kubernetes-list-map-keys": ["a"],
        items: { type: "object", required: ["a"], properties: { a: { type: "string" } } },
      },
    },
  },
  version: {
    subresources: { status: {}, scale: { specReplicasPath: ".spec.size", statusReplicasPath: ".status.size" } },
    additionalPrinterColumns: [{ name: "A", type: "string", jsonPath: ".spec.items[0].a" }],
    selectableFields: [{ jsonPath: ".spec.a" }],
  },
});

export const SIGNING_REQUEST = {
  ...(await signingRequest("a", "kubelet-serving", "O=system:nodes, CN=system:node:node-a", { hosts: ["a.invalid"] }))
    .object,
  ...APPROVAL,
};

export const OBJECTS = [
  POD,
  DEFINITION,
  SIGNING_REQUEST,
  widget("a", { a: "a", b: { a: 1 }, size: 1, items: [{ a: "a" }] }),
  of(RBAC, "Role", { rules }),
  of(RBAC, "ClusterRole", { rules: [...rules, { nonResourceURLs: ["/a/*"], verbs: ["get"] }] }),
  of(RBAC, "ClusterRole", { aggregationRule: { clusterRoleSelectors: [selector] } }, { name: "b" }),
  of(RBAC, "RoleBinding", { subjects, roleRef: roleRef("Role") }),
  of(RBAC, "ClusterRoleBinding", { subjects, roleRef: roleRef("ClusterRole") }),
  of("v1", "Namespace", { spec: { finalizers: ["kubernetes"] } }),
  of("v1", "ServiceAccount", { secrets: [{ name: "b" }], imagePullSecrets: [named] }),
  of("v1", "ConfigMap", { data: { a: "a" } }, { finalizers: ["a.invalid/a"] }),
  of("v1", "ConfigMap", { binaryData: { a: "YQ==" } }, { name: "b", ownerReferences: [owner] }),
  of("v1", "ConfigMap", { data: { kubeconfig: "a" } }, { name: "cluster-info", namespace: "kube-public" }),
  of("v1", "Secret", { type: "kubernetes.io/dockerconfigjson", stringData: { ".dockerconfigjson": "{}" } }),
  of(
    "v1",
    "Secret",
    { type: "kubernetes.io/service-account-token", data: { token: "YQ==" } },
    {
      name: "b",
      annotations: { "kubernetes.io/service-account.name": "a" },
      labels: { "kubernetes.io/legacy-token-last-used": "2020-01-01" },
    },
  ),
  of(
    "v1",
    "Secret",
    {
      type: "bootstrap.kubernetes.io/token",
      stringData: {
        "token-id": "abcdef",
        "token-secret": "0123456789abcdef",
        "usage-bootstrap-signing": "true",
        expiration: "2999-01-01T00:00:00Z",
      },
    },
    { name: "bootstrap-token-abcdef", namespace: "kube-system" },
  ),
  of(
    "v1",
    "Node",
    { spec: { taints: [{ key: "a", effect: "NoSchedule" }] }, status: { capacity: { cpu: "1" } } },
    { name: "node-a" },
  ),
  of("v1", "PersistentVolumeClaim", { spec: claim }),
  of("v1", "PersistentVolume", {
    spec: {
      accessModes: ["ReadWriteOnce"],
      capacity: { storage: "1Gi" },
      claimRef: reference,
      csi: { driver: "a", volumeHandle: "a", nodeStageSecretRef: reference },
    },
  }),
  of("v1", "Service", { spec: { selector: { a: "a" }, ports: [{ port: 80 }] } }),
  of("v1", "Event", { involvedObject: { kind: "Pod", ...reference }, reason: "a" }),
  of("v1", "LimitRange", { spec: { limits: [{ type: "Container", max: { cpu: "1" } }] } }),
  of("v1", "ReplicationController", { spec: { template: template("Always") } }),
  ...["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"].map((kind) => of("apps/v1", kind, workload)),
  of("batch/v1", "Job", { spec: { template: template("Never") } }),
  of("batch/v1", "CronJob", { spec: { schedule: "@daily", jobTemplate: { spec: { template: template("Never") } } } }),
  ...["v1", "v2"].map((version) =>
    of(
      `autoscaling/${version}`,
      "HorizontalPodAutoscaler",
      {
        spec: { maxReplicas: 2, scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "a" } },
      },
      { name: version },
    ),
  ),
  of("policy/v1", "PodDisruptionBudget", { spec: { selector, minAvailable: 1 } }),
  of("coordination.k8s.io/v1", "Lease", { spec: { holderIdentity: "a", leaseDurationSeconds: 1 } }),
  of(STORAGE, "CSIDriver", { spec: { tokenRequests: [{ audience: "a" }] } }),
  of(STORAGE, "VolumeAttachment", {
    spec: { attacher: "a", nodeName: "node-a", source: { persistentVolumeName: "a" } },
  }),
  of("resource.k8s.io/v1", "ResourceSlice", {
    spec: { driver: "a.invalid", nodeName: "node-a", pool: { name: "a", resourceSliceCount: 1 } },
  }),
  of(ADMISSION, "MutatingWebhookConfiguration", { webhooks: [{ ...hook, clientConfig: { service: reference } }] }),
  of(ADMISSION, "ValidatingWebhookConfiguration", {
    webhooks: [{ ...hook, matchConditions: conditions, clientConfig: { url: "https://a.invalid" } }],
  }),
  of(ADMISSION, "ValidatingAdmissionPolicy", {
    spec: {
      paramKind: { apiVersion: "v1", kind: "ConfigMap" },
      matchConstraints: { resourceRules: [match], objectSelector: selector },
      variables: conditions,
      validations: [{ expression: "variables.a", messageExpression: "'a'" }],
    },
  }),
  of(ADMISSION, "ValidatingAdmissionPolicyBinding", {
    spec: { policyName: "a", validationActions: ["Warn"], paramRef: { selector, parameterNotFoundAction: "Allow" } },
  }),
  of("kubevouch.io/v1", "Revocation", { spec: { credentialIDs: ["JTI=a"], reason: "a" } }),
  of("authorization.k8s.io/v1", "SubjectAccessReview", { metadata: {}, spec: { user: "alice", ...attributes } }),
  of("authorization.k8s.io/v1", "SubjectAccessReview", {
    metadata: {},
    spec: { user: "system:node:node-a", groups: ["system:nodes"], ...attributes },
  }),
  of("authentication.k8s.io/v1", "TokenReview", { metadata: {}, spec: { token: "alice", audiences: ["a"] } }),
];

/** For the subresources that take another kind than their object's. */
export const SUBRESOURCE_BODIES = new Map([
  ["eviction", of("policy/v1", "Eviction", { deleteOptions: { gracePeriodSeconds: 0 } })],
  ["binding", of("v1", "Binding", { target: { kind: "Node", name: "node-a" } })],
  ["scale", of("autoscaling/v1", "Scale", { spec: { replicas: 2 } })],
  [
    "token",
    of("authentication.k8s.io/v1", "TokenRequest", {
      spec: { audiences: ["a"], boundObjectRef: { apiVersion: "v1", kind: "Node", name: "node-a" } },
    }),
  ],
]);
