const apiVersion = "rbac.authorization.k8s.io/v1";

/** With the namespace "", a ClusterRole. */
export const role = (namespace, name, rules) => ({
  apiVersion,
  kind: namespace ? "Role" : "ClusterRole",
  metadata: { name, ...(namespace && { namespace }) },
  rules,
});

/** With the namespace "", a ClusterRoleBinding. */
export const binding = (namespace, name, [kind, roleName], subjects) => ({
  apiVersion,
  kind: namespace ? "RoleBinding" : "ClusterRoleBinding",
  metadata: { name, ...(namespace && { namespace }) },
  roleRef: { apiGroup: "rbac.authorization.k8s.io", kind, name: roleName },
  subjects,
});

export const granted = (namespace, name, subject, ...rules) => [
  role(namespace, name, rules),
  binding(namespace, name, [namespace ? "Role" : "ClusterRole", name], [subject]),
];

export const rule = (verb, resource, rest = {}) => ({ verbs: [verb], apiGroups: [""], resources: [resource], ...rest });

export const pod = (namespace, name, nodeName, volume) => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: { namespace, name },
  spec: { nodeName, containers: [{ name: "main", image: "main" }], volumes: [{ name: "data", ...volume }] },
});

export const volume = (name, claimRef, secretRef) => ({
  apiVersion: "v1",
  kind: "PersistentVolume",
  metadata: { name },
  spec: {
    capacity: { storage: "1Gi" },
    accessModes: ["ReadWriteOnce"],
    claimRef,
    csi: { driver: "disk.example.com", volumeHandle: name, nodePublishSecretRef: secretRef },
  },
});
