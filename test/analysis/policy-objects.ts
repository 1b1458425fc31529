const apiVersion = "rbac.authorization.k8s.io/v1";

export const rule = (verbs, resources, more = {}) => ({
  verbs: verbs.split(" "),
  apiGroups: [""],
  resources: resources.split(" "),
  ...more,
});

/** A name with a slash is that of a Role. */
export function role(path, rules, more = {}) {
  return { apiVersion, kind: `${scope(path)}Role`, metadata: metadataOf(path), rules, ...more };
}

export function binding(path, rolePath, ...subjects) {
  const roleRef = { kind: `${scope(rolePath)}Role`, name: metadataOf(rolePath).name };
  return { apiVersion, kind: `${scope(path)}RoleBinding`, metadata: metadataOf(path), roleRef, subjects };
}

export const user = (name) => ({ kind: "User", name });
export const group = (name) => ({ kind: "Group", name });
export const account = (path) => ({ kind: "ServiceAccount", ...metadataOf(path) });
export const declaredAccount = (path) => ({ apiVersion: "v1", kind: "ServiceAccount", metadata: metadataOf(path) });

export function pod(path, nodeName, volume) {
  const spec = { nodeName, containers: [{ name: "c", image: "i" }], volumes: [{ name: "v", ...volume }] };
  return { apiVersion: "v1", kind: "Pod", metadata: metadataOf(path), spec };
}

export function volume(name, claim, secret) {
  const csi = { driver: "d.example.com", volumeHandle: "h", nodePublishSecretRef: metadataOf(secret) };
  const spec = { capacity: { storage: "1Gi" }, accessModes: ["ReadWriteOnce"], claimRef: metadataOf(claim), csi };
  return { apiVersion: "v1", kind: "PersistentVolume", metadata: { name }, spec };
}

const scope = (path) => (path.includes("/") ? "" : "Cluster");

function metadataOf(path) {
  const [name, namespace] = path.split("/").reverse();
  return namespace ? { namespace, name } : { name };
}
