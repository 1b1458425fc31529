// A small cluster for the explorer's tests. Each object is on an odd line of its file, in this order.
const RBAC = "rbac.authorization.k8s.io";

export const core = (kind, name, rest = {}) => ({
  apiVersion: "v1",
  kind,
  metadata: { name, namespace: "shop" },
  ...rest,
});

export function rbac(kind, name, rest, labels?) {
  const namespace = kind.startsWith("Cluster") ? undefined : "shop";
  return { apiVersion: `${RBAC}/v1`, kind, metadata: { name, namespace, labels }, ...rest };
}

export const bind = (name, kind, role, subjects) =>
  rbac("RoleBinding", name, { roleRef: { apiGroup: RBAC, kind, name: role }, subjects });

const container = { name: "web", image: "web", envFrom: [{ secretRef: { name: "db-password" } }] };

export const SHOP = [
  core("ServiceAccount", "web"),
  core("Secret", "db-password"),
  core("Pod", "web-1", {
    spec: {
      nodeName: "node-a",
      serviceAccountName: "web",
      imagePullSecrets: [{ name: "pull" }],
      containers: [container],
    },
  }),
  rbac("Role", "reader", {
    rules: [{ apiGroups: [""], resources: ["secrets"], resourceNames: ["db-password"], verbs: ["get"] }],
  }),
  bind("web-reads", "Role", "reader", [{ kind: "ServiceAccount", name: "web" }]),
  rbac(
    "ClusterRole",
    "lister",
    { rules: [{ apiGroups: [""], resources: ["secrets"], verbs: ["list"] }] },
    { [`${RBAC}/aggregate-to-view`]: "true" },
  ),
  bind("auditors-view", "ClusterRole", "view", [{ kind: "Group", name: "auditors" }]),
];

const byName = (resource, name) => ({
  apiGroups: [""],
  resources: [resource],
  resourceNames: [name],
  verbs: ["patch"],
});
const asWeb = { serviceAccountName: "web", containers: [{ name: "main", image: "main" }] };
const labels = { app: "front" };

/** Objects that name Secrets in each of the ways, and no Secret. */
export const UNDECLARED = [
  core("ServiceAccount", "web", { imagePullSecrets: [{ name: "registry" }] }),
  core("Deployment", "front", {
    apiVersion: "apps/v1",
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: asWeb } },
  }),
  core("Pod", "db", {
    spec: {
      ...asWeb,
      imagePullSecrets: [{ name: "own" }],
      volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }],
    },
  }),
  core("PersistentVolume", "disk", {
    metadata: { name: "disk" },
    spec: {
      capacity: { storage: "1Gi" },
      accessModes: ["ReadWriteOnce"],
      claimRef: { namespace: "shop", name: "data" },
      csi: {
        driver: "disk.example.com",
        volumeHandle: "disk",
        nodeStageSecretRef: { namespace: "storage", name: "disk-key" },
        controllerPublishSecretRef: { namespace: "storage", name: "controller-key" },
      },
    },
  }),
  rbac("Role", "by-name", { rules: [byName("secrets", "webhook-ca"), byName("configmaps", "a-map")] }),
  rbac("ClusterRole", "by-name", { rules: [byName("secrets", "signing-key")] }),
  bind("patcher", "Role", "by-name", [{ kind: "User", name: "patcher" }]),
  bind("ops", "ClusterRole", "by-name", [{ kind: "Group", name: "CN=Ops Team,OU=Groups,DC=corp" }]),
];
