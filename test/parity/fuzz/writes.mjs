// Dry-run writes that meet the escalation check or NodeRestriction.
import { binding, node, object, pod, role, tokenRequest } from "../lib/objects.mjs";
import { collectionOf, pathOf } from "./cluster.mjs";
import { aimAtGrant, randomBinding, randomRole, randomRule } from "./rbac.mjs";
import { claim, MIRROR, randomPodVolume, slice } from "./ties.mjs";
import { ACCOUNTS, AUDIENCES, NAMES, NODES, nodeUser, SPACES } from "./words.mjs";

/** Its members may write roles and bindings, so that their writes get as far as the escalation check. */
export const AUTHORS = "authors";
const LABELS = [
  "team",
  "kubernetes.io/hostname",
  "kubernetes.io/role",
  "node-role.kubernetes.io/a",
  "node.kubernetes.io/a",
  "a.kubelet.kubernetes.io/a",
  "node-restriction.kubernetes.io/a",
  "k8s.io/a",
  "notk8s.io/a",
  "kubernetes.io",
  "topology.kubernetes.io/zone",
  "topology.kubernetes.io/rack",
  "beta.kubernetes.io/os",
];

const post = (body) => ({ method: "POST", path: collectionOf(body), body });
const patch = (target, subresource, body) => ({ method: "PATCH", path: pathOf(target) + subresource, body });
/** Uids differ between the servers, so each puts in its own. */
const uidOf = (target) => `uid:${pathOf(target)}`;

export function escalationWrite(dice, objects) {
  const { one, some, maybe } = dice;
  const { who, rule, namespace = maybe(0.5, one(SPACES)) } = aimAtGrant(dice, objects);
  const ns = maybe(0.1, one(SPACES)) ?? namespace;
  const field = one(Object.keys(rule).filter((key) => rule[key]));
  const bent = { ...rule, [field]: randomRule(dice, false)[field] ?? (field === "resourceNames" ? undefined : ["*"]) };
  const rules = [one([rule, { ...rule, verbs: some(rule.verbs, 1) }, bent])];
  const stored = one(objects.filter(({ roleRef }) => roleRef)) ?? randomBinding(dice, ns, "a");
  const subjects = [{ kind: "User", name: "new" }];
  const write = one([
    post(role(ns, "new", rules)),
    post(role(ns, "new", rules)),
    patch(role(ns, one(NAMES)), "", { rules }),
    post(randomRole(dice, null, one(["new", "sum1"]))),
    post(randomBinding(dice, ns, "new")),
    post(binding(ns, "new", { kind: stored.roleRef.kind, metadata: { name: stored.roleRef.name } }, subjects)),
    patch(stored, "", one([{ subjects }, { metadata: { finalizers: ["a.test/b"] } }])),
  ]);
  return { as: { ...who, groups: [...who.groups, AUTHORS] }, ...write };
}

export function nodeWrite(dice, objects) {
  const { one, maybe } = dice;
  const target = one(objects.filter(({ kind }) => kind === "Pod")) ?? pod("red", "a");
  const self = maybe(0.8, target.spec.nodeName) ?? one(NODES);
  const named = maybe(0.8, self) ?? one(NODES);
  const make = one([ownObjectWrite, nodeObjectWrite, podWrite, mirrorPodWrite, tokenWrite]);
  return { as: nodeUser(self), ...make(dice, named, target) };
}

function ownObjectWrite({ one, maybe }, name) {
  const status = one([{ capacity: { storage: "2Gi" } }, { phase: "Lost" }]);
  return one([
    post(object("coordination.k8s.io/v1", "Lease", name, maybe(0.2, "red") ?? "kube-node-lease")),
    post(object("storage.k8s.io/v1", "CSINode", name, undefined, { spec: { drivers: [] } })),
    post(slice("new", maybe(0.8, name))),
    { method: "DELETE", path: pathOf(slice(one(NAMES))) },
    patch(claim(one(SPACES), one(NAMES)), maybe(0.8, "/status") ?? "", { status }),
  ]);
}

function nodeObjectWrite({ one, some, maybe }, name) {
  const labels = Object.fromEntries(some(LABELS, 2).map((key) => [key, "x"]));
  const ownerReferences = maybe(0.1, [{ apiVersion: "v1", kind: "Node", name: "other", uid: "u" }]);
  const body = {
    metadata: { labels, ownerReferences },
    spec: { taints: maybe(0.15, [{ key: "a", effect: "NoSchedule" }]) },
  };
  const removal = { method: "DELETE", path: pathOf(node(name)) };
  return maybe(0.3, one([post(node(name, body)), removal])) ?? patch(node(name), one(["", "/status"]), body);
}

function podWrite({ one, maybe }, _name, target) {
  const { name, namespace } = target.metadata;
  const change = one([
    { status: { message: "m" } },
    { metadata: { [one(["labels", "annotations"])]: { a: "b" } } },
    { status: { resourceClaimStatuses: [{ name: "gpu", resourceClaimName: one(NAMES) }] } },
  ]);
  return one([
    { method: "DELETE", path: pathOf(target) },
    { method: "POST", path: `${pathOf(target)}/eviction`, body: object("policy/v1", "Eviction", name, namespace) },
    patch(target, maybe(0.85, "/status") ?? "", change),
  ]);
}

function mirrorPodWrite(dice, nodeName) {
  const { one, maybe } = dice;
  const flaw = one([{ uid: "other" }, { controller: false }, { blockOwnerDeletion: true }, { name: one(NODES) }]);
  const owner = { apiVersion: "v1", kind: "Node", name: nodeName, uid: uidOf(node(nodeName)), controller: true };
  const metadata = {
    annotations: maybe(0.9, MIRROR),
    ownerReferences: maybe(0.9, [{ ...owner, ...maybe(0.2, flaw) }]),
  };
  const volumes = maybe(0.4, [{ name: "v", ...randomPodVolume(dice) }]);
  return post(pod(one(SPACES), "new", { nodeName, volumes, serviceAccountName: maybe(0.1, "a") }, metadata));
}

function tokenWrite({ one, some, maybe }, _name, target) {
  const { name, namespace } = target.metadata;
  const account = maybe(0.9, target.spec.serviceAccountName) ?? one(ACCOUNTS);
  const flaw = one([{ uid: "other" }, { uid: "" }, { kind: "Secret" }, { name: "absent" }]);
  const boundObjectRef = { apiVersion: "v1", kind: "Pod", name, uid: uidOf(target), ...maybe(0.2, flaw) };
  const body = tokenRequest({ boundObjectRef, audiences: maybe(0.6, some(AUDIENCES, one([1, 1, 2]))) });
  return { method: "POST", path: `/api/v1/namespaces/${namespace}/serviceaccounts/${account}/token`, body };
}
