// Small clusters in which a few subjects hold random mixes of the rights that `reach` uses.
import fc from "fast-check";
import { modelOf } from "../../support/access-model.ts";
import { RBAC, rule } from "../../support/reach.ts";
import { binding, role } from "../cluster-objects.ts";

const RIGHTS = [
  ...["get", "list", "watch", "patch", "update", "create", "deletecollection"].map((verb) => [verb, "secrets"]),
  ...["create", "patch", "update"].flatMap((verb) => ["pods", "deployments.apps"].map((each) => [verb, each])),
  ...["create", "get"].flatMap((verb) => ["pods/exec", "pods/attach", "nodes/proxy"].map((each) => [verb, each])),
  ...["users", "groups", "serviceaccounts"].map((each) => ["impersonate", each]),
  ...["roles", "clusterroles"].flatMap((each) => ["bind", "escalate patch"].map((verb) => [verb, `${each}.${RBAC}`])),
  ...["rolebindings", "clusterrolebindings"].map((each) => ["create", `${each}.${RBAC}`]),
  ["create", "serviceaccounts/token"],
  ["patch", "pods/ephemeralcontainers"],
  ["get", "configmaps"],
];
const NAMES = ["x", "y"];
const NAMESPACES = ["a", "b"];
const SUBJECTS = [
  ...NAMES.map((name) => ({ kind: "User", name })),
  ...NAMESPACES.flatMap((namespace) => NAMES.map((name) => ({ kind: "ServiceAccount", namespace, name }))),
  ...["x", "system:serviceaccounts:a", "system:nodes"].map((name) => ({ kind: "Group", name })),
];

const one = (values) => fc.constantFrom(...values);
const anyRule = fc.tuple(one(RIGHTS), one([[], [], ["x"], ["y"]])).map(([right, names]) => rule(...right, ...names));
const grant = fc.tuple(
  one(["", ...NAMESPACES]),
  fc.uniqueArray(one(SUBJECTS), { minLength: 1, maxLength: 3 }),
  fc.array(anyRule, { minLength: 1, maxLength: 4 }),
);
const object = (apiVersion, kind, namespace, name, rest) => ({
  apiVersion,
  kind,
  metadata: { namespace, name },
  ...rest,
});

function workloads([namespace, serviceAccountName, nodeName], i) {
  const containers = [{ name: "c", image: "i", stdin: true, volumeMounts: [{ name: "v", mountPath: "/v" }] }];
  const spec = { serviceAccountName, containers, volumes: [{ name: "v", secret: { secretName: NAMES[i] } }] };
  const labels = { app: "web" };
  const template = { metadata: { labels }, spec };
  return [
    object("v1", "Pod", namespace, NAMES[i], { spec: { ...spec, nodeName } }),
    object("apps/v1", "Deployment", namespace, NAMES[i], { spec: { selector: { matchLabels: labels }, template } }),
  ];
}

function tokenSecret([namespace, account]) {
  const metadata = { namespace, name: "x", annotations: { "kubernetes.io/service-account.name": account } };
  return { apiVersion: "v1", kind: "Secret", metadata, type: "kubernetes.io/service-account-token" };
}

export const randomModel = fc
  .record({
    grants: fc.array(grant, { minLength: 1, maxLength: 4 }),
    admin: one(SUBJECTS.slice(0, 7)),
    pods: fc.array(fc.tuple(one(NAMESPACES), one(NAMES), one(NAMES)), { minLength: 1, maxLength: 2 }),
    token: fc.tuple(one(NAMESPACES), one(NAMES)),
  })
  .map(({ grants, admin, pods, token }) =>
    modelOf([
      ...grants.flatMap(([namespace, subjects, rules], i) => [
        role(namespace, `r-${i}`, rules),
        binding(namespace, `r-${i}`, [namespace ? "Role" : "ClusterRole", `r-${i}`], subjects),
      ]),
      binding("", "boss", ["ClusterRole", "cluster-admin"], [admin]),
      ...pods.flatMap(workloads),
      tokenSecret(token),
    ]),
  );
