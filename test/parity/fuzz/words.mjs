// The small vocabulary of clusters and questions. Few words make collisions, and so hits, common.
import { random } from "../lib/objects.mjs";

export const RBAC = "rbac.authorization.k8s.io";
export const NODES = ["n0", "n1", "n2"];
export const SPACES = ["red", "blue"];
/** Shared by all kinds, so that a Secret and a ConfigMap of one name meet. */
export const NAMES = ["a", "b", "c", "d", "e", "f"];
export const ACCOUNTS = ["a", "b", "default"];
export const USERS = ["ann", "ben", "cy", "di", "Ann", "dev"];
export const GROUPS = ["dev", "ops", "qa", "ann"];
export const VERBS = ["get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"];
export const SUBRESOURCES = ["status", "scale", "token", "eviction", "log"];
export const AUDIENCES = ["vault", "cloud", "other"];
export const PATHS = ["/healthz", "/logs", "/logs/", "/logs/a", "/logsa", "/metrics", "/api", "/apis/apps", "/"];

const byGroup = {
  "": "secrets configmaps pods nodes serviceaccounts persistentvolumeclaims persistentvolumes services endpoints events",
  apps: "deployments",
  [RBAC]: "roles clusterroles rolebindings",
  "authentication.k8s.io": "tokenreviews",
  "authorization.k8s.io": "subjectaccessreviews localsubjectaccessreviews",
  "certificates.k8s.io": "certificatesigningrequests clustertrustbundles podcertificaterequests",
  "coordination.k8s.io": "leases",
  "events.k8s.io": "events",
  "node.k8s.io": "runtimeclasses",
  "resource.k8s.io": "resourceclaims resourceslices",
  "storage.k8s.io": "csidrivers csinodes volumeattachments",
};
export const API_GROUPS = Object.keys(byGroup);
export const RESOURCES = Object.entries(byGroup).flatMap(([group, resources]) =>
  resources.split(" ").map((resource) => ({ group, resource })),
);

export const nodeUser = (node) => ({ user: `system:node:${node}`, groups: ["system:nodes", "system:authenticated"] });

/** The parity suite's generator, with `maybe(chance, value)`. */
export function dice(seed) {
  const base = random(seed);
  return { ...base, maybe: (chance, value) => (base.next() < chance ? value : undefined) };
}
