// Small clusters with nodes, Pod Security, privileged pods and controllers, in which subjects hold random rights.
import fc from "fast-check";
import { RBAC, rule } from "../../support/reach.ts";
import { binding, role } from "../cluster-objects.ts";

const RIGHTS = [
  ...["get", "delete", "create"].map((verb) => [verb, "secrets"]),
  ...["pods", "deployments.apps", "pods/exec", "serviceaccounts/token", "persistentvolumes"].map((each) => [
    "create",
    each,
  ]),
  ...["pods", "pods/ephemeralcontainers", "namespaces"].map((each) => ["patch", each]),
  ...["nodes/proxy", "pods/log", "configmaps"].map((each) => ["get", each]),
  ...["users", "groups", "serviceaccounts"].map((each) => ["impersonate", each]),
  ...["rolebindings", "clusterrolebindings"].map((each) => ["create", `${each}.${RBAC}`]),
  ["bind", `clusterroles.${RBAC}`],
  ["escalate patch", `roles.${RBAC}`],
  ["create get", "certificatesigningrequests.certificates.k8s.io"],
  ["create", "certificatesigningrequests.certificates.k8s.io/nodeclient"],
  ["create", "mutatingwebhookconfigurations.admissionregistration.k8s.io"],
  ["create", "applications.argoproj.io"],
];
const [NAMES, NAMESPACES, NODES] = [
  ["x", "y", "z"],
  ["a", "b"],
  ["n1", "n2", "n3"],
];
const ACCOUNTS = NAMESPACES.flatMap((namespace) => NAMES.map((name) => ({ kind: "ServiceAccount", namespace, name })));
const SUBJECTS = [
  ...ACCOUNTS,
  ...NAMES.map((name) => ({ kind: "User", name })),
  ...["x", "y", "system:serviceaccounts:a", "system:nodes"].map((name) => ({ kind: "Group", name })),
];
const mounting = (path) => [
  { volumes: [{ name: "v", hostPath: { path } }] },
  { volumeMounts: [{ name: "v", mountPath: "/v" }] },
];
const POD_KINDS = [
  [{}, {}],
  [{}, { envFrom: [{ secretRef: { name: "x" } }] }],
  [{}, { securityContext: { privileged: true } }],
  mounting("/var/log"),
  mounting("/var/lib/kubelet/pods"),
];

const one = (values) => fc.constantFrom(...values);
const object = (kind, metadata, rest) => ({ apiVersion: "v1", kind, metadata, ...rest });

/** Without a node it is a DaemonSet. */
function workload([{ namespace, name: serviceAccountName }, nodeName, [more, container]], i) {
  const spec = { serviceAccountName, nodeName, containers: [{ name: "c", image: "i", ...container }], ...more };
  const [metadata, labels] = [{ namespace, name: `p-${i}` }, { app: "p" }];
  if (nodeName) return object("Pod", metadata, { spec });
  const template = { metadata: { labels }, spec };
  return object("DaemonSet", metadata, {
    apiVersion: "apps/v1",
    spec: { selector: { matchLabels: labels }, template },
  });
}

const grant = fc.tuple(
  one(["", ...NAMESPACES, ...NAMESPACES]),
  fc.uniqueArray(one(SUBJECTS), { minLength: 1, maxLength: 3 }),
  fc.array(one(RIGHTS), { minLength: 1, maxLength: 3 }),
);

export const randomWorld = fc
  .record({
    grants: fc.array(grant, { minLength: 2, maxLength: 6 }),
    admin: one(ACCOUNTS),
    token: one(ACCOUNTS),
    pods: fc.array(fc.tuple(one(ACCOUNTS), one([...NODES, undefined]), one(POD_KINDS)), { minLength: 2, maxLength: 4 }),
    levels: fc.tuple(...NAMESPACES.map(() => one(["privileged", "baseline", "restricted"]))),
    hasMaster: one([false, false, true]),
  })
  .map(({ grants, admin, token, pods, levels, hasMaster }) => [
    ...NAMESPACES.map((name, i) =>
      object("Namespace", { name, labels: { "pod-security.kubernetes.io/enforce": levels[i] } }),
    ),
    ...NODES.map((name) => object("Node", { name })),
    ...(hasMaster ? [object("Node", { name: "master", labels: { "node-role.kubernetes.io/control-plane": "" } })] : []),
    ...grants.flatMap(([namespace, subjects, rights], i) => [
      role(
        namespace,
        `r-${i}`,
        rights.map((right) => rule(...right)),
      ),
      binding(namespace, `r-${i}`, [namespace ? "Role" : "ClusterRole", `r-${i}`], subjects),
    ]),
    binding("", "boss", ["ClusterRole", "cluster-admin"], [admin]),
    ...pods.map(workload),
    object(
      "Secret",
      { namespace: token.namespace, name: "x", annotations: { "kubernetes.io/service-account.name": token.name } },
      { type: "kubernetes.io/service-account-token" },
    ),
  ]);
