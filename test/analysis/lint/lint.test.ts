import { expect, test } from "vitest";
import { lint } from "../../../src/analysis/lint/lint.ts";
import { cloneDefaultPolicy } from "../../../src/model/default-policy.ts";
import { modelOf } from "../../support/access-model.ts";
import { account, binding, declaredAccount, group, role, rule, user } from "../policy-objects.ts";

const found = (...objects) => lint(modelOf(objects)).map(({ id, message, fix }) => `${id}: ${message}; ${fix}`);
const inGroups = (...apiGroups) => ({ apiGroups });
const named = (...resourceNames) => ({ resourceNames });
const urls = (verbs, ...nonResourceURLs) => ({ verbs: verbs.split(" "), nonResourceURLs });
const one = (pattern) => [expect.stringMatching(pattern)];

test.each([
  [rule("get", "pods/*"), /^subresource-wildcard.*"pods\/log"/],
  [rule("get", "*/*"), /^subresource-wildcard.*write "\*"/],
  [rule("get", "pod*"), /^pattern/],
  [rule("delete*", "pods"), /^pattern/],
  [rule("get", "widgets", inGroups("*.example.com")), /^pattern/],
  [rule("get", "secrets", named("db-*")), /^pattern/],
  [rule("get", "secrets", named("*")), /^pattern.*leave resourceNames out/],
  [urls("get", "/a/*/b"), /^pattern/],
  [rule("get", "secrets", { resourceName: ["db"] }), /^dropped-field.*not limited.*write resourceNames/],
  [rule("get", "secrets", { namespaces: ["a"] }), /^dropped-field.*RoleBinding/],
  [rule("create get", "secrets", named("db")), /^nameless-verb/],
  [rule("deletecollection patch", "secrets", named("db")), /^nameless-verb/],
  [rule("get", "deployments"), /^wrong-api-group.*\["apps"\]/],
  [rule("get", "ingresses", inGroups("extensions")), /^wrong-api-group.*networking/],
  [rule("get", "pods", inGroups("core")), /^wrong-api-group.*\[""\]/],
  [rule("get", "deployments", inGroups("apps/v1")), /^wrong-api-group.*write "apps"/],
  [rule("get", "pods", inGroups("v1")), /^wrong-api-group.*write ""/],
  [rule("get", "pod"), /^unknown-resource.*write "pods"/],
  [rule("get", "ConfigMaps"), /^unknown-resource.*write "configmaps"/],
  [rule("get", "secrtes"), /^unknown-resource.*write "secrets"/],
  [rule("get", "pods/logs"), /^unknown-resource.*write "pods\/log"/],
  [rule("get", "deployments.apps"), /^unknown-resource.*"apps" in apiGroups/],
  [rule("get", "Widgets", inGroups("example.com")), /^unknown-resource.*lower case/],
  [rule("GET", "pods"), /^unknown-verb.*write "get"/],
  [rule("get,list", "pods"), /^unknown-verb.*write "get", "list"/],
  [rule("wacth", "pods"), /^unknown-verb.*write "watch"/],
  [urls("create", "/x"), /^unknown-verb.*post/],
  [{ verbs: ["get"], resources: ["pods"] }, /^refused-object.*apiGroups/],
])("finds %j", (written, pattern) => {
  expect(found(role("r", [written]))).toEqual(one(pattern));
});

test.each([
  [[rule("*", "* */scale", inGroups("*")), urls("get", "/a/*", "*")]],
  [[rule("approve sign attest", "signers", { ...inGroups("certificates.k8s.io"), ...named("example.com/*") })]],
  [[rule("impersonate", "users groups serviceaccounts"), rule("use", "podsecuritypolicies", inGroups("policy"))]],
  [[rule("create", "serviceaccounts/token pods/exec", named("web"))]],
  [[rule("create patch", "configmaps", named("applied"))]],
  [[rule("sync get", "widget deployments pods", inGroups("example.com"))]],
  [[rule("get", "pods deployments", inGroups("", "apps", "extensions"))]],
  [[rule("get", "ingresses", inGroups("extensions")), rule("get", "ingresses", inGroups("networking.k8s.io"))]],
  [[rule("get", "nodes/metrics nodes/stats nodes/log pods/finalizers")]],
  [[rule("request-serviceaccounts-token-audience", "Vault")]],
])("passes %j", (rules) => {
  expect(found(role("r", rules))).toEqual([]);
});

test.each([
  [user("system:serviceaccounts:a:web"), /kind: ServiceAccount, namespace: a, name: "web"/],
  [group("system:serviceaccounts:a:web"), /kind: ServiceAccount/],
  [group("system:serviceaccount:a:web"), /kind: ServiceAccount/],
  [group("system:serviceaccount:a"), /kind: Group, name: "system:serviceaccounts:a"/],
  [user("system:authenticated"), /kind: Group/],
  [group("system:master"), /"system:masters"/],
  [group("system:anonymous"), /kind: User/],
  [{ ...user("web"), namespace: "a" }, /^subject-name.*kind: ServiceAccount/],
  [user("system:serviceaccount:a:*"), /^pattern/],
  [account("b/web"), /^account-namespace.*write namespace: a/],
])("finds the subject %j", (subject, pattern) => {
  expect(found(declaredAccount("a/web"), binding("b", "view", subject))).toEqual(one(pattern));
});

test("passes subjects that the sources cannot know", () => {
  const groups = ["dev", "system:serviceaccounts:b", "system:bootstrappers:kubeadm:x", "system:monitoring"].map(group);
  const others = [user("web"), user("system:node:n1"), account("b/default"), account("b/other")];
  expect(
    found(declaredAccount("a/web"), declaredAccount("a/default"), binding("b", "view", ...groups, ...others)),
  ).toEqual([]);
});

test("says where a missing role's namesake is", () => {
  expect(found(binding("a/b", "a/view", user("jane")))).toEqual(one(/^missing-role.*write kind: ClusterRole/));
  expect(found(role("b/r", []), binding("a/b", "a/r", user("jane")))).toEqual(one(/there is a Role b\/r/));
  expect(found(binding("b", "gone", user("jane")))).toEqual(one(/is not in these files/));
});

test("finds what is cluster-scoped and granted only in a namespace", () => {
  const [jane, nodes] = [user("jane"), [rule("list", "nodes pods")]];
  const local = [role("a/r", nodes), binding("a/b", "a/r", jane)];
  expect(found(...local)).toEqual(one(/^cluster-scope.*: nodes;/));
  expect(found(...local, role("c", nodes), binding("c", "c", jane))).toEqual([]);
  expect(found(role("c", [urls("get", "/metrics")]), binding("a/b", "c", jane))).toEqual(
    one(/^cluster-scope.*metrics/),
  );
  expect(found(binding("a/b", "cluster-admin", jane), binding("a/c", "view", jane))).toEqual([]);
  const bind = rule("bind", "clusterroles", inGroups("rbac.authorization.k8s.io"));
  expect(found(role("a/r", [rule("get", "namespaces"), bind]))).toEqual([]);
});

test("finds rules in an aggregating role, unless they are its result", () => {
  const rules = [rule("get", "pods")];
  const sum = role("sum", rules, { aggregationRule: { clusterRoleSelectors: [{ matchLabels: { part: "yes" } }] } });
  expect(found(sum)).toEqual(one(/^aggregated-rules/));
  expect(found(sum, role("p", rules, { metadata: { name: "p", labels: { part: "yes" } } }))).toEqual([]);
});

test("finds a misspelt selector, which selects every role", () => {
  const aggregationRule = { clusterRoleSelectors: [{ matchLabel: { part: "yes" } }] };
  expect(found(role("sum", [], { aggregationRule }))).toEqual(one(/^dropped-field.*write matchLabels/));
});

test("places a duplicate at the later object", () => {
  expect(lint(modelOf([role("r", []), role("r", [])]))).toMatchObject([
    { id: "duplicate", file: "test.yaml", line: 2 },
  ]);
});

test("finds nothing in the default roles, even when they are read from a file", () => {
  expect(found(...cloneDefaultPolicy().map(({ object }) => object))).toEqual([]);
});
