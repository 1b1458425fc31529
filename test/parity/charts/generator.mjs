// Makes an install from a seed: a chart or plain manifests, perhaps an earlier version, and the installer's flags.
import { createHash } from "node:crypto";
import { dice, RBAC } from "../fuzz/words.mjs";
import { binding, configMap, namespace, object, role, secret, serviceAccount } from "../lib/objects.mjs";

/** Every cluster-wide name holds this word. A trial replaces it, so that trials share a server and never meet. */
export const TAG = "zztag";
/** The release's namespace. */
export const HOME = TAG;
const OTHER = `${TAG}-other`;
const GROUP = `${TAG}.example.com`;
const PHASES = ["pre-install", "post-install", "pre-upgrade", "post-upgrade", "pre-delete", "post-delete", "test"];
const DELETE_POLICIES = ["before-hook-creation", "hook-succeeded", "hook-failed"];
const RULES = [
  { apiGroups: [""], resources: ["configmaps"], verbs: ["get", "list"] },
  { apiGroups: [""], resources: ["secrets"], resourceNames: ["tls"], verbs: ["get"] },
  { apiGroups: [""], resources: ["pods/log"], verbs: ["get"] },
  { apiGroups: ["apps"], resources: ["deployments"], verbs: ["patch"] },
  { apiGroups: ["coordination.k8s.io"], resources: ["leases"], verbs: ["*"] },
];

const podSpec = ({ maybe }, rest) => ({
  containers: [{ name: "app", image: "app" }],
  hostNetwork: maybe(0.2, true),
  ...rest,
});

function workload(kind, random, ns, name) {
  const labels = { app: name };
  const spec = { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: podSpec(random) } };
  return object("apps/v1", kind, name, ns, { spec });
}

function roleAndBinding(random, roleNamespace, bindingNamespace, name) {
  const granted = role(roleNamespace, name, random.some(RULES, 2));
  return [granted, binding(bindingNamespace, name, granted, [{ kind: "User", name: "app" }])];
}

function policyAndBinding({ maybe, one }, ns, name) {
  const apiVersion = "admissionregistration.k8s.io/v1";
  const paramKind = maybe(0.8, { apiVersion: "v1", kind: one(["ConfigMap", "LimitRange"]) });
  const paramRef = paramKind && {
    ...one([{ name: "limits" }, { selector: {} }]),
    namespace: maybe(0.7, ns),
    parameterNotFoundAction: "Allow",
  };
  const resourceRules = [{ apiGroups: [GROUP], apiVersions: ["v1"], operations: ["CREATE"], resources: ["gadgets"] }];
  const policy = { paramKind, matchConstraints: { resourceRules }, validations: [{ expression: "true" }] };
  return [
    object(apiVersion, "ValidatingAdmissionPolicy", name, undefined, { spec: policy }),
    object(apiVersion, "ValidatingAdmissionPolicyBinding", name, undefined, {
      spec: { policyName: name, paramRef, validationActions: ["Deny"] },
    }),
  ];
}

/** Each makes objects that belong together. */
const PARTS = [
  (_, ns, name) => [configMap(ns, name)],
  ({ one }, ns, name) => {
    const owner = { apiVersion: "apps/v1", kind: "Deployment", name: "owner", uid: "1" };
    return [
      secret(ns, name, { metadata: { ownerReferences: [{ ...owner, blockOwnerDeletion: one([true, false]) }] } }),
    ];
  },
  (_, ns, name) => [serviceAccount(ns, name)],
  (_, ns, name) => [object("v1", "Service", name, ns, { spec: { clusterIP: "None" } })],
  (random, ns, name) => [workload("Deployment", random, ns, name)],
  (random, ns, name) => [workload(random.one(["StatefulSet", "DaemonSet", "ReplicaSet"]), random, ns, name)],
  (random, ns, name) => [
    object("batch/v1", "Job", name, ns, { spec: { template: { spec: podSpec(random, { restartPolicy: "Never" }) } } }),
  ],
  (random, ns, name) => [
    serviceAccount(ns, name),
    object("v1", "Pod", name, ns, { spec: podSpec(random, { restartPolicy: "Never", serviceAccountName: name }) }),
  ],
  (random, ns, name) => roleAndBinding(random, ns, ns, name),
  (random, ns, name) => roleAndBinding(random, ns, ns, name),
  (random, ns, name) => roleAndBinding(random, null, ns, name),
  (random, _, name) => roleAndBinding(random, null, null, name),
  (_, ns, name) => [binding(ns, name, role(null, "system:auth-delegator"), [{ kind: "User", name: "app" }])],
  (_, __, name) => [
    role(null, name, undefined, { aggregationRule: { clusterRoleSelectors: [{ matchLabels: { into: name } }] } }),
  ],
  policyAndBinding,
];

const CRD = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", `widgets.${GROUP}`, undefined, {
  spec: {
    group: GROUP,
    scope: "Namespaced",
    names: { plural: "widgets", kind: "Widget" },
    versions: [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } }],
  },
});

const withMetadata = (each, metadata) => ({ ...each, metadata: { ...each.metadata, ...metadata } });

/** The objects of a part share their phases but not their weights, so a binding may come before its role. */
function asHooks({ maybe, one, some }, objects) {
  const phases = [...some(PHASES, 3), ...(maybe(0.05, ["crd-install"]) ?? [])].join();
  return objects.map((each) => {
    const annotations = {
      "helm.sh/hook": phases,
      "helm.sh/hook-weight": maybe(0.7, one(["-5", "0", "2", "10"])),
      "helm.sh/hook-delete-policy": maybe(0.6, some(DELETE_POLICIES, 2).join()),
      "helm.sh/hook-output-log-policy": maybe(0.2, "hook-succeeded"),
    };
    return withMetadata(each, { annotations });
  });
}

function makePart(random, method, index) {
  const { maybe, one } = random;
  const objects = one(PARTS)(random, maybe(0.2, OTHER) ?? HOME, `${TAG}-${index}`);
  if (method !== "helm") return maybe(0.3, objects.toReversed()) ?? objects;
  if (maybe(0.45, true)) return asHooks(random, objects);
  const annotations = maybe(0.15, { "helm.sh/resource-policy": one(["keep", "keep", "Keep"]) });
  return objects.map((each) => withMetadata(each, { annotations }));
}

/** The object as an earlier version had it. Nobody can change a roleRef. */
function earlier({ maybe, some }, each) {
  if (each.rules) return { ...each, rules: some(RULES, 2) };
  const roleRef = each.roleRef && maybe(0.15, { apiGroup: RBAC, kind: "ClusterRole", name: "system:basic-user" });
  return roleRef ? { ...each, roleRef } : each;
}

/** The label makes every object differ from its earlier version. */
export const atVersion = (objects, version) =>
  objects.map((each) => withMetadata(each, { labels: { trial: TAG, ...each.metadata.labels, version } }));

/**
 * `existing` is in the cluster beforehand, and so is the release `from`, if there is one. `crds` is a chart's folder of
 * that name. `flags` are preflight's.
 */
export function generateInstall(seed) {
  // Neighbouring seeds would begin alike.
  const random = dice(createHash("sha256").update(String(seed)).digest().readUInt32BE());
  const { maybe, one } = random;
  const method = one(["helm", "helm", "helm", "helm", "apply", "server-side"]);
  const parts = Array.from({ length: one([2, 3, 4]) }, (_, index) => makePart(random, method, index));
  const history = one(["once", "repeat", "upgrade"]);
  const isHelm = method === "helm";
  const createNamespace = isHelm && history !== "upgrade" && maybe(0.35, "--create-namespace");
  const wait = isHelm && maybe(0.4, "--wait");
  const flags = [
    history === "once" && "--once",
    createNamespace,
    wait,
    wait && maybe(0.5, "--wait-for-jobs"),
    method === "apply" && maybe(0.5, "--prune"),
    maybe(0.5, "--uninstall"),
  ].filter(Boolean);
  const definitions = maybe(0.15, [CRD]) ?? [];
  const crds = isHelm ? definitions : [];
  const custom = isHelm ? crds.map(() => object(`${GROUP}/v1`, "Widget", "widget", HOME)) : definitions;
  const own = maybe(0.2, [namespace(OTHER)]) ?? [];
  const objects = [...own, ...parts.flat(), ...custom];
  const from =
    history === "upgrade"
      ? [...own, ...parts.slice(1).flat(), ...makePart(random, method, "old")].map((each) => earlier(random, each))
      : undefined;
  const labels = maybe(0.4, { "pod-security.kubernetes.io/enforce": "baseline" });
  const existing = [
    ...(createNamespace ? [] : [withMetadata(namespace(HOME), { labels })]),
    ...(own.length > 0 ? [] : [namespace(OTHER)]),
  ];
  return { method, flags, existing, crds, objects: atVersion(objects, "2"), from: from && atVersion(from, "1") };
}
