// The indexed RBAC authorizer against a model that reads every object for every question.
import fc from "fast-check";
import { expect, it } from "vitest";
import { RbacAuthorizer } from "../../src/authz/rbac/rbac-authorizer.ts";
import { RbacIndex } from "../../src/authz/rbac/rbac-index.ts";
import { matchesLabels, requirementsOf } from "../../src/model/selectors.ts";
import { CLUSTER_ROLE_BINDINGS, CLUSTER_ROLES, ROLE_BINDINGS, ROLES } from "../../src/model/types/rbac.ts";
import { MemoryCluster } from "../../src/store/memory-cluster.ts";
import { actionOf, applyWrite, few, maybe, oneOf, userOf, writeOf } from "./support.ts";

/** Pairs of a rule and the name of the role in which it is written. */
function modelRules(cluster, { kind, name }, namespace) {
  const root = kind === "Role" ? cluster.get(ROLES, namespace, name) : cluster.get(CLUSTER_ROLES, "", name);
  const reached = new Map(root ? [[name, root]] : []);
  for (const role of reached.values()) {
    for (const selector of role.aggregationRule?.clusterRoleSelectors ?? []) {
      const selected = cluster
        .list(CLUSTER_ROLES)
        .filter((r) => matchesLabels(requirementsOf(selector), r.metadata.labels));
      for (const other of selected) reached.set(other.metadata.name, other);
    }
  }
  return [...reached].flatMap(([from, role]) => (role.aggregationRule ? [] : role.rules.map((rule) => [rule, from])));
}

function isSubject(user, { kind, name, namespace }, bindingNamespace) {
  if (kind === "Group") return user.groups.includes(name);
  return user.username === (kind === "User" ? name : `system:serviceaccount:${namespace ?? bindingNamespace}:${name}`);
}

function modelMatches({ verbs, resources = [], resourceNames = [], nonResourceURLs = [] }, action) {
  if (!verbs.includes("*") && !verbs.includes(action.verb)) return false;
  if (action.path) return nonResourceURLs.includes(action.path);
  const { resource, subresource: sub, name } = action;
  const spellings = sub ? ["*", `${resource}/${sub}`, `*/${sub}`] : ["*", resource];
  return resources.some((r) => spellings.includes(r)) && (resourceNames.length === 0 || resourceNames.includes(name));
}

/** Every true piece of evidence for the user in a namespace. */
function modelGrants(cluster, user, scope) {
  const bindings = [...cluster.list(CLUSTER_ROLE_BINDINGS), ...cluster.list(ROLE_BINDINGS, scope)];
  return bindings.flatMap(({ metadata: { namespace = "", name }, subjects, roleRef }) =>
    subjects
      .filter((subject) => isSubject(user, subject, namespace))
      .flatMap((subject) =>
        modelRules(cluster, roleRef, namespace).map(([rule, from]) => ({
          by: "rbac",
          binding: { kind: namespace ? "RoleBinding" : "ClusterRoleBinding", namespace, name },
          subject: subject.kind === "ServiceAccount" ? { namespace, ...subject } : subject,
          role: { ...roleRef, namespace: roleRef.kind === "Role" ? namespace : "" },
          rule,
          aggregatedFrom: from === roleRef.name ? undefined : from,
        })),
      ),
  );
}

const rules = few(
  oneOf(
    { verbs: ["get"], apiGroups: [""], resources: ["pods"] },
    { verbs: ["*"], apiGroups: [""], resources: ["*/log", "secrets"] },
    { verbs: ["list"], apiGroups: [""], resources: ["*"] },
    { verbs: ["get"], apiGroups: [""], resources: ["secrets"], resourceNames: ["a"] },
    { verbs: ["get"], nonResourceURLs: ["/metrics"] },
  ),
);
const selector = oneOf(
  {},
  { matchLabels: { to: "x" } },
  { matchLabels: { to: "y" } },
  { matchExpressions: [{ key: "to", operator: "In", values: ["y", "x", "y"] }] },
  { matchExpressions: [{ key: "to", operator: "NotIn", values: ["x"] }] },
);
const clusterRole = fc.record({
  metadata: fc.record({ labels: maybe(oneOf({ to: "x" }, { to: "y" })) }),
  aggregationRule: fc.oneof(fc.constant(undefined), fc.record({ clusterRoleSelectors: few(selector) })),
  rules,
});
const subject = oneOf(
  { kind: "User", name: "a" },
  { kind: "Group", name: "a" },
  { kind: "User", name: "system:serviceaccount:n:a" },
  { kind: "ServiceAccount", name: "a" },
  { kind: "ServiceAccount", name: "a", namespace: "n" },
);
const roleRef = fc.record({ kind: oneOf("ClusterRole", "ClusterRole", "Role"), name: oneOf("a", "b") });
const binding = fc.record({ subjects: few(subject, 3), roleRef });
const write = fc.oneof(
  { arbitrary: writeOf(CLUSTER_ROLES, ["a", "b", "c", "d"], clusterRole), weight: 3 },
  writeOf(ROLES, ["n/a", "n/b", "m/a"], fc.record({ rules })),
  writeOf(ROLE_BINDINGS, ["n/a", "n/b", "m/a"], binding),
  writeOf(CLUSTER_ROLE_BINDINGS, ["a", "b"], binding),
);

const USERS = [
  userOf("a"),
  userOf("b", "a"),
  userOf("system:serviceaccount:n:a"),
  userOf("system:serviceaccount:m:a", "a"),
];
const ACTIONS = ["get pods n/a", "get pods/log m/a", "list pods", "get secrets n/a", "get secrets n/b", "get /metrics"];
const distinct = (list) => [...new Set(list.map((rule) => JSON.stringify(rule)))].sort();

function compare(cluster, index, user, action) {
  const grants = modelGrants(cluster, user, action.namespace ?? "");
  const proofs = grants.filter(({ rule }) => modelMatches(rule, action));
  const verdict = new RbacAuthorizer(index).authorize({ user, action });
  expect(verdict.decision).toBe(proofs.length > 0 ? "allow" : "no-opinion");
  if (proofs.length > 0) expect(proofs).toContainEqual(verdict.because);
  expect(distinct(index.rulesFor(user, action.namespace ?? "").rules)).toEqual(
    distinct(grants.map(({ rule }) => rule)),
  );
  return verdict;
}

it("agrees with the model after every write, with true evidence, and keeps nothing at the end", () => {
  let aggregatedAllows = 0;
  const property = fc.property(fc.array(write, { minLength: 20, maxLength: 40 }), (writes) => {
    const cluster = new MemoryCluster();
    const index = new RbacIndex(cluster);
    for (const one of writes) {
      applyWrite(cluster, one);
      const verdicts = USERS.flatMap((user) => ACTIONS.map((asked) => compare(cluster, index, user, actionOf(asked))));
      aggregatedAllows += verdicts.filter(({ because }) => because?.aggregatedFrom).length;
    }
    for (const one of writes) applyWrite(cluster, { ...one, body: null });
    expect(index.size).toBe(0);
  });
  fc.assert(property, { seed: 4, numRuns: 60 });
  expect(aggregatedAllows).toBeGreaterThan(100);
});
