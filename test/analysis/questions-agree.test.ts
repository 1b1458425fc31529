// who-can, where-can and can-i --list against can-i, in both directions, over random clusters.
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { canI } from "../../src/analysis/can-i/can-i.ts";
import { listPermissions } from "../../src/analysis/can-i/permissions.ts";
import { resolveQuestion } from "../../src/analysis/shared/question.ts";
import { userOf } from "../../src/analysis/shared/subjects.ts";
import { whereCan } from "../../src/analysis/where-can/where-can.ts";
import { whoCan } from "../../src/analysis/who-can/who-can.ts";
import { ruleAllows } from "../../src/authz/rbac/rule-matching.ts";
import { nodeNameOf } from "../../src/model/users.ts";
import { modelOf } from "../support/access-model.ts";
import { binding, granted, pod, role, volume } from "./cluster-objects.ts";

vi.setConfig({ testTimeout: 60_000 });

const NAMESPACES = ["a", "b", "kube-node-lease"];
/** Namespaces, nodes and objects share names, so that a mix-up shows. */
const NAMES = ["a", "b", "c"];
const SUBJECTS = [
  { kind: "User", name: "jane" },
  { kind: "Group", name: "jane" },
  { kind: "User", name: "system:serviceaccount:a:web" },
  { kind: "ServiceAccount", namespace: "a", name: "web" },
  { kind: "ServiceAccount", namespace: "b", name: "web" },
  { kind: "Group", name: "system:serviceaccounts:a" },
  { kind: "Group", name: "system:nodes" },
];
const USERS = [
  ...NAMES.map((name) => userOf({ kind: "Node", name })),
  ...["a", "b"].map((namespace) => userOf({ kind: "ServiceAccount", namespace, name: "web" })),
  ...["jane", "system:node:a"].map((name) => userOf({ kind: "User", name })),
  ...["jane", "system:masters"].map((name) => userOf({ kind: "Group", name })),
];
const VERBS = ["get", "list", "create", "update"];
const TYPES = ["secrets", "pods", "nodes", "namespaces", "pv", "deploy", "leases", "*", "/metrics"];

const one = (values) => fc.constantFrom(...values);
const some = (values) => fc.uniqueArray(one(values), { minLength: 1, maxLength: 3 });
const resourceRule = fc.record({
  verbs: some([...VERBS, "*"]),
  apiGroups: some(["", "apps", "*"]),
  resources: some(["secrets", "pods", "pods/status", "*/status", "nodes", "namespaces", "deployments", "*"]),
  resourceNames: fc.oneof(fc.constant([]), some(NAMES)),
});
const urlRule = fc.record({ verbs: some(["get", "*"]), nonResourceURLs: some(["/metrics", "/m*", "/other"]) });
const rules = fc.array(resourceRule, { minLength: 1, maxLength: 2 });
const scope = one(["", ...NAMESPACES]);
const reference = fc.record({ namespace: one(["a", "b"]), name: one(NAMES) });
const mount = fc.oneof(
  one(NAMES).map((secretName) => ({ secret: { secretName } })),
  one(NAMES).map((claimName) => ({ persistentVolumeClaim: { claimName } })),
);

const cluster = fc
  .record({
    own: fc.array(fc.tuple(scope, one(SUBJECTS), rules), { maxLength: 4 }),
    shared: fc.tuple(rules, urlRule),
    bindings: fc.array(fc.tuple(scope, one(["shared", "view", "missing"]), some(SUBJECTS)), { maxLength: 3 }),
    pods: fc.array(fc.tuple(one(["a", "b"]), one(NAMES), mount), { maxLength: 3 }),
    volumes: fc.array(fc.tuple(reference, reference), { maxLength: 3 }),
  })
  .map(({ own, shared, bindings, pods, volumes }) => [
    ...NAMES.map((name) => ({ apiVersion: "v1", kind: "Node", metadata: { name } })),
    ...own.flatMap(([namespace, subject, list], i) => granted(namespace, `own-${i}`, subject, ...list)),
    role("", "shared", shared.flat()),
    ...bindings.map(([namespace, name, subjects], i) => binding(namespace, `b-${i}`, ["ClusterRole", name], subjects)),
    ...pods.map(([namespace, node, source], i) => pod(namespace, NAMES[i], node, source)),
    ...volumes.map(([claim, secret], i) => volume(NAMES[i], claim, secret)),
  ]);

const QUESTIONS = VERBS.flatMap((verb) => [
  ...TYPES.map((target) => ({ verb, target })),
  { verb, target: "pods", subresource: "status" },
]);
const namesFor = ({ target }) => (target.startsWith("/") ? [""] : ["", ...NAMES]);
const named = (question, name) => (name ? { ...question, target: `${question.target}/${name}` } : question);
const covers = (access, name) => Boolean(access) && (!access.names || access.names.includes(name));

/** `claim(model, question, namespace)` gives a function that says what the other command claims of a user and a name. */
function expectAgreement(claim) {
  const seen = { true: 0, false: 0 };
  const asked = fc.array(fc.tuple(one(QUESTIONS), scope), { minLength: 6, maxLength: 6 });
  const property = fc.property(cluster, asked, (objects, questions) => {
    const model = modelOf(objects);
    expect(model.inventory.problems).toEqual([]);
    for (const [question, namespace] of questions) {
      const claims = claim(model, question, namespace);
      for (const user of USERS) {
        for (const name of namesFor(question)) {
          const { allowed } = canI(model, user, { ...named(question, name), namespace });
          if (user !== USERS.at(-1)) seen[allowed]++;
          if (claims(user, name) !== allowed) expect.fail(JSON.stringify({ user, question, namespace, name, allowed }));
        }
      }
    }
  });
  fc.assert(property, { seed: 6, numRuns: 40 });
  expect(Math.min(seen.true, seen.false)).toBeGreaterThan(300);
}

function isSubject(user, subject) {
  if (subject.kind === "Group") return user.groups.includes(subject.name);
  if (subject.kind !== "Node") return userOf(subject).username === user.username;
  return nodeNameOf(user) !== undefined && ["*", nodeNameOf(user)].includes(subject.name);
}

const lists = ({ subjects }, user, name) =>
  subjects.some((each) => isSubject(user, each.subject) && covers(each, name));
const places = ({ everywhere, namespaces }, namespace, name) =>
  covers(everywhere, name) || namespaces.some((each) => each.namespace === namespace && covers(each, name));

test("who-can without a name lists exactly those who can, with their names", () => {
  expectAgreement((model, question, namespace) => {
    const answer = whoCan(model, { ...question, namespace });
    return (user, name) => lists(answer, user, name);
  });
});

test("who-can with a name lists exactly those who can", () => {
  expectAgreement((model, question, namespace) => {
    const answers = new Map(
      namesFor(question).map((name) => [name, whoCan(model, { ...named(question, name), namespace })]),
    );
    return (user, name) => lists(answers.get(name), user, undefined);
  });
});

test("where-can without a name lists exactly the namespaces and names", () => {
  expectAgreement(
    (model, question, namespace) => (user, name) => places(whereCan(model, user, question), namespace, name),
  );
});

test("where-can with a name lists exactly the namespaces", () => {
  expectAgreement((model, question, namespace) => (user, name) => {
    return places(whereCan(model, user, named(question, name)), namespace, undefined);
  });
});

test("can-i --list has a rule for exactly what is allowed in the namespace", () => {
  expectAgreement((model, question, asked) => {
    const found = new Map();
    return (user, name) => {
      const { action } = resolveQuestion(model.types, { ...named(question, name), namespace: asked });
      // What is cluster-scoped is read from the cluster-wide list, since a star in a RoleBinding does not reach it.
      const namespace = action.namespace ?? "";
      const key = JSON.stringify([user, namespace]);
      if (!found.has(key)) found.set(key, listPermissions(model, user, namespace).permissions);
      return found.get(key).some(({ rule }) => ruleAllows(rule, action));
    };
  });
});

test("the smallest rule of a no makes it a yes", () => {
  const jane = SUBJECTS[0];
  const property = fc.property(one(QUESTIONS), scope, one(["", "a"]), (bare, namespace, name) => {
    const question = { ...named(bare, bare.target.startsWith("/") ? "" : name), namespace };
    const { smallestRule, action } = canI(modelOf([]), userOf(jane), question);
    const model = modelOf(granted(action.namespace ?? "", "fix", jane, smallestRule));
    expect(canI(model, userOf(jane), question).allowed).toBe(true);
  });
  fc.assert(property, { seed: 6, numRuns: 50 });
});
