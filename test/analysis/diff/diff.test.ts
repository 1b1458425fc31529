import { expect, test } from "vitest";
import { diffAccess } from "../../../src/analysis/diff/diff.ts";
import { AccessModel } from "../../../src/analysis/shared/access-model.ts";
import { ruleText } from "../../../src/analysis/shared/rule-text.ts";
import { subjectText } from "../../../src/analysis/shared/subjects.ts";
import { modelOf } from "../../support/access-model.ts";
import { account, binding, group, pod, role, rule, user, volume } from "../policy-objects.ts";

function changes(before, after) {
  const { gained, lost } = diffAccess(modelOf(before), modelOf(after));
  const scoped = ({ namespace, rule }) => `[${namespace}] ${ruleText(rule)}`;
  const text = (sign) => (change) =>
    [`${sign} ${subjectText(change.subject)} ${scoped(change)}`, ...change.except.map(scoped)].join(" except ");
  return [...gained.map(text("+")), ...lost.map(text("-"))];
}

const web = account("a/web");
const grant = (path, rules, subject = web) => [role(path, rules), binding(path, path, subject)];
const reader = grant("a/r", [rule("get list", "pods secrets")]);

test.each([
  ["renaming", grant("a/other", [rule("list get", "secrets pods")])],
  ["splitting", [...grant("a/x", [rule("get", "pods secrets")]), ...grant("a/y", [rule("list", "pods secrets")])]],
  ["a ClusterRole for a Role", [role("c", [rule("get list", "pods secrets")]), binding("a/b", "c", web)]],
  ["the account as a User", grant("a/r", [rule("get list", "pods secrets")], user("system:serviceaccount:a:web"))],
])("%s changes nothing", (_, after) => {
  expect(changes(reader, after)).toEqual([]);
  expect(changes(after, reader)).toEqual([]);
});

test.each([
  ["a wildcard", grant("a/w", [rule("*", "*")])],
  ["a cluster-wide binding", grant("w", [rule("get list", "pods secrets")])],
  ["an implied group", grant("a/w", [rule("get list", "pods secrets")], group("system:serviceaccounts:a"))],
])("a grant under %s changes nothing", (_, wider) => {
  expect(changes(wider, [...wider, ...reader])).toEqual([]);
  expect(changes([...wider, ...reader], wider)).toEqual([]);
});

test("gives only the new part of a rule, merged", () => {
  expect(changes(reader, grant("a/r", [rule("get list watch delete", "pods secrets")]))).toEqual([
    "+ ServiceAccount a/web [a] watch, delete on pods, secrets",
  ]);
});

test("tells a group's gain once", () => {
  const after = [...reader, binding("a/all", "a/r", group("system:authenticated"), group("dev"), user("jane"))];
  expect(changes([], after)).toEqual(["+ Group system:authenticated [a] get, list on pods, secrets"]);
});

test("narrowing a star is a loss with exceptions", () => {
  expect(changes(grant("a/r", [rule("get", "*")]), grant("a/r", [rule("get", "pods")]))).toEqual([
    "- ServiceAccount a/web [a] get on * except [a] get on pods",
  ]);
});

test("going cluster-wide is a gain, except where it was held", () => {
  expect(changes(grant("a/r", [rule("get", "pods")]), grant("r", [rule("get", "pods")]))).toEqual([
    "+ ServiceAccount a/web [] get on pods except [a] get on pods",
  ]);
});

test("URLs count only through a ClusterRoleBinding", () => {
  const urls = role("u", [{ verbs: ["get"], nonResourceURLs: ["/metrics"] }]);
  expect(changes([], [urls, binding("a/b", "u", web)])).toEqual([]);
  expect(changes([], [urls, binding("b", "u", web)])).toEqual(["+ ServiceAccount a/web [] get on /metrics"]);
});

test("system:masters has nothing to gain", () => {
  expect(changes([], grant("r", [rule("get", "pods")], group("system:masters")))).toEqual([]);
});

test("an aggregated gain names its binding, its roles and their lines", () => {
  const bound = binding("a/b", "view", web);
  const labels = { "rbac.authorization.k8s.io/aggregate-to-view": "true" };
  const part = role("part", [rule("get", "secrets")], { metadata: { name: "part", labels } });
  const { gained } = diffAccess(modelOf([bound]), modelOf([bound, part]));
  expect(gained.map(({ because }) => because)).toMatchObject([
    {
      binding: { name: "b" },
      bindingOrigin: { line: 1 },
      role: { name: "view" },
      aggregatedFrom: "part",
      ruleOrigin: { line: 2 },
    },
  ]);
});

test("a node gains the Secret of a volume that is bound to its pod's claim", () => {
  const running = pod("a/p", "n1", { persistentVolumeClaim: { claimName: "data" } });
  expect(changes([running], [running, volume("pv", "a/data", "b/key")])).toEqual([
    '+ Node n1 [] get on persistentvolumes named "pv"',
    '+ Node n1 [b] get, list, watch on secrets named "key"',
  ]);
});

test("a node gains the claim for its pod's extended resources, from the version that ties it", () => {
  const running = pod("a/p", "n1", { emptyDir: {} });
  const status = { extendedResourceClaimStatus: { resourceClaimName: "gpu" } };
  const gainsOn = (version) => {
    const before = modelOf([running], version);
    const items = before.inventory.items.map((item) =>
      item.object.kind === "Pod" ? { ...item, object: { ...item.object, status } } : item,
    );
    return diffAccess(before, new AccessModel({ ...before.inventory, items })).gained.map(({ rule }) => ruleText(rule));
  };
  expect(gainsOn("1.37")).toEqual(['get on resourceclaims in resource.k8s.io named "gpu"']);
  expect(gainsOn("1.34")).toEqual([]);
});

test("a rule too large to take apart is still told, with its exception", () => {
  const words = (prefix) => Array.from({ length: 2000 }, (_, i) => `${prefix}${i}`).join(" ");
  const { gained } = diffAccess(
    modelOf(grant("r", [rule("v0", "r0")])),
    modelOf(grant("r", [rule(words("v"), words("r"))])),
  );
  expect(gained.map(({ except }) => except)).toEqual([[{ namespace: "", rule: rule("v0", "r0") }]]);
});
