import { expect, test } from "vitest";
import { reach } from "../../../../src/analysis/reach/reach.ts";
import { splitResource } from "../../../../src/analysis/reach/rights/granted.ts";
import { CLASSIFIED_RIGHTS } from "../../../../src/analysis/reach/rights/table.ts";
import { parseSubject } from "../../../../src/analysis/shared/subjects.ts";
import { binding, node, object, pod, role, serviceAccount } from "../../../parity/lib/objects.mjs";
import { modelOf } from "../../../support/access-model.ts";
import { ALICE, grant, KEEPER, RBAC, rule } from "../../../support/reach.ts";

const SHOP = object("v1", "Namespace", "shop", undefined, {
  metadata: { labels: { "pod-security.kubernetes.io/enforce": "restricted" } },
});
const STRONG_KEEPER = [serviceAccount("shop", "keeper"), grant(KEEPER, "vault", rule("list", "secrets"))];
const IN_THE_CLOUD = serviceAccount("shop", "keeper", {
  metadata: { annotations: { "eks.amazonaws.com/role-arn": "arn:aws:iam::1:role/r" } },
});

function answerOf(objects, subject = "alice", version = undefined) {
  const model = modelOf([SHOP, ...objects].flat(2), version);
  expect(model.inventory.problems).toEqual([]);
  return reach(model, { subject: parseSubject(subject) });
}

const kindsOf = (...question) => answerOf(...question).notFollowed.map(({ kind }) => kind);
const riskOf = (kind, ...question) => answerOf(...question).notFollowed.find((each) => each.kind === kind);

function mounting(name, serviceAccountName = "keeper") {
  const containers = [{ name: "app", image: "app", volumeMounts: [{ name: "v", mountPath: "/v" }] }];
  return pod("shop", "web", { serviceAccountName, containers, volumes: [{ name: "v", configMap: { name } }] });
}

test.each([
  ["patch", "pods/status", "shop", ["traffic"]],
  ["get", "pods/status", "shop", []],
  ["create", "pods/portforward", "shop", ["connect"]],
  ["create", "pods/exec", "shop", ["run-code"]],
  ["create", "pods/binding", "shop", ["scheduling"]],
  ["create", "pods/eviction", "shop", ["disruption"]],
  ["get", "pods/log", "shop", ["logs"]],
  ["get list watch", "pods", "shop", []],
  ["update", "leases.coordination.k8s.io", "shop", ["leases"]],
  ["patch", "serviceaccounts", "shop", ["account-settings"]],
  ["create", "secrets", "shop", ["replace-secrets"]],
  ["list", "secrets", "shop", []],
  ["list", "secrets", "kube-system", ["system-secrets"]],
  ["get", "secrets", null, ["system-secrets"]],
  ["create", "persistentvolumes", null, ["storage"]],
  ["create", "persistentvolumes", "shop", []],
  ["patch", "nodes/status", null, ["node-objects"]],
  ["create", "nodes/checkpoint", null, ["kubelet"]],
  ["get", "nodes/metrics", null, []],
  ["patch", "namespaces", "shop", ["namespaces"]],
  ["create", "namespaces", "shop", []],
  ["sign", "signers.certificates.k8s.io", null, ["certificates"]],
  ["create", "apiservices.apiregistration.k8s.io", null, ["api-services"]],
  ["delete", "validatingwebhookconfigurations.admissionregistration.k8s.io", null, ["admission"]],
  ["impersonate", "userextras.authentication.k8s.io/scopes.example.com", null, ["impersonation"]],
  ["impersonate", "groups", null, ["half-a-way"]],
  ["bind", `clusterroles.${RBAC}`, "shop", ["half-a-way"]],
  ["escalate patch", `clusterroles.${RBAC}`, "shop", []],
  ["create", "prometheuses.monitoring.coreos.com", "shop", ["custom-resources"]],
  ["get list", "prometheuses.monitoring.coreos.com", "shop", []],
  ["create", "widgets.*", "shop", ["custom-resources"]],
  ["create", "events.*", "shop", []],
  ["use", "podsecuritypolicies.policy", null, []],
  ["patch", "configmaps", "kube-system", ["system-config"]],
  ["patch", "configmaps", "shop", []],
])("%s on %s in %s is listed as %j", (verbs, target, namespace, kinds) => {
  expect(kindsOf([grant(ALICE, namespace, rule(verbs, target))])).toEqual(kinds);
});

test("whoever holds just one dangerous right of the table is told of it, or becomes cluster-admin", () => {
  const always = CLASSIFIED_RIGHTS.filter(
    (each) => !/^(followed|harmless|shared-host|mounted-config|watched-config)$/.test(each.class),
  );
  const rights = always.flatMap((each) => each.verbs.map((verb) => ({ ...each, verb })));
  const objects = rights.flatMap(({ verb, resource }, i) => {
    const { plural, group, subresource } = splitResource(resource);
    const resources = [plural + (subresource && `/${subresource}`)];
    return grant({ kind: "User", name: `u${i}` }, null, { verbs: [verb], apiGroups: [group], resources });
  });
  const [older, newer] = [modelOf(objects, "1.34"), modelOf(objects, "1.37")];
  const unnamed = rights.filter(({ verb, class: risk }, i) => {
    const answer = reach(verb.includes(":") ? newer : older, { subject: { kind: "User", name: `u${i}` } });
    return !answer.clusterAdmin && !answer.notFollowed.some(({ kind }) => kind === risk);
  });
  expect(unnamed).toEqual([]);
});

test("what every user and node has by default is not listed, and what somebody gave them is", () => {
  const objects = [node("n1"), pod("shop", "web", { nodeName: "n1" })];
  for (const subject of ["alice", "system:anonymous", "sa/shop/default", "node/n1"])
    expect(kindsOf(objects, subject)).toEqual([]);
  const everybody = grant({ kind: "Group", name: "system:authenticated" }, "shop", rule("create", "services"));
  expect(kindsOf([...objects, everybody], "node/n1")).toEqual(["traffic"]);
});

test("the rights of an identity that was gained are listed, with their evidence", () => {
  const objects = [
    grant(ALICE, "shop", rule("create", "serviceaccounts/token")),
    grant(KEEPER, "other", rule("patch get", "services", "web")),
  ];
  expect(riskOf("traffic", objects).rights).toMatchObject([
    {
      as: KEEPER,
      verbs: ["patch"],
      resource: "services",
      namespace: "other",
      names: ["web"],
      evidence: { binding: { name: "of-keeper" } },
    },
  ]);
});

test("so are those of a role that it binds, and bind is then no longer half a way", () => {
  const objects = [
    role("shop", "net", [rule("create", "services")]),
    grant(ALICE, "shop", rule("bind", `roles.${RBAC}`, "net"), rule("create", `rolebindings.${RBAC}`)),
  ];
  expect(kindsOf(objects)).toEqual(["share-rights", "traffic"]);
  expect(riskOf("traffic", objects).rights[0].evidence).toMatchObject({ by: "gain", gain: { role: { name: "net" } } });
});

test("a right that no request can use is not listed", () => {
  expect(kindsOf([grant(ALICE, "shop", rule("create deletecollection", "services", "web"))])).toEqual([]);
  const getsExec = [grant(ALICE, "shop", rule("get", "pods/exec"))];
  expect([kindsOf(getsExec, "alice", "1.34"), kindsOf(getsExec, "alice", "1.35")]).toEqual([["run-code"], []]);
});

test("a ConfigMap counts if a pod with more than the subject has mounts it or can read it", () => {
  const writes = grant(ALICE, "shop", rule("patch", "configmaps", "start"));
  expect(riskOf("mounted-config", [writes, STRONG_KEEPER, mounting("start")]).objects).toEqual([
    { kind: "Pod", namespace: "shop", name: "web" },
  ]);
  expect(kindsOf([writes, STRONG_KEEPER, mounting("other")])).toEqual([]);
  expect(kindsOf([writes, STRONG_KEEPER, mounting("start", "default")])).toEqual([]);
  const holdsKeeper = grant(ALICE, null, rule("create", "serviceaccounts/token", "keeper"));
  expect(kindsOf([writes, holdsKeeper, STRONG_KEEPER, mounting("start")])).toEqual([]);
  const reads = grant(KEEPER, "shop", rule("watch", "configmaps"));
  expect(kindsOf([writes, reads, mounting("other")])).toEqual(["watched-config"]);
});

test("of the named ConfigMaps in kube-system, only the cluster's own count", () => {
  const writing = (name) => kindsOf([grant(ALICE, "kube-system", rule("update", "configmaps", name))]);
  expect([writing("coredns"), writing("my-lock")]).toEqual([["system-config"], []]);
});

test("a cloud role counts for whoever gets a token of its account, which impersonating it does not give", () => {
  expect(riskOf("cloud-role", [IN_THE_CLOUD], "sa/shop/keeper").objects).toEqual([KEEPER]);
  expect(kindsOf([IN_THE_CLOUD, grant(ALICE, "shop", rule("create", "serviceaccounts/token"))])).toEqual([
    "cloud-role",
  ]);
  const noToken = pod("shop", "web", {
    nodeName: "n1",
    serviceAccountName: "keeper",
    automountServiceAccountToken: false,
  });
  expect(kindsOf([IN_THE_CLOUD, noToken], "node/n1")).toEqual(["cloud-role"]);
  expect(kindsOf([IN_THE_CLOUD, grant(ALICE, "shop", rule("impersonate", "serviceaccounts"))])).toEqual([]);
});

test("what a pod shares with its node counts for whoever is in the pod or can enter it", () => {
  const web = (spec) => pod("shop", "web", { nodeName: "n1", serviceAccountName: "keeper", ...spec });
  const enters = (name) => grant(ALICE, "shop", rule("create", "pods/exec", name));
  expect(kindsOf([web({ hostNetwork: true })], "sa/shop/keeper")).toEqual(["shared-host"]);
  expect(kindsOf([web({})], "sa/shop/keeper")).toEqual([]);
  expect(kindsOf([web({ hostIPC: true }), enters("web")])).toEqual(["shared-host", "run-code"]);
  expect(kindsOf([web({ hostIPC: true }), enters("other")])).toEqual(["run-code"]);
  const model = modelOf([IN_THE_CLOUD, web({ hostNetwork: true, automountServiceAccountToken: false })]);
  const { notFollowed } = reach(model, { pod: { namespace: "shop", name: "web" } });
  expect(notFollowed.map(({ kind }) => kind)).toEqual(["cloud-role", "shared-host"]);
});

test("of an administrator who is impersonated for some requests, just those are listed", () => {
  const objects = [
    binding(null, "boss", role(null, "cluster-admin"), [{ kind: "User", name: "boss" }]),
    grant(
      ALICE,
      null,
      rule("impersonate:user-info", "users.authentication.k8s.io", "boss"),
      rule("impersonate-on:user-info:patch", "services"),
    ),
  ];
  expect(kindsOf(objects, "alice", "1.36")).toEqual(["impersonation", "traffic"]);
  expect(kindsOf(objects, "alice", "1.35")).toEqual([]);
});

test("the API server's debug paths count, and its health checks do not", () => {
  const reading = (url) => kindsOf([grant(ALICE, null, { verbs: ["get"], nonResourceURLs: [url] })]);
  expect([reading("/logs/*"), reading("/metrics")]).toEqual([["server-debug"], []]);
});

test("edit is a few risks, and cluster-admin has none left", () => {
  const bound = (namespace, name) => [binding(namespace, "b", role(null, name), [ALICE])];
  expect(kindsOf(bound("shop", "edit")).length).toBeLessThanOrEqual(10);
  expect(kindsOf(bound("shop", "view"))).toEqual(["logs"]);
  expect(kindsOf(bound(null, "cluster-admin"))).toEqual([]);
});
