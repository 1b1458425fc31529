import fc from "fast-check";
import { expect, test } from "vitest";
import { diffAccess } from "../../../src/analysis/diff/diff.ts";
import { subjectText, userOf } from "../../../src/analysis/shared/subjects.ts";
import { ruleAllows } from "../../../src/authz/rbac/rule-matching.ts";
import { resourceAttributesFor } from "../../../src/model/attributes.ts";
import { modelOf } from "../../support/access-model.ts";
import { account, binding, group, pod, role, user, volume } from "../policy-objects.ts";

const some = (...words) => fc.subarray(words, { minLength: 1, maxLength: 2 });
const verbs = some("get", "list", "*");
const resourceRule = fc.record({
  verbs,
  apiGroups: some("", "apps", "*"),
  resources: some("pods", "secrets", "pods/log", "*/log", "pods/*", "*"),
  resourceNames: fc.constantFrom([], [], ["x"], ["x", "y"], [""]),
});
const urlRule = fc.record({ verbs, nonResourceURLs: some("/m", "/m*", "/m/x", "/m/*", "*") });
const GROUPS = ["dev", "system:authenticated", "system:serviceaccounts", "system:serviceaccounts:a", "system:nodes"];
const subjects = some(
  user("jane"),
  user("system:node:n1"),
  user("system:serviceaccount:a:web"),
  account("a/web"),
  account("b/web"),
  ...GROUPS.map(group),
);
const selecting = { aggregationRule: { clusterRoleSelectors: [{ matchLabels: { part: "yes" } }] } };

const clusterRole = (name) =>
  fc
    .tuple(fc.array(fc.oneof(resourceRule, resourceRule, urlRule), { maxLength: 3 }), fc.constantFrom("yes", "no"))
    .map(([rules, part]) => role(name, rules, { metadata: { name, labels: { part } } }));
const bound = (path, ...roles) =>
  fc.tuple(fc.constantFrom("c1", "c2", "sum", ...roles), subjects).map(([to, who]) => binding(path, to, ...who));
const mount = fc.constantFrom({ secret: { secretName: "x" } }, { persistentVolumeClaim: { claimName: "x" } });
const placed = (path) => fc.tuple(fc.constantFrom("n1", "n2"), mount).map(([node, what]) => pod(path, node, what));
const slots = [
  clusterRole("c1"),
  clusterRole("c2"),
  fc.constant(role("sum", [], selecting)),
  fc.array(resourceRule, { maxLength: 2 }).map((rules) => role("a/r", rules)),
  ...[bound("one"), bound("two"), bound("a/one", "a/r"), bound("a/two", "a/r"), bound("b/one")],
  ...[placed("a/x"), placed("a/y")],
  fc.constantFrom("a/y", "b/x").map((secret) => volume("x", "a/x", secret)),
].map((slot) => fc.option(slot, { freq: 6 }));
// Most objects stay, as in a real change.
const pair = fc.tuple(...slots.map((slot) => fc.tuple(slot, slot, fc.nat(2)))).map((all) => {
  return [all.map(([old]) => old), all.map(([old, fresh, dice]) => (dice === 0 ? fresh : old))];
});

const HOLDERS = [
  user("jane"),
  user("other"),
  user("system:node:n1"),
  account("a/web"),
  account("b/web"),
  ...GROUPS.map(group),
  { kind: "Node", name: "n1" },
  { kind: "Node", name: "n2" },
];
const TARGETS = ["pods", "secrets", "pods/log", "other", "other/log", "persistentvolumes", "persistentvolumeclaims"];
const ACTIONS = ["get", "list", "other"].flatMap((verb) => [
  ...["/m", "/mm", "/m/x", "/m/y", "/other"].map((path) => ({ verb, path })),
  ...TARGETS.flatMap((target) => {
    const [resource, subresource = ""] = target.split("/");
    return ["", "apps", "other"].flatMap((group) =>
      ["", "a", "b"].flatMap((namespace) =>
        ["", "x", "y"].map((name) => resourceAttributesFor(verb, resource, { group, subresource, namespace, name })),
      ),
    );
  }),
]);

const matches = ({ namespace, rule }, action) =>
  (action.path || ["", action.namespace].includes(namespace)) && ruleAllows(rule, action);
const says = (change, action) => {
  // A tie to a cluster-scoped object holds only for a request without a namespace, as every real one is.
  if (change.because.by === "node-tie" && change.namespace !== action.namespace) return false;
  return matches(change, action) && !change.except.some((each) => matches(each, action));
};

/** Requests whose verdict changes though nothing says so, and those said to change that do not. */
function disagreements(changes, side, other, seen) {
  return HOLDERS.flatMap((holder) => {
    const asker = userOf(holder);
    const roles = [holder, user(asker.username), ...asker.groups.map(group)].map(subjectText);
    const concerning = changes.filter(({ subject }) => roles.includes(subjectText(subject)));
    const own = concerning.filter(({ subject }) => subjectText(subject) === subjectText(holder));
    return ACTIONS.filter((action) => {
      const allows = (model) => model.decide({ user: asker, action }).decision === "allow";
      const changed = allows(side) && !allows(other);
      if (changed) seen.add(holder.kind);
      return changed ? !concerning.some((each) => says(each, action)) : own.some((each) => says(each, action));
    }).map((action) => ({ holder, action }));
  });
}

test("a verdict changes exactly when the diff says so", { timeout: 120_000 }, () => {
  const seen = new Set();
  const property = fc.property(pair, (objects) => {
    const [before, after] = objects.map((each) => modelOf(each.filter(Boolean)));
    expect([...before.inventory.problems, ...after.inventory.problems]).toEqual([]);
    const { gained, lost } = diffAccess(before, after);
    expect(disagreements(gained, after, before, seen)[0]).toBeUndefined();
    expect(disagreements(lost, before, after, seen)[0]).toBeUndefined();
  });
  fc.assert(property, { seed: 6, numRuns: 100 });
  expect([...seen].sort()).toEqual(["Group", "Node", "ServiceAccount", "User"]);
});
