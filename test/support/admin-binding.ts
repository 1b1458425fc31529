/** Makes these users cluster-admin, under the name of the first. */
export const adminBinding = (...names) => ({
  apiVersion: "rbac.authorization.k8s.io/v1",
  kind: "ClusterRoleBinding",
  metadata: { name: names[0] },
  roleRef: { kind: "ClusterRole", name: "cluster-admin" },
  subjects: names.map((name) => ({ kind: "User", name })),
});
