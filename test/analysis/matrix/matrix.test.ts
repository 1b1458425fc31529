import fc from "fast-check";
import { expect, test } from "vitest";
import { matrix } from "../../../src/analysis/matrix/matrix.ts";
import { resolveQuestion } from "../../../src/analysis/shared/question.ts";
import { userOf } from "../../../src/analysis/shared/subjects.ts";
import { modelOf } from "../../support/access-model.ts";
import { binding, granted, pod, role, rule, volume } from "../cluster-objects.ts";

const JANE = { kind: "User", name: "jane" };
const WEB = { kind: "ServiceAccount", namespace: "a", name: "web" };
const group = (name) => ({ kind: "Group", name });
const SUBJECTS = [JANE, WEB, ...["system:serviceaccounts:a", "system:nodes", "system:authenticated"].map(group)];
const HOLDERS = [JANE, WEB, group("system:nodes"), group("system:masters"), { kind: "Node", name: "a" }];
/** Namespaces, nodes and objects share names, so that a mix-up shows. */
const NAMES = ["a", "b"];
const NAMESPACES = ["", "a", "b", "kube-node-lease"];
const RESOURCES = "secrets pods pods/exec */status nodes namespaces deployments clusterroles *".split(" ");
const TYPES = "secrets pods pods/exec pods/status nodes namespaces pv deploy leases clusterroles sa/token".split(" ");

const one = (values) => fc.constantFrom(...values);
const some = (values) => fc.uniqueArray(one(values), { minLength: 1, maxLength: 3 });
const anyRule = fc.record({
  verbs: some(["get", "list", "create", "bind", "*"]),
  apiGroups: some(["", "apps", "*"]),
  resources: some(RESOURCES),
  resourceNames: one([[], [], ["a"], NAMES]),
});
const rules = fc.array(anyRule, { minLength: 1, maxLength: 2 });
const reference = fc.record({ namespace: one(NAMES), name: one(NAMES) });
const mount = one(NAMES.flatMap((n) => [{ secret: { secretName: n } }, { persistentVolumeClaim: { claimName: n } }]));
const cluster = fc
  .record({
    own: fc.array(fc.tuple(one(NAMESPACES), one(SUBJECTS), rules), { minLength: 2, maxLength: 5 }),
    shared: fc.tuple(rules, fc.record({ verbs: some(["get", "*"]), nonResourceURLs: some(["/metrics", "/m*"]) })),
    bindings: fc.array(fc.tuple(one(NAMESPACES), one(["shared", "view", "missing"]), some(SUBJECTS)), { maxLength: 3 }),
    pods: fc.array(fc.tuple(one(NAMES), one(NAMES), mount), { maxLength: 2 }),
    bound: fc.tuple(reference, reference),
  })
  .map(({ own, shared, bindings, pods, bound }) => [
    ...own.flatMap(([namespace, subject, list], i) => granted(namespace, `own-${i}`, subject, ...list)),
    role("", "shared", shared.flat()),
    ...NAMES.map((namespace) => binding(namespace, "alike", ["ClusterRole", "shared"], [group("system:nodes")])),
    ...bindings.map(([namespace, name, subjects], i) => binding(namespace, `b-${i}`, ["ClusterRole", name], subjects)),
    ...pods.map(([namespace, node, source], i) => pod(namespace, NAMES[i], node, source)),
    volume("a", ...bound),
  ]);

const claims = (cell, name) => cell?.extent === "all" || (cell?.extent === "names" && cell.names.includes(name));

function forAllMatrices(expanded, check) {
  const seen = { true: 0, false: 0 };
  const property = fc.property(cluster, (objects) => {
    const model = modelOf(objects);
    for (const subject of HOLDERS) {
      const user = userOf(subject);
      check(model, matrix(model, subject, expanded), (action, claimed) => {
        const allowed = user.groups.includes("system:masters") || model.decide({ user, action }).decision === "allow";
        if (claimed !== allowed) expect.fail(JSON.stringify({ subject, action, allowed }));
        seen[allowed]++;
      });
    }
  });
  fc.assert(property, { seed: 11, numRuns: expanded ? 8 : 16 });
  expect(Math.min(seen.true, seen.false)).toBeGreaterThan(1000);
}

/** As the question would be put: a request for a Namespace is made in that namespace. */
function named(model, { verb, group, resource, subresource, namespace, path }, name) {
  if (path) return { verb, path };
  const action = { verb, group, resource, subresource, namespace, name, version: "" };
  if (group !== "" || resource !== "namespaces") return action;
  return resolveQuestion(model.types, { verb, target: `namespaces/${name}`, subresource, namespace }).action;
}

test("each cell says what the authorizers decide", { timeout: 60_000 }, () => {
  forAllMatrices(false, (model, { rows, cellsIn }, expectDecision) => {
    const everywhere = (row) => row.namespaces.flatMap((namespace) => cellsIn(row, namespace));
    for (const cell of rows.flatMap((row) => [...row.cells, ...everywhere(row)])) {
      for (const name of ["", ...NAMES, "other"]) expectDecision(named(model, cell.action, name), claims(cell, name));
    }
  });
});

test("expanded, nothing that is allowed lacks its cell", { timeout: 60_000 }, () => {
  forAllMatrices(true, (model, { rows, verbs }, expectDecision) => {
    for (const [target, subresource] of TYPES.map((type) => type.split("/"))) {
      const { group, resource } = resolveQuestion(model.types, { verb: "get", target, namespace: "" }).action;
      const written = [resource, subresource].filter(Boolean).join("/");
      const ofType = rows.filter((row) => row.target.group === group && row.target.resource === written);
      for (const [i, verb] of verbs.entries()) {
        for (const namespace of NAMESPACES) {
          const row =
            ofType.find((each) => each.namespaces.includes(namespace)) ?? ofType.find((each) => !each.namespace);
          for (const name of ["", ...NAMES]) {
            const { action } = resolveQuestion(model.types, {
              verb,
              target: `${target}/${name}`,
              subresource,
              namespace,
            });
            expectDecision(action, claims(row?.cells[i], name));
          }
        }
      }
    }
  });
});

const rowsOf = (subject, ...objects) => matrix(modelOf(objects.flat()), subject).rows;
const texts = (rows) =>
  rows.filter(({ common }) => !common).map(({ namespace, target }) => `${namespace}: ${target.resource}`);

test("a wildcard is a row of its own, followed by what is sensitive under it", () => {
  const rows = rowsOf(JANE, granted("a", "r", JANE, rule("list", "*")));
  expect(texts(rows)).toEqual(["a: *", "a: secrets"]);
  const [star, secrets] = rows.slice(-2);
  expect([star.wildcard, secrets.wildcard, secrets.sensitive, secrets.cells[1].starred]).toEqual([
    true,
    false,
    "credentials",
    true,
  ]);
});

test("a namespace has only the rows in which it gives more", () => {
  const rows = rowsOf(
    JANE,
    granted("", "wide", JANE, rule("get", "pods"), rule("get", "services")),
    granted("a", "r", JANE, rule("get", "pods"), rule("list", "services"), rule("get", "nodes")),
    granted("b", "r", JANE, rule("get", "pods")),
  );
  expect(texts(rows)).toEqual([": pods", ": services", "a: services"]);
  expect(rows.at(-1).cells.slice(0, 2)).toMatchObject([{ inherited: true }, { inherited: false }]);
});

test("only what everybody has in a new cluster too is common", () => {
  const everybody = granted("", "r", group("system:authenticated"), rule("delete", "nodes"), rule("get", "secrets"));
  expect(texts(rowsOf(JANE, everybody))).toEqual([": secrets", ": nodes"]);
  expect(texts(rowsOf(WEB))).toEqual([]);
  expect(rowsOf(WEB)).not.toEqual([]);
  expect(texts(rowsOf(group("system:authenticated")))).toContain(": selfsubjectreviews");
});

test.each([
  ["create", "pods", "", "workloads"],
  ["patch", "deployments", "apps", "workloads"],
  ["update", "cronjobs", "batch", "workloads"],
  ["patch", "mutatingwebhookconfigurations", "admissionregistration.k8s.io", "admission"],
  ["create", "validatingwebhookconfigurations", "admissionregistration.k8s.io", "admission"],
  ["get", "mutatingwebhookconfigurations", "admissionregistration.k8s.io", undefined],
  ["delete", "pods", "", undefined],
  ["patch", "deployments/scale", "apps", undefined],
  ["patch", "deployments", "example.com", undefined],
])("%s on %s in the group '%s' has the label %s", (verb, resource, apiGroup, label) => {
  const rows = rowsOf(JANE, granted("", "r", JANE, rule(verb, resource, { apiGroups: [apiGroup] })));
  expect(rows.filter(({ common }) => !common).map(({ sensitive }) => sensitive)).toEqual([label]);
});

test("a node's right to create mirror pods is not sensitive, unless a binding gives it too", () => {
  const podsOf = (...objects) =>
    rowsOf({ kind: "Node", name: "a" }, ...objects).find(({ target }) => target.resource === "pods");
  expect(podsOf().sensitive).toBeUndefined();
  expect(podsOf(granted("", "r", group("system:nodes"), rule("create", "pods"))).sensitive).toBe("workloads");
});

test("a rule for the empty name is not one for all names", () => {
  const rows = rowsOf(JANE, granted("a", "r", JANE, rule("get", "secrets", { resourceNames: [""] })));
  expect(rows.at(-1).cells[0]).toMatchObject({ extent: "names", names: [""] });
});

test("namespaces with the same rules share their rows, whatever gives them, and keep their own evidence", () => {
  const objects = [
    granted("a", "one", JANE, rule("get", "pods"), rule("get", "secrets")),
    granted("b", "other", JANE, rule("get", "secrets"), rule("get", "pods")),
    granted("c", "one", JANE, rule("get", "pods"), rule("get", "secrets", { resourceNames: ["x"] })),
  ];
  const { rows, cellsIn } = matrix(modelOf(objects.flat()), JANE);
  const secrets = rows.filter(({ target }) => target.resource === "secrets");
  expect(secrets.map(({ namespaces }) => namespaces)).toEqual([["a", "b"], ["c"]]);
  expect(cellsIn(secrets[0], "b")[0].paths).toMatchObject([{ binding: { namespace: "b", name: "other" } }]);
});
