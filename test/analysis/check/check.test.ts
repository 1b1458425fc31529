import { describe, expect, test } from "vitest";
import { check } from "../../../src/analysis/check/check.ts";
import { matchesPattern } from "../../../src/analysis/check/patterns.ts";
import { Everybody } from "../../../src/analysis/check/ways.ts";
import { subjectArgument } from "../../../src/analysis/shared/subjects.ts";
import { modelOf } from "../../support/access-model.ts";
import { RBAC, rule } from "../../support/reach.ts";
import { account, binding, group, role, user } from "../policy-objects.ts";

const NOW = new Date("2027-06-30T23:59:59Z");
const ADMIN = { goal: "cluster-admin" };
const PROD_SECRETS = { goal: "read-secrets", namespaces: ["prod"] };

let roles = 0;
function grant(namespace, subject, ...rules) {
  const path = `${namespace && `${namespace}/`}role-${roles++}`;
  return [role(path, rules), binding(path, path, subject)];
}
const admin = (subject) => binding(`admin-${roles++}`, "cluster-admin", subject);
const node = (name, labels) => ({ apiVersion: "v1", kind: "Node", metadata: { name, labels } });
const pod = (namespace, serviceAccountName, nodeName, container = {}) => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: { namespace, name: `${serviceAccountName}-${nodeName}` },
  spec: { nodeName, serviceAccountName, containers: [{ name: "c", image: "i", ...container }] },
});
const allowing = (...subjects) => ({ allowed: subjects.map((subject) => ({ subject })) });

function answerTo(theRule, objects, now = NOW) {
  const model = modelOf(objects.flat());
  expect(model.inventory.problems).toEqual([]);
  return check(model, theRule && { rules: [{ name: "r", ...theRule }] }, { now });
}
const violators = (theRule, ...objects) =>
  answerTo(theRule, objects)
    .violations.map(({ subject }) => subjectArgument(subject))
    .sort();

describe("with rules", () => {
  const boss = admin(account("ops/boss"));
  const takesBoss = (subject) => grant("ops", subject, rule("create", "serviceaccounts/token"));

  test("passing through an allowed subject excuses nobody, and each violation has its way", () => {
    const { violations } = answerTo({ ...ADMIN, ...allowing("sa/ops/boss") }, [
      boss,
      takesBoss(user("eve")),
      takesBoss(user("fay")),
      admin(user("zed")),
    ]);
    expect(violations).toMatchObject([
      {
        key: "r user/zed",
        message: "User zed is cluster-admin",
        steps: [],
        paths: [{ role: { name: "cluster-admin" } }],
      },
      ...["eve", "fay"].map((name) => ({
        key: `r user/${name}`,
        steps: [{ kind: "token-request", needs: [{ as: { name }, evidence: { subject: { name } } }] }],
      })),
    ]);
  });

  test("subjects with the same role each have their own binding as evidence", () => {
    const objects = [boss, binding("ops/a", "edit", user("a")), binding("ops/b", "edit", user("b"))];
    const ways = new Everybody(modelOf(objects), {}).waysTo("cluster-admin").filter(({ steps }) => steps.length > 0);
    expect(ways.map(({ subject, steps }) => [subject.name, steps[0].needs[0].evidence.binding.name])).toEqual([
      ["a", "a"],
      ["b", "b"],
    ]);
  });

  test("Secrets are read by any verb, by name, by a pod and by cluster-admin, in the named namespaces only", () => {
    const objects = [
      grant("prod", user("lists"), rule("list", "secrets")),
      grant("prod", user("named"), rule("get", "secrets", "db")),
      grant("prod", user("pod"), rule("create", "deployments.apps")),
      grant("", user("everywhere"), rule("watch", "secrets")),
      admin(user("admin")),
      grant("prod-eu", user("eu"), rule("get", "secrets")),
      grant("prod", user("configures"), rule("get", "configmaps")),
    ];
    const expected = ["admin", "everywhere", "lists", "named", "pod"].map((name) => `user/${name}`);
    expect(violators(PROD_SECRETS, ...objects)).toEqual(expected);
    expect(violators({ ...PROD_SECRETS, namespaces: ["prod*"] }, ...objects)).toEqual([...expected, "user/eu"].sort());
    expect(answerTo({ ...PROD_SECRETS, namespaces: ["prod", "prd"] }, objects).unmatchedNamespaces).toEqual([
      { rule: "r", namespace: "prd" },
    ]);
  });

  test.each([
    [["delete"], ["apps"], ["deployments"], ["sa/ci/deployer", "user/binds", "user/star", "user/token"]],
    [["*"], ["*"], ["deployments"], ["sa/ci/deployer", "user/binds", "user/star", "user/token", "user/viewer"]],
    [["update"], ["apps"], ["*/scale"], ["user/binds", "user/scales", "user/star"]],
    [["update"], ["apps"], ["deployments/*"], ["user/binds", "user/scales", "user/star"]],
    [["delete"], [""], ["persistentvolumes"], []],
  ])("the goal %j %j %j is reached directly or by steps", (verbs, apiGroups, resources, expected) => {
    const found = violators(
      { goal: { verbs, apiGroups, resources }, namespaces: ["prod"] },
      { apiVersion: "v1", kind: "Namespace", metadata: { name: "prod" } },
      grant("prod", account("ci/deployer"), rule("delete", "deployments.apps", "web")),
      grant("ci", user("token"), rule("create", "serviceaccounts/token")),
      grant("prod", user("star"), { verbs: ["delete", "update"], apiGroups: ["apps"], resources: ["*"] }),
      grant("prod", user("scales"), { verbs: ["update"], apiGroups: ["apps"], resources: ["*/scale"] }),
      grant("prod", user("viewer"), rule("get", "deployments.apps")),
      grant("prod", user("volumes"), rule("delete", "persistentvolumes")),
      grant("test", user("elsewhere"), rule("delete", "deployments.apps")),
      role("apps", [{ verbs: ["delete", "update"], apiGroups: ["apps"], resources: ["*"] }]),
      grant(
        "prod",
        user("binds"),
        rule("create", `rolebindings.${RBAC}`),
        rule("bind", `clusterroles.${RBAC}`, "apps"),
      ),
    );
    expect(found).toEqual(expected);
  });

  test("a constrained impersonation reaches only the requests that it is limited to", () => {
    const limited = (name, verb) => [
      grant("", user(name), rule("impersonate:user-info", "users.authentication.k8s.io", "ops")),
      grant("prod", user(name), rule(`impersonate-on:user-info:${verb}`, "pods")),
    ];
    const objects = [
      grant("prod", user("ops"), rule("get delete", "pods")),
      limited("a", "delete"),
      limited("b", "get"),
    ];
    const goal = { verbs: ["delete"], apiGroups: [""], resources: ["pods"] };
    const ways = new Everybody(modelOf(objects.flat(2), "1.36"), {}).waysTo(goal);
    expect(ways.map(({ subject }) => subject.name).sort()).toEqual(["a", "ops"]);
  });

  test("a node violates by what its pods hold, and one of the control plane needs no entry", () => {
    const objects = [
      boss,
      ["idle", "with-boss", "with-db"].map((name) => node(name)),
      node("master", { "node-role.kubernetes.io/control-plane": "" }),
      pod("ops", "boss", "with-boss"),
      pod("prod", "db", "with-db", { envFrom: [{ secretRef: { name: "db" } }] }),
    ];
    expect(violators(ADMIN, ...objects)).toEqual(["node/with-boss", "sa/ops/boss"]);
    expect(violators(PROD_SECRETS, ...objects)).toEqual(["node/with-boss", "node/with-db", "sa/ops/boss"]);
    expect(violators({ ...PROD_SECRETS, ...allowing("node/*") }, ...objects)).toEqual(["sa/ops/boss"]);
    const gets = { goal: { verbs: ["get"], apiGroups: [""], resources: ["secrets"] }, namespaces: ["prod"] };
    expect(violators(gets, ...objects)).toEqual(violators(PROD_SECRETS, ...objects));
  });

  test("the goal node is root on one or another's credential, and no node reaches it by being itself", () => {
    const found = violators(
      { goal: "node" },
      [node("a"), node("b"), node("c")],
      pod("ops", "agent", "a", { securityContext: { privileged: true } }),
      pod("ops", "plain", "b"),
      binding("joins", "system:node-bootstrapper", group("joiners")),
      binding("approved", "system:certificates.k8s.io:certificatesigningrequests:nodeclient", group("joiners")),
    );
    expect(found).toEqual(["group/joiners", "sa/ops/agent"]);
  });

  test("Kubernetes' own bindings need no entry, unless somebody has added to them", () => {
    const controller = account("kube-system/namespace-controller");
    const base = [boss, node("n"), pod("ops", "boss", "n")];
    const others = (...objects) => violators({ ...ADMIN, ...allowing("sa/ops/boss", "node/n") }, ...base, ...objects);
    expect(others()).toEqual([]);
    expect(others(grant("", controller, rule("get", "configmaps")))).toEqual([]);
    expect(others(grant("", group("system:authenticated"), rule("list", "namespaces")))).toEqual([]);
    expect(others(admin(controller))).toEqual(["sa/kube-system/namespace-controller"]);
    expect(others(grant("ops", controller, rule("create", "pods/exec")))).toEqual([
      "sa/kube-system/namespace-controller",
    ]);
    expect(others(binding("system:controller:fake", "cluster-admin", account("kube-system/fake")))).toEqual([
      "sa/kube-system/fake",
    ]);
    expect(others(binding("cluster-admin", "cluster-admin", group("system:masters"), user("eve")))).toEqual([
      "user/eve",
    ]);
    expect(others(role("system:controller:ttl-controller", [rule("create", "pods")]))).toEqual([
      "sa/kube-system/ttl-controller",
    ]);
    expect(others(role("system:basic-user", [rule("create", "pods")]))).toEqual(["group/system:authenticated"]);
  });

  test("what every user or account is given is one finding, beside those who have a way of their own", () => {
    const base = [boss, node("n"), pod("shop", "web", "n"), grant("shop", user("ann"), rule("get", "pods"))];
    const found = (wide, ...allowed) =>
      violators({ ...ADMIN, ...allowing(...allowed) }, ...base, takesBoss(group(wide)), takesBoss(account("ci/own")));
    expect(found("system:authenticated")).toEqual(["group/system:authenticated", "sa/ci/own", "sa/ops/boss"]);
    expect(found("system:serviceaccounts", "sa/ops/boss")).toEqual([
      "group/system:serviceaccounts",
      "node/n",
      "sa/ci/own",
    ]);
    expect(found("system:serviceaccounts:shop", "sa/shop/*", "group/system:serviceaccounts:ci", "node/n")).toEqual([
      "sa/ops/boss",
    ]);
    expect(found("system:serviceaccounts:shop", "sa/shop/w*", "group/x*", "node/n", "sa/*/own")).toEqual([
      "group/system:serviceaccounts:shop",
      "sa/ops/boss",
    ]);
  });

  test("an exception counts through its last day, and those that ended or allow nobody are named", () => {
    const allowed = [{ subject: "group/sre", until: "2027-06-30" }, { subject: "user/gone" }];
    const ask = (now) => answerTo({ ...ADMIN, allowed }, [admin(group("sre"))], now);
    const unused = [{ rule: "r", subject: "user/gone" }];
    expect(ask(NOW)).toMatchObject({ violations: [], ended: [], unused });
    expect(ask(NOW.getTime() + 1000)).toMatchObject({
      violations: [{ ended: allowed[0] }],
      ended: [allowed[0]],
      unused,
    });
  });

  test.each([
    ["system:serviceaccount:ops:boss", true],
    ["system:serviceaccount:ops:*", true],
    ["serviceaccount/o*/boss", true],
    ["sa/*", true],
    ["sa/op/*", false],
    ["user/*", false],
    ["*", false],
    ["group/*", false],
  ])("the exception %s covers the account ops/boss: %s", (subject, covers) => {
    expect(violators({ ...ADMIN, ...allowing(subject) }, boss)).toEqual(covers ? [] : ["sa/ops/boss"]);
  });

  test("a node that is bound by its user name is allowed by one entry", () => {
    const objects = [node("n"), admin(user("system:node:n"))];
    expect(violators({ ...ADMIN, ...allowing("node/m") }, ...objects)).toEqual(["node/n", "user/system:node:n"]);
    expect(violators({ ...ADMIN, ...allowing("node/n") }, ...objects)).toEqual([]);
  });

  test("a pattern has no special character but the star, and its parts do not overlap", () => {
    const texts = ["a.b", "axb", "a", "aa", "aba"];
    expect(["a.b", "a*a", "a*b*a"].map((each) => texts.filter((text) => matchesPattern(each, text)))).toEqual([
      ["a.b"],
      ["aa", "aba"],
      ["aba"],
    ]);
  });

  test("only the named blind spots are accepted, and only until their day", () => {
    const model = modelOf([binding("a", "missing-a", user("a")), binding("b", "missing-b", user("b"))]);
    const [first, second] = model.inventory.blindSpots;
    const entry = ({ type, object }, more) => ({ type, object: `${object.kind}/${object.name}`, ...more });
    const stale = [entry(second, { until: "2027-06-29" }), entry(second, { file: "st.yaml" }), { type: "unread" }];
    const acceptedBlindSpots = [entry(first, { file: "test.yaml" }), ...stale];
    expect(check(model, { rules: [], acceptedBlindSpots }, { now: NOW })).toMatchObject({
      acceptedBlindSpots: [first],
      blindSpots: [second],
      unusedAcceptances: stale,
    });
  });
});

describe("without rules", () => {
  const findings = (...objects) =>
    answerTo(undefined, objects).violations.map(({ severity, rule, subject }) => [severity, rule, subject.name]);

  test.each(["1.29", "1.32", "1.34", "1.35"])("a new cluster of %s has no finding", (version) => {
    const nodes = [node("worker"), node("master", { "node-role.kubernetes.io/control-plane": "" })];
    expect(check(modelOf(nodes, version), undefined, { now: NOW }).violations).toEqual([]);
  });

  test("who is bound to cluster-admin is not reported, and a proved way ranks above one that assumes", () => {
    const found = findings(
      admin(account("ops/boss")),
      pod("ops", "boss", undefined),
      grant("ops", user("enters"), rule("create", "pods/exec")),
      grant("ops", user("token"), rule("create", "serviceaccounts/token")),
      admin(group("system:unauthenticated")),
    );
    expect(found).toEqual([
      ["critical", "open-to-everybody", "system:unauthenticated"],
      ["high", "becomes-cluster-admin", "token"],
      ["medium", "becomes-cluster-admin", "enters"],
    ]);
  });

  test.each([
    [user("system:anonymous"), rule("get", "secrets"), "high"],
    [group("system:authenticated"), rule("create", "serviceaccounts/token", "later"), "high"],
    [group("system:authenticated"), rule("create", "pods/exec"), "medium"],
    [group("system:serviceaccounts"), rule("create", "pods/portforward"), "medium"],
    [group("system:unauthenticated"), rule("delete", "services"), "medium"],
    [group("system:authenticated"), rule("get list", "pods"), undefined],
    [user("system:anonymous"), rule("get", "configmaps", "cluster-info"), undefined],
    [group("system:serviceaccounts:shop"), rule("get", "secrets"), undefined],
    [group("developers"), rule("get", "secrets"), undefined],
  ])("%j with %j is one finding of severity %s", (subject, right, severity) => {
    const found = findings(grant("shop", subject, right), grant("shop", user("ann"), rule("get", "pods")));
    expect(found).toEqual(severity ? [[severity, "open-to-everybody", subject.name]] : []);
  });
});

describe("what a rule does not spell out", () => {
  test.each(["pods/exec", "pods/*", "*/exec", "*"])("get opens exec too, up to 1.34, for the goal %s", (resource) => {
    const rules = [{ name: "r", goal: { verbs: ["create"], apiGroups: [""], resources: [resource] } }];
    const objects = [
      ...grant("prod", user("eve"), rule("get", "pods/exec")),
      ...grant("prod", user("fay"), rule("get", "pods/log"), rule("get", "pods")),
    ];
    const keysOn = (version) =>
      check(modelOf(objects, version), { rules }, { now: NOW }).violations.map(({ key }) => key);
    expect([keysOn("1.34"), keysOn("1.35")]).toEqual([["r user/eve"], []]);
  });

  test.each(["pods", "pods/log", "services/*", "*/attach"])("get on exec does not break a goal of %s", (resource) => {
    const goal = { verbs: ["create"], apiGroups: [""], resources: [resource] };
    expect(violators({ goal }, grant("prod", user("eve"), rule("get", "pods/exec")))).toEqual([]);
  });

  test.each([
    ["delete", "persistentvolumeclaims", rule("deletecollection", "persistentvolumeclaims"), true],
    ["delete", "persistentvolumeclaims", rule("deletecollection", "persistentvolumeclaims", "data"), false],
    ["delete", "persistentvolumeclaims", rule("deletecollection", "services"), false],
    ["deletecollection", "persistentvolumeclaims", rule("delete", "persistentvolumeclaims"), false],
    ["get", "configmaps", rule("list", "configmaps"), true],
    ["get", "configmaps", rule("watch", "configmaps", "settings"), true],
    ["list", "configmaps", rule("get", "configmaps"), false],
    ["get", "pods/log", rule("list", "pods/log"), false],
    ["update", "services", rule("patch", "services"), true],
    ["patch", "services/status", rule("update", "services/status"), true],
    ["create", "services", rule("patch update", "services"), false],
  ])("the goal %s %s is reached by %j: %s", (verb, resource, held, isReached) => {
    const goal = { verbs: [verb], apiGroups: [""], resources: [resource] };
    expect(violators({ goal }, grant("prod", user("eve"), held))).toEqual(isReached ? ["user/eve"] : []);
  });

  test("an account has another's token that its pod mounts", () => {
    const token = (name) => ({
      apiVersion: "v1",
      kind: "Secret",
      type: "kubernetes.io/service-account-token",
      metadata: { namespace: "prod", name, annotations: { "kubernetes.io/service-account.name": name } },
    });
    const holding = (serviceAccount, name) => pod("prod", serviceAccount, "n", { envFrom: [{ secretRef: { name } }] });
    const objects = [
      token("boss"),
      token("own"),
      holding("web", "boss"),
      holding("own", "own"),
      holding("db", "plain"),
    ];
    const allowed = allowing("sa/prod/boss", "node/n");
    expect(violators({ ...ADMIN, ...allowed }, objects, admin(account("prod/boss")))).toEqual(["sa/prod/web"]);
    expect(violators({ ...PROD_SECRETS, ...allowed }, objects)).toEqual(["sa/prod/web"]);
  });

  test("grave rights that are not followed are named, unless their holder is known", () => {
    const signs = rule("sign", "signers.certificates.k8s.io");
    const { violations, notFollowed } = answerTo({ ...ADMIN, ...allowing("user/allowed") }, [
      grant("", user("signer"), signs),
      grant("", user("reader"), rule("list", "secrets")),
      grant("", user("allowed"), signs),
      grant("prod", user("local"), signs, rule("list", "secrets")),
    ]);
    expect(violations).toEqual([]);
    expect(notFollowed.map(({ subject, kind }) => `${subject.name} ${kind}`)).toEqual([
      "reader system-secrets",
      "signer certificates",
    ]);
    expect(answerTo(undefined, [admin(user("boss"))]).notFollowed).toEqual([]);
  });
});
