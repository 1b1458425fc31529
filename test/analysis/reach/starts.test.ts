// Where a search starts, and which of several ways its answer shows.
import { expect, test } from "vitest";
import { reach } from "../../../src/analysis/reach/reach.ts";
import { modelOf } from "../../support/access-model.ts";
import { rule } from "../../support/reach.ts";
import { account, binding, group, role, user } from "../policy-objects.ts";

const ann = { subject: user("ann") };
const boss = binding("boss", "cluster-admin", account("ops/boss"));
const grant = (path, subject, ...rules) => [role(path, rules), binding(path, path, subject)];
const pod = (name, spec) => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: { namespace: "ops", name },
  spec: { serviceAccountName: "boss", containers: [{ name: "c", image: "i" }], ...spec },
});
const wayOf = ({ path, steps }) => path.map((id) => steps[id - 1].kind);

test("further groups join their rights", () => {
  const model = modelOf([
    boss,
    ...grant("ops/a", group("dev"), rule("create", "secrets")),
    ...grant("ops/b", group("oncall"), rule("list", "secrets")),
  ]);
  const verdicts = [["dev"], ["oncall"], ["dev", "oncall"]].map(
    (groups) => reach(model, { ...ann, groups }).clusterAdmin,
  );
  expect(verdicts).toEqual([false, false, true]);
});

test("a pod has its account only if the token is in it, and an unknown pod is an error", () => {
  const model = modelOf([boss, pod("with"), pod("without", { automountServiceAccountToken: false })]);
  const from = (name) => reach(model, { pod: { namespace: "ops", name } });
  expect([from("with").clusterAdmin, from("without").clusterAdmin]).toEqual([true, false]);
  expect(() => from("other")).toThrow('no pod or workload "ops/other"');
});

test("a longer proved way wins over one that needs an assumption", () => {
  const assumed = [boss, pod("p"), ...grant("ops/enter", user("ann"), rule("create", "pods/exec"))];
  const proved = grant("ops/write", user("ann"), rule("create list", "secrets"));
  expect(wayOf(reach(modelOf(assumed), ann))).toEqual(["exec"]);
  expect(wayOf(reach(modelOf([...assumed, ...proved]), ann))).toEqual(["read-secret", "write-token-secret"]);
});

test("at equal depth the proved step is shown", () => {
  const rights = [
    rule("create", "pods/exec"),
    rule("impersonate", "serviceaccounts"),
    rule("create", "serviceaccounts/token"),
  ];
  const { steps } = reach(modelOf([pod("p"), ...grant("ops/r", user("ann"), ...rights)]), ann);
  expect(steps.filter(({ gain }) => gain.holder?.name === "boss").map(({ assumes }) => assumes)).toEqual([undefined]);
});

test("a way that was closed at first is not listed once its gain is had", () => {
  const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
  const base = [
    { apiVersion: "v1", kind: "Namespace", metadata: { name: "ops", labels } },
    { apiVersion: "v1", kind: "Node", metadata: { name: "n" } },
    ...grant("ops/pods", user("ann"), rule("create", "pods")),
  ];
  expect(reach(modelOf(base), ann).closed).toMatchObject([{ namespace: "ops", by: { level: "restricted" } }]);
  const later = reach(modelOf([...base, ...grant("lab/pods", account("ops/helper"), rule("create", "pods"))]), ann);
  expect([later.steps.some(({ gain }) => gain.kind === "node"), later.closed]).toEqual([true, []]);
});
