import { expect, test } from "vitest";
import { condense, REACH_LIMITS, WHO_CAN_LIMITS } from "../../../src/analysis/graph/condense.ts";
import { findBox } from "../../../src/analysis/graph/drawing.ts";
import { labelText } from "../../../src/analysis/graph/labels.ts";
import { reachGraph } from "../../../src/analysis/graph/reach-graph.ts";
import { whoCanGraph } from "../../../src/analysis/graph/who-can-graph.ts";
import { reach } from "../../../src/analysis/reach/reach.ts";
import { parseSubject } from "../../../src/analysis/shared/subjects.ts";
import { whoCan } from "../../../src/analysis/who-can/who-can.ts";
import { modelOf } from "../../support/access-model.ts";
import { account, binding, pod, role, rule, user } from "../policy-objects.ts";

const many = (length, make) => Array.from({ length }, (_, i) => make(i)).flat();
const podWith = (path, secretName) => pod(path, "n1", { secret: { secretName } });
const granted = (path, subject, ...rules) => [role(path, rules), binding(path, path, subject)];
const ESCALATION = [
  ...granted("ops/minter", account("shop/default"), rule("create", "serviceaccounts/token")),
  binding("boss", "cluster-admin", account("ops/boss")),
  podWith("shop/web", "tls"),
];

function graphOf(objects, subject) {
  const model = modelOf(objects);
  expect(model.inventory.problems).toEqual([]);
  return reachGraph(model, reach(model, { subject: parseSubject(subject) }));
}

function sentences({ boxes, arrows }, only = (_) => true) {
  const text = (id) => labelText(boxes.find((box) => box.id === id));
  return arrows.filter(only).map(({ from, label, to }) => `${text(from)} | ${label} | ${text(to)}`);
}

test("the way to cluster-admin is marked, and what is gained beside it is not", () => {
  const graph = graphOf(ESCALATION, "node/n1");
  expect(sentences(graph, ({ marked }) => marked)).toEqual([
    "Node n1 | runs | Pod web in shop",
    "Pod web in shop | ask for a pod's token as its node | ServiceAccount default in shop",
    "ServiceAccount default in shop | has | Role minter in ops",
    "Role minter in ops | ask for a token | ServiceAccount boss in ops",
    "ServiceAccount boss in ops | is | Every right cluster-admin",
  ]);
  expect(sentences(graph, ({ marked }) => !marked)).toContain("Pod web in shop | read Secrets | Secret tls in shop");
});

test("a subject that takes no step shows its bindings, and why it is cluster-admin if it is", () => {
  const objects = [
    ...granted("shop/look", user("jo"), rule("get", "pods")),
    binding("boss", "cluster-admin", user("al")),
  ];
  const harmless = graphOf(objects, "jo");
  expect(sentences(harmless)).toContain("RoleBinding look in shop | binds | Role look in shop");
  expect(sentences(harmless)).toContain("User jo | is in | Group system:authenticated");
  expect(harmless.boxes.filter(({ marked }) => marked)).toEqual([]);
  const marked = (subject) => graphOf(objects, subject).boxes.flatMap((box) => (box.marked ? box.kind : []));
  expect(marked("al")).toEqual(["User", "ClusterRoleBinding", "ClusterRole", "Every right"]);
  expect(marked("group/system:masters")).toEqual(["Group", "Every right"]);
});

test("a fan is one box, with one arrow", () => {
  const pods = many(48, (i) => podWith(`shop/web-${i}`, `key-${i}`));
  expect(sentences(condense(graphOf(pods, "node/n1"), REACH_LIMITS))).toContain(
    "48 Pods in shop | read Secrets | 48 Secrets in shop",
  );
});

test("the pods of one node are not split for sharing it", () => {
  const model = modelOf(many(48, (i) => podWith(`shop/web-${i}`, `key-${i}`)));
  const whole = whoCanGraph(whoCan(model, { verb: "get", target: "secrets", namespace: "shop" }));
  expect(sentences(condense(whole, WHO_CAN_LIMITS))).toContain("Node n1 | runs | 48 Pods in shop");
});

test.each([
  ["wide", [...many(600, (i) => podWith(`team-${i % 40}/web-${i}`, `key-${i}`)), ...ESCALATION], "node/n1"],
  [
    "deep",
    many(40, (i) => granted(`n${i + 1}/next`, account(`n${i}/default`), rule("create", "serviceaccounts/token"))),
    "sa/n0/default",
  ],
])("a %s graph is small, loses no box, and opens down to every one", (_, objects, subject) => {
  const whole = graphOf(objects, subject);
  const ids = (boxes) => boxes.map(({ id }) => id).sort();
  const marked = ({ boxes }) => ids(boxes.filter((box) => box.marked));
  const opened = new Set();
  let graph = condense(whole, REACH_LIMITS);
  expect(graph.boxes.length - marked(whole).length).toBeLessThanOrEqual(REACH_LIMITS.maxBoxes);
  expect(marked(graph)).toEqual(marked(whole));
  for (let round = 0; round < 30 && graph.boxes.some(({ members }) => members); round++) {
    expect(ids(graph.boxes.flatMap((box) => box.members ?? box))).toEqual(ids(whole.boxes));
    for (const { id } of graph.boxes) opened.add(id);
    graph = condense(whole, REACH_LIMITS, opened);
  }
  expect(ids(graph.boxes)).toEqual(ids(whole.boxes));
});

test("who-can leads from each subject to the request, and says where only some names are allowed", () => {
  const named = granted("shop/db", user("jo"), rule("get", "secrets", { resourceNames: ["db"] }));
  const answer = whoCan(modelOf([...named, podWith("shop/web", "tls")]), {
    verb: "get",
    target: "secrets",
    namespace: "shop",
  });
  expect(sentences(whoCanGraph(answer))).toEqual(
    expect.arrayContaining([
      "User jo | RoleBinding shop/db | Role db in shop",
      'Role db in shop | only "db" | Request get secrets in shop',
      "Node n1 | runs | Pod web in shop",
      "Secret tls in shop | only by name | Request get secrets in shop",
      "Group system:masters | may do everything | Request get secrets in shop",
    ]),
  );
});

test("a role counts once, however many bindings or accounts lead to it", () => {
  const viewer = many(5, (i) => binding(`team-${i}/look`, "view", user("jo")));
  expect(sentences(condense(graphOf(viewer, "jo"), REACH_LIMITS))).toContain(
    "5 RoleBindings in 5 namespaces | binds | ClusterRole view",
  );
  const readers = [
    role("reader", [rule("get", "secrets")]),
    ...granted("shop/minter", user("jo"), rule("create", "serviceaccounts/token")),
    ...many(6, (i) => binding(`team-${i}/read`, "reader", account(`shop/app-${i}`))),
  ];
  expect(sentences(condense(graphOf(readers, "jo"), REACH_LIMITS))).toContain(
    "6 ServiceAccounts in shop | has | ClusterRole reader",
  );
});

test("a box's id finds the same thing after the sources change, also inside a group, or nothing", () => {
  const before = graphOf([podWith("shop/web", "tls")], "node/n1");
  const idOf = (text) => before.boxes.find((box) => labelText(box) === text).id;
  const after = graphOf(
    [...many(300, (i) => podWith(`a-${i % 20}/p-${i}`, `s-${i}`)), podWith("shop/api", "tls")],
    "node/n1",
  );
  expect(new Set(after.boxes.map(({ id }) => id)).size).toBe(after.boxes.length);
  const secret = findBox(after, idOf("Secret tls in shop"));
  expect(labelText(secret)).toBe("Secret tls in shop");
  expect(condense(after, REACH_LIMITS).boxes).not.toContain(secret);
  expect(condense(after, REACH_LIMITS, new Set(), secret).boxes).toContain(secret);
  expect(findBox(after, idOf("Pod web in shop"))).toBeUndefined();
});
