// The questions under each version's rules. test/parity/questions.test.ts compares them with a real server.
import { expect, test } from "vitest";
import { canI } from "../../src/analysis/can-i/can-i.ts";
import { Everybody } from "../../src/analysis/check/ways.ts";
import { lint } from "../../src/analysis/lint/lint.ts";
import { overview } from "../../src/analysis/overview/overview.ts";
import { reach } from "../../src/analysis/reach/reach.ts";
import { parseSubject, userOf } from "../../src/analysis/shared/subjects.ts";
import { whoCan } from "../../src/analysis/who-can/who-can.ts";
import { defaultPolicy } from "../../src/model/versions/policy.ts";
import { pod } from "../parity/lib/objects.mjs";
import { modelOf } from "../support/access-model.ts";
import { account, binding, group, role, rule, user } from "./policy-objects.ts";

const VERSIONS = Array.from({ length: 9 }, (_, index) => `1.${29 + index}`);
const between = (first, last) => VERSIONS.slice(VERSIONS.indexOf(first), VERSIONS.indexOf(last) + 1);
const NODE = { kind: "Node", name: "n1" };
const spec = { nodeName: "n1", serviceAccountName: "boss", automountServiceAccountToken: false };
const QUIET = pod("shop", "quiet", spec);
const ask = (model, subject, text) => {
  const [verb, target, subresource] = text.split(" ");
  return canI(model, userOf(parseSubject(subject)), { verb, target, subresource, namespace: "shop" });
};

test.each([
  ["node/n1", "list pods", "1.29", "1.31"],
  ["node/n1", "get nodes/n2", "1.29", "1.31"],
  ["node/n1", "get pods/quiet", "1.29", "1.37"],
  ["node/n1", "get serviceaccounts/boss", "1.34", "1.37"],
  ["node/n1", "list resourceslices", "1.30", "1.31"],
  ["node/n1", "deletecollection resourceslices", "1.31", "1.31"],
  ["node/n1", "create events.events.k8s.io", "1.35", "1.37"],
  ["node/n1", "get resourceclaims/extended", "1.36", "1.37"],
  ["node/n1", "list clustertrustbundles.certificates.k8s.io", "1.37", "1.37"],
  ["user/jane", "list events.events.k8s.io", "1.35", "1.37"],
  ["user/system:kube-scheduler", "update resourceclaims binding", "1.36", "1.37"],
  ["sa/shop/boss", "list clustertrustbundles.certificates.k8s.io", "1.37", "1.37"],
])("%s may %s from %s to %s", (subject, question, first, last) => {
  const status = { extendedResourceClaimStatus: { resourceClaimName: "extended" } };
  const stored = { ...pod("shop", "quiet", spec, { uid: "u", creationTimestamp: "2025-01-01T00:00:00Z" }), status };
  const objects = [stored, binding("shop/view", "view", user("jane"))];
  const allowing = VERSIONS.filter((version) => ask(modelOf(objects, version), subject, question).allowed);
  expect(allowing).toEqual(between(first, last));
});

test("who-can names every node where nodes read every pod", () => {
  const question = { verb: "list", target: "pods", namespace: "" };
  const nodes = (version) =>
    whoCan(modelOf([], version), question).subjects.filter(({ subject }) => subject.kind === "Node");
  expect([nodes("1.31").length, nodes("1.32").length]).toEqual([1, 0]);
});

test("up to 1.32, a node gets the token of a pod that mounts none", () => {
  const objects = [QUIET, binding("boss", "cluster-admin", account("shop/boss"))];
  expect(VERSIONS.filter((each) => reach(modelOf(objects, each), { subject: NODE }).clusterAdmin)).toEqual(
    between("1.29", "1.32"),
  );
  expect(reach(modelOf(objects, "1.32"), { subject: { ...NODE, name: "n2" } }).steps).toEqual([]);
  const notes = (version) =>
    ask(modelOf(objects, version), "node/n1", "create serviceaccounts/boss token").notes.join();
  expect([notes("1.32"), notes("1.33")]).toEqual([
    expect.stringContaining("any audience"),
    expect.stringContaining("that pod's audiences"),
  ]);
});

test("up to 1.30, a node whose requests are approved becomes another node", () => {
  const approved = binding(
    "b",
    "system:certificates.k8s.io:certificatesigningrequests:nodeclient",
    group("system:nodes"),
  );
  const becomesOther = (version) =>
    reach(modelOf([QUIET, approved], version), { subject: { ...NODE, name: "n2" } }).steps.length > 0;
  expect(VERSIONS.filter(becomesOther)).toEqual(["1.29", "1.30"]);
});

test.each(["1.29", "1.37"])("the defaults of %s are built in, and draw no finding when read from a file", (version) => {
  const model = modelOf(
    defaultPolicy(version).map(({ object }) => object),
    version,
  );
  expect(lint(model)).toEqual([]);
  const { admins, escalating } = overview(new Everybody(model, {}));
  const escalations = [...admins, ...escalating];
  expect(escalations.length).toBeGreaterThan(0);
  expect(escalations.filter(({ builtIn }) => !builtIn)).toEqual([]);
});

const identity = (verbs, resources) => rule(verbs, resources, { apiGroups: ["authentication.k8s.io"] });
const inAdmission = { apiGroups: ["admissionregistration.k8s.io"] };

test.each([
  ["1.36", identity("impersonate:serviceaccount", "serviceaccounts"), ""],
  ["1.36", identity("impersonate:user-info", "users groups uids userextras/scopes"), ""],
  ["1.36", identity("*", "nodes"), ""],
  ["1.36", rule("impersonate-on:user-info:get", "secrets"), ""],
  ["1.35", identity("impersonate:serviceaccount", "serviceaccounts"), "unknown-verb"],
  ["1.36", identity("get", "serviceaccounts"), "wrong-api-group"],
  ["1.36", rule("impersonate:user-info", "users"), "wrong-api-group"],
  ["1.36", rule("impersonate-on:service-account:get", "secrets"), "unknown-verb"],
  ["1.36", rule("create", "mutatingadmissionpolicy", inAdmission), "unknown-resource"],
  ["1.36", rule("create", "mutatingadmissionpolicies", inAdmission), ""],
  ["1.29", rule("create", "mutatingadmissionpolicies validatingadmissionpolicies", inAdmission), ""],
])("lint on %s: %j draws %j", (version, written, ids) => {
  expect(
    lint(modelOf([role("r", [written])], version))
      .map(({ id }) => id)
      .join(),
  ).toBe(ids);
});

test("a question warns of what the version does not have, and of nothing that it has", () => {
  const warnings = (version, text) => ask(modelOf([], version), "user/jane", text).warnings.join();
  const constrained = "impersonate:user-info users.authentication.k8s.io";
  expect(warnings("1.36", constrained)).toBe("");
  expect(warnings("1.35", constrained)).toMatch(/1\.35 does not ask.*1\.36 does/);
  expect(warnings("1.36", "impersonate:user-info users")).toMatch(/did you mean users\.authentication\.k8s\.io/);
  expect(warnings("1.36", "create mutatingadmissionpolicies")).toBe("");
  expect(warnings("1.33", "get resourceclaims")).toMatch(/1\.33 does not serve resourceclaims\.resource\.k8s\.io/);
});
