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
