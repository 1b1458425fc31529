import fc from "fast-check";
import { expect, test } from "vitest";
import { check } from "../../../src/analysis/check/check.ts";
import { WayFinder } from "../../../src/analysis/check/way-finder.ts";
import { Everybody } from "../../../src/analysis/check/ways.ts";
import { nodesByReach } from "../../../src/analysis/overview/nodes.ts";
import { overview } from "../../../src/analysis/overview/overview.ts";
import { ClusterIndex } from "../../../src/analysis/reach/cluster-index.ts";
import { reach } from "../../../src/analysis/reach/reach.ts";
import { gainText } from "../../../src/analysis/reach/text.ts";
import { AccessModel } from "../../../src/analysis/shared/access-model.ts";
import { subjectText } from "../../../src/analysis/shared/subjects.ts";
import { modelOf } from "../../support/access-model.ts";
import { account, binding, group, pod, role, rule, user } from "../policy-objects.ts";
import { randomModel } from "../reach/random-clusters.ts";

const overviewOfModel = (model) => overview(new Everybody(model, {}));
const overviewOf = (...objects) => overviewOfModel(modelOf(objects));
const own = (list) => list.filter(({ builtIn }) => !builtIn).map(({ subject }) => subjectText(subject));
const podOn = (node, path, serviceAccountName, secretName) => {
  const made = pod(path, node, { secret: { secretName } });
  return { ...made, spec: { ...made.spec, serviceAccountName } };
};

test("every subject and node stands in the overview as `reach` alone finds it", { timeout: 60_000 }, () => {
  const seen = { escalating: 0, adminNodes: 0, otherNodes: 0 };
  const property = fc.property(randomModel, (model) => {
    expect(model.inventory.problems).toEqual([]);
    const { admins, escalating, nodes } = overviewOfModel(model);
    const escalations = new Map(
      [...admins, ...escalating].map(({ subject, escalation = [] }) => [subjectText(subject), escalation]),
    );
    for (const [text, subject] of new ClusterIndex(model, []).subjects) {
      const { clusterAdmin, path, steps } = reach(model, { subject });
      const escalation = path.map((id) => steps[id - 1]).map(({ kind, gain }) => ({ kind, gain: gainText(gain) }));
      expect(escalations.get(text), text).toEqual(clusterAdmin ? escalation : undefined);
    }
    expect(admins.filter(({ paths }) => paths.length === 0)).toEqual([]);
    expect(nodes.map(({ name }) => name).sort()).toEqual(model.nodes());
    for (const { name, escalation, counts } of nodes) {
      const { clusterAdmin, steps } = reach(model, { subject: { kind: "Node", name } });
      const accounts = new Set(steps.map(({ gain }) => gainText(gain)).filter((text) => /^ServiceAccount/.test(text)));
      expect([Boolean(escalation), counts?.serviceAccounts]).toEqual([
        clusterAdmin,
        clusterAdmin ? undefined : accounts.size,
      ]);
      seen[escalation ? "adminNodes" : "otherNodes"]++;
    }
    seen.escalating += own(escalating).length;
  });
  fc.assert(property, { seed: 11, numRuns: 14 });
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(2);
});

test("every node is counted to the end, however many outgrow their probes", () => {
  const names = Array.from({ length: 25 }, (_, i) => `n${i}`);
  const model = modelOf([
    role("reader", [rule("get", "secrets")]),
    binding("reader", "reader", account("shop/agent")),
    ...names.map((node) => podOn(node, `shop/agent-${node}`, "agent", "own")),
  ]);
  const nodes = nodesByReach(new WayFinder(new ClusterIndex(model, []), 1));
  expect(nodes.map(({ counts }) => counts)).toEqual(
    names.map(() => ({ serviceAccounts: 1, secrets: 0, namespaces: "all" })),
  );
});

test("a controller's account that a pod runs as is not built in, for the overview and for check", () => {
  const listedWith = (path, serviceAccount) => {
    const model = modelOf([podOn(undefined, path, serviceAccount, "s")]);
    const { admins, escalating } = overviewOfModel(model);
    const { violations } = check(model, undefined, { now: 0 });
    return [own([...admins, ...escalating]), violations.map(({ subject }) => subjectText(subject))];
  };
  const borrowed = ["ServiceAccount kube-system/clusterrole-aggregation-controller"];
  expect(listedWith("kube-system/p", "clusterrole-aggregation-controller")).toEqual([borrowed, borrowed]);
  expect(listedWith("shop/p", "clusterrole-aggregation-controller")).toEqual([[], []]);
  expect(listedWith("kube-system/p", "kube-dns")).toEqual([[], []]);
});

test("what admission closes is listed with those whom it stops, and not with those who get past it", () => {
  const labels = { "pod-security.kubernetes.io/enforce": "baseline" };
  const { closures } = overviewOf(
    { apiVersion: "v1", kind: "Namespace", metadata: { name: "shop", labels } },
    role("runner", [rule("create", "pods")]),
    binding("shop/runners", "runner", user("jo"), user("al"), user("past")),
    binding("lab/runners", "runner", user("past")),
  );
  expect(closures).toEqual([
    {
      by: { kind: "PodSecurity", level: "baseline" },
      steps: ["container-escape"],
      namespaces: ["shop"],
      subjects: [user("jo"), user("al")],
    },
  ]);
});

test("a cluster-admin comes with its binding, and one of a namespace or of some names is none", () => {
  const { admins } = overviewOf(
    binding("boss", "cluster-admin", user("ann"), group("ops")),
    binding("shop/boss", "cluster-admin", user("bob")),
    role("named", [rule("*", "*", { apiGroups: ["*"], resourceNames: ["x"] })]),
    binding("named", "named", user("ann"), user("cy")),
  );
  expect(own(admins)).toEqual(["Group ops", "User ann"]);
  expect(admins.at(-1).paths).toMatchObject([{ binding: { name: "boss" }, origins: { binding: { line: 1 } } }]);
});

test("what a new cluster has is built in, also when it is read from a cluster", () => {
  const { items, ...rest } = modelOf([]).inventory;
  const live = new AccessModel({ ...rest, items: items.map((item) => ({ ...item, origin: { from: "cluster" } })) });
  const { admins, escalating, nodes } = overviewOfModel(live);
  expect(admins.map(({ subject }) => subject.name)).toContain("system:masters");
  expect(escalating.length).toBeGreaterThan(5);
  expect([own(admins), own(escalating), nodes]).toEqual([[], [], []]);
});

test("a built-in name hides nothing that the sources add", () => {
  const { admins, escalating } = overviewOf(
    binding("system:controller:fake", "cluster-admin", account("kube-system/fake-controller")),
    binding("more", "view", account("kube-system/job-controller")),
    role("system:controller:ttl-controller", [rule("create", "pods")]),
  );
  expect(own(admins)).toEqual(["ServiceAccount kube-system/fake-controller"]);
  expect(own(escalating)).toEqual([
    "ServiceAccount kube-system/job-controller",
    "ServiceAccount kube-system/ttl-controller",
  ]);
});

test("a controller that finds a way with its usual rights stays built in", () => {
  const { escalating } = overviewOf(
    binding("boss", "cluster-admin", account("shop/ci")),
    podOn("n", "shop/p", "ci", "s"),
  );
  expect(escalating.map(({ subject }) => subject.name)).toContain("namespace-controller");
  expect(own(escalating)).toEqual([]);
});

test("nodes are ranked: cluster-admin, then whole namespaces, then figures", () => {
  const { nodes, escalating } = overviewOf(
    { apiVersion: "v1", kind: "Node", metadata: { name: "a-idle" } },
    podOn("b-busy", "shop/one", "one", "s1"),
    podOn("b-busy", "shop/two", "two", "s2"),
    podOn("c-reader", "shop/three", "reader", "s3"),
    podOn("d-ci", "shop/four", "ci", "s4"),
    role("shop/reader", [rule("list", "secrets")]),
    binding("shop/reader", "shop/reader", account("shop/reader")),
    binding("kube-system/ci", "edit", account("shop/ci")),
  );
  const ofCi = escalating.find(({ subject }) => subject.name === "ci").escalation;
  expect(nodes).toEqual([
    { name: "d-ci", pods: 1, escalation: [{ kind: "node-token", gain: "ServiceAccount shop/ci" }, ...ofCi] },
    { name: "c-reader", pods: 1, counts: { serviceAccounts: 1, secrets: 0, namespaces: 1 } },
    { name: "b-busy", pods: 2, counts: { serviceAccounts: 2, secrets: 2, namespaces: 0 } },
    { name: "a-idle", pods: 0, counts: { serviceAccounts: 0, secrets: 0, namespaces: 0 } },
  ]);
});
