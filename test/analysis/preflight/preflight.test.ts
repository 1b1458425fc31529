import { describe, expect, test } from "vitest";
import { ownedByRelease } from "../../../src/analysis/preflight/helm.ts";
import { isUndecided, preflight } from "../../../src/analysis/preflight/preflight.ts";
import { AccessModel } from "../../../src/analysis/shared/access-model.ts";
import { ruleText } from "../../../src/analysis/shared/rule-text.ts";
import { rehearsal } from "../../../src/cli/commands/preflight/rehearsal/rehearsal.ts";
import { withImpliedGroups } from "../../../src/model/users.ts";
import { modelOf } from "../../support/access-model.ts";

const GROUP = "rbac.authorization.k8s.io";
const object = (apiVersion, kind, name, rest = {}) => ({ apiVersion, kind, metadata: { name }, ...rest });
const role = object(`${GROUP}/v1`, "Role", "r", { rules: [{ apiGroups: [""], resources: ["pods"], verbs: ["get"] }] });
const binding = object(`${GROUP}/v1`, "RoleBinding", "b", { roleRef: { apiGroup: GROUP, kind: "Role", name: "r" } });
const aggregate = object(`${GROUP}/v1`, "ClusterRole", "all", { aggregationRule: { clusterRoleSelectors: [{}] } });

const versions = [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } }];
const definition = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "mice.zoo.io", {
  spec: { group: "zoo.io", scope: "Cluster", names: { kind: "Mouse", plural: "mice" }, versions },
});
const mouse = object("zoo.io/v1", "Mouse", "m");

function check(objects, { method = "apply", sources = [], groups = [], previous, ...flags } = {}) {
  const placed = (all) => all?.map(({ file = "in.yaml", ...each }, i) => ({ object: each, file, line: i + 1 }));
  const [model, user] = [Array.isArray(sources) ? modelOf(sources) : sources, withImpliedGroups("jane", groups)];
  const install = {
    defaultNamespace: "default",
    ...flags,
    method,
    manifests: placed(objects),
    previous: placed(previous),
  };
  return preflight(model, user, install, rehearsal(model, user, method));
}
const granting = ({ missing }) =>
  missing
    .filter(({ reason }) => !["write", "release"].includes(reason))
    .flatMap(({ permissions }) => permissions.map(({ rule }) => ruleText(rule)));

test("bind is asked only for a role that is not there yet, and Helm sorts roles first", async () => {
  expect(granting(await check([role, binding]))).toEqual(["get on pods"]);
  expect(granting(await check([binding, role]))).toEqual([`bind on roles in ${GROUP} named "r"`, "get on pods"]);
  expect(granting(await check([binding, role], { method: "helm" }))).toEqual(["get on pods"]);
});

test("escalate has a name only where the request has one", async () => {
  const escalate = `escalate on clusterroles in ${GROUP}`;
  expect(granting(await check([aggregate]))).toEqual([escalate]);
  expect(granting(await check([aggregate], { method: "server-side" }))).toEqual([`${escalate} named "all"`]);
});

test.each(["apply", "server-side", "helm"])("with its own output nothing is lacking for %s", async (method) => {
  const objects = [binding, role, aggregate];
  const { roles, allowed } = await check(objects, { method });
  expect(allowed).toBe(false);
  expect(await check(objects, { method, sources: roles })).toMatchObject({ allowed: true, missing: [], roles: [] });
  expect((await check(objects, { method, groups: ["system:masters"] })).allowed).toBe(true);
});

test("a kind is taken from its definition, and otherwise guessed with a warning", async () => {
  const defined = await check([mouse, definition]);
  expect(defined.missing.find(({ object }) => object.kind === "Mouse").permissions[0]).toMatchObject({
    namespace: "",
    rule: { resources: ["mice"] },
  });
  expect(defined.warnings.join()).not.toContain("guessed");
  expect((await check([mouse])).warnings).toEqual([expect.stringMatching(/in.yaml:1: .*guessed.* mouses.zoo.io/)]);
});

test("only the manifests' own Namespace comes with the roles", async () => {
  const [namespace, options] = [object("v1", "Namespace", "shop"), { defaultNamespace: "shop" }];
  expect((await check([namespace, role], options)).roles[0]).toEqual(namespace);
  const { roles, warnings } = await check([role], options);
  expect(roles.map(({ kind }) => kind)).toEqual(["Role", "RoleBinding"]);
  expect(warnings).toEqual([expect.stringContaining("namespace shop must exist")]);
});

const annotated = (each, annotations) => ({ ...each, metadata: { ...each.metadata, annotations } });
const hook = (each, event, more = {}) => annotated(each, { "helm.sh/hook": event, ...more });
const map = (name, rest = {}) => object("v1", "ConfigMap", name, rest);
const needs = ({ missing }, ...reasons) =>
  missing
    .filter(({ reason }) => reasons.includes(reason))
    .flatMap(({ permissions }) => permissions.map(({ namespace, rule }) => `${ruleText(rule)} @${namespace}`));
const refused = ({ refusals }) =>
  refusals.map(({ stopsInstall, message }) => `${stopsInstall ? "stops" : "goes on"}: ${message}`);
const ADMIN = { groups: ["system:masters"] };
const HELM = { method: "helm" };
const template = (spec = {}, app = "a") => ({
  metadata: { labels: { app } },
  spec: { containers: [{ name: "c", image: "i" }], ...spec },
});
const deployment = (spec = {}, app = "a") =>
  object("apps/v1", "Deployment", "d", { spec: { selector: { matchLabels: { app } }, template: template(spec, app) } });
const job = (spec = {}) =>
  object("batch/v1", "Job", "j", { spec: { template: template({ restartPolicy: "Never", ...spec }) } });
const liveModel = (objects) => {
  const { inventory } = modelOf([object("v1", "Namespace", "default"), ...objects]);
  const items = inventory.items.map((item) =>
    item.origin.from === "file" ? { ...item, origin: { from: "cluster" } } : item,
  );
  return new AccessModel({ ...inventory, items });
};

const ownedBy = (release, namespace) =>
  liveModel([ownedByRelease(object("v1", "ServiceAccount", "sa"), release, namespace)]);

describe("Helm", () => {
  const weighted = (each, weight) => hook(each, "pre-install", { "helm.sh/hook-weight": weight });
  const BIND = `bind on roles in ${GROUP} named "r"`;

  test.each([
    ["a lower weight", [weighted(role, "5"), weighted(binding, "-5")], true],
    ["a higher weight", [weighted(role, "9"), weighted(binding, "10")], false],
    ["the same weight and an earlier name", [weighted(role, "0"), weighted(binding, "0")], true],
    ["an earlier phase", [role, hook(binding, "pre-install")], true],
    ["a later phase", [role, hook(binding, "post-install")], false],
    [
      "a role that is deleted on success",
      [hook(role, "pre-install", { "helm.sh/hook-delete-policy": "hook-succeeded" }), binding],
      true,
    ],
  ])("a binding with %s", async (_, objects, needsBind) => {
    expect(granting(await check(objects, { ...HELM, once: true })).includes(BIND)).toBe(needsBind);
  });

  test("a hook with a generateName is watched, and cannot be deleted", async () => {
    const nameless = (more) => hook({ ...map(""), metadata: { generateName: "step-" } }, "pre-install", more);
    const kept = await check([nameless({ "helm.sh/hook-delete-policy": "hook-failed" })], HELM);
    expect(needs(kept, "write")).toEqual(["create, list, watch on configmaps @default"]);
    expect(refused(kept)).toEqual([expect.stringMatching(/^stops: .*--server-side=false/)]);
    const flags = { ...HELM, ...ADMIN, clientSide: true };
    expect((await check([nameless({ "helm.sh/hook-delete-policy": "hook-failed" })], flags)).allowed).toBe(true);
    expect((await check([nameless()], flags)).allowed).toBe(false);
  });

  test("--wait follows what a Deployment makes", async () => {
    expect(needs(await check([deployment()], HELM), "wait")).toEqual([]);
    const waited = needs(await check([deployment()], { ...HELM, wait: true }), "wait").join();
    expect(waited).toMatch(/list on pods.*list, watch on deployments.*list on replicasets/);
  });

  test("an upgrade and an uninstall delete by name, and spare what is kept", async () => {
    const previous = [map("old"), annotated(map("kept"), { "helm.sh/resource-policy": "keep" }), map("same")];
    const upgrade = await check([map("same")], { ...HELM, previous });
    expect(needs(upgrade, "write", "remove").toSorted()).toEqual([
      'delete, get on configmaps named "old" @default',
      'get, patch on configmaps named "same" @default',
    ]);
    const deletions = needs(await check(previous, { ...HELM, uninstall: true }), "remove").join();
    expect(deletions).toMatch(/delete.*"old"/);
    expect(deletions).not.toContain("kept");
  });

  test("only an uninstall spares what is kept in another spelling", async () => {
    const kept = annotated(map("m"), { "helm.sh/resource-policy": "Keep" });
    expect(needs(await check([], { ...HELM, previous: [kept] }), "remove").join()).toContain("delete");
    expect(needs(await check([kept], { ...HELM, uninstall: true }), "remove")).toEqual([]);
  });

  test("a hook that names an unknown event is dropped whole", async () => {
    expect(needs(await check([hook(map("m"), "pre-install,crd-install")], HELM), "write")).toEqual([]);
    expect(needs(await check([hook(map("m"), "pre-install,test-success")], HELM), "write")).not.toEqual([]);
  });

  test("Helm 3 reads a hook that it deletes, and posts a namespace or a CRD that exists", async () => {
    const writes = async (objects, flags) => needs(await check(objects, { ...HELM, ...flags }), "write").join();
    const lasting = hook(map("m"), "pre-install", { "helm.sh/hook-delete-policy": "hook-failed" });
    expect(await writes([hook(map("m"), "pre-install")])).toContain("get");
    expect(await writes([lasting])).not.toContain("get");
    expect(await writes([], { createNamespace: true })).toContain("create on namespaces");
    const sources = liveModel([definition]);
    expect(await writes([{ ...definition, file: "c/crds/d.yaml" }], { sources })).toMatch(/create on custom.*get/);
  });

  test("an uninstall deletes custom resources after the binding that would have allowed it", async () => {
    const rules = [{ apiGroups: ["zoo.io"], resources: ["mice"], verbs: ["delete"] }];
    const roleRef = { apiGroup: GROUP, kind: "ClusterRole", name: "keeper" };
    const own = object(`${GROUP}/v1`, "ClusterRoleBinding", "b", {
      roleRef,
      subjects: [{ kind: "User", name: "jane" }],
    });
    const sources = [definition, object(`${GROUP}/v1`, "ClusterRole", "keeper", { rules })];
    const result = await check([own, mouse], { ...HELM, sources, uninstall: true });
    expect(needs(result, "remove").join()).toContain("delete on mice");
  });

  test.each([
    ["hook-failed", [expect.stringMatching(/^stops: .*runs again/)]],
    ["hook-succeeded", []],
    ["hook-failed,before-hook-creation", []],
  ])("a hook that runs twice with the policy %s", async (policy, expected) => {
    const twice = hook(map("m"), "pre-install,pre-upgrade", { "helm.sh/hook-delete-policy": policy });
    expect(refused(await check([twice], { ...HELM, ...ADMIN, clientSide: true }))).toEqual(expected);
    expect((await check([twice], { ...HELM, ...ADMIN })).allowed).toBe(true);
  });

  test("the namespace of --create-namespace comes with the roles", async () => {
    const { roles, refusals } = await check([map("m")], { ...HELM, defaultNamespace: "shop", createNamespace: true });
    expect([roles[0].kind, roles[0].metadata.name, refusals]).toEqual(["Namespace", "shop", []]);
  });

  test("a custom resource needs its CRD in crds/", async () => {
    const chart = (folder) => [{ ...definition, file: `c/${folder}/d.yaml` }, mouse];
    expect((await check(chart("crds"), { ...HELM, ...ADMIN })).allowed).toBe(true);
    expect((await check(chart("templates"), { ...HELM, ...ADMIN })).allowed).toBe(false);
  });

  test("roles that the install itself deletes are no answer", async () => {
    const objects = [hook(object("v1", "Namespace", "shop"), "pre-install"), map("m")];
    expect(refused(await check(objects, { ...HELM, defaultNamespace: "shop" }))).toEqual([
      expect.stringMatching(/^stops: even with the roles/),
    ]);
  });
});

test("roles hold in a namespace that only the earlier version tells of", async () => {
  const inShop = { ...map("m"), metadata: { name: "m", namespace: "shop" } };
  for (const previous of [[object("v1", "Namespace", "shop")], [inShop]]) {
    const { roles, refusals } = await check([inShop], { previous });
    expect([roles.map(({ kind }) => kind), refusals]).toEqual([["Role", "RoleBinding"], []]);
  }
});

test("--prune deletes by name only if it knows what was there", async () => {
  const deletions = async (flags) =>
    needs(await check([map("m")], { prune: true, ...flags }), "remove").filter((text) => text.includes("delete"));
  expect(await deletions({ previous: [map("old"), role] })).toEqual(['delete on configmaps named "old" @default']);
  expect((await deletions({})).join()).toMatch(/delete on .*secrets/);
});

describe("checks inside a write", () => {
  const policy = (spec) =>
    object("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy", "p", {
      spec: {
        matchConstraints: {
          resourceRules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["configmaps"] }],
        },
        validations: [{ expression: "object.metadata.name != 'bad'" }],
        ...spec,
      },
    });
  const bound = (spec = {}) =>
    object("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicyBinding", "p", {
      spec: { policyName: "p", validationActions: ["Deny"], ...spec },
    });

  test.each([
    [undefined, []],
    [{ apiVersion: "v1", kind: "Secret" }, ["get on secrets @"]],
    [{ apiVersion: "zoo.io/v1", kind: "Mouse" }, ["get on * in zoo.io @"]],
  ])("a policy with the parameters %j", async (paramKind, expected) => {
    const result = await check([policy({ paramKind })]);
    expect([needs(result, "check"), result.refusals]).toEqual([expected, []]);
  });

  test("an upgrade reads a binding's parameters again, but not a policy's", async () => {
    const paramRef = { name: "x", namespace: "default", parameterNotFoundAction: "Allow" };
    const objects = [policy({ paramKind: { apiVersion: "v1", kind: "Secret" } }), bound({ paramRef })];
    const result = await check(objects, { method: "server-side", previous: objects });
    expect(needs(result, "check")).toEqual(['get on secrets named "x" @default']);
  });

  test("a parameter kind is found among the sources' CRDs", async () => {
    const result = await check([policy({ paramKind: { apiVersion: "zoo.io/v1", kind: "Mouse" } })], {
      sources: [definition],
    });
    expect(needs(result, "check")).toEqual(["get on mice in zoo.io @"]);
  });

  test.each([
    [true, ['update on deployments/finalizers in apps named "d" @default']],
    [false, []],
  ])("an owner with blockOwnerDeletion %s", async (blockOwnerDeletion, expected) => {
    const ownerReferences = [{ apiVersion: "apps/v1", kind: "Deployment", name: "d", uid: "1", blockOwnerDeletion }];
    expect(needs(await check([{ ...map("m"), metadata: { name: "m", ownerReferences } }]), "check")).toEqual(expected);
  });

  test("the sources' policies judge the install", async () => {
    const result = await check([map("good"), map("bad")], { ...ADMIN, sources: [policy({}), bound()] });
    expect([result.allowed, result.refusals.map(({ object }) => object.name)]).toEqual([false, ["bad"]]);
  });

  const paramRef = { name: "m", namespace: "default", parameterNotFoundAction: "Deny" };
  const OF_MAPS = { paramKind: { apiVersion: "v1", kind: "ConfigMap" } };
  const annotated = { ...map("m"), metadata: { name: "m", annotations: { on: "1" } } };

  test.each([
    ["are in no source", [policy(OF_MAPS)]],
    [
      "are of a kind that no source defines",
      [policy({ paramKind: { apiVersion: "zoo.io/v1", kind: "Mouse" } }), mouse],
    ],
    [
      "are annotations",
      [policy({ ...OF_MAPS, validations: [{ expression: "params.metadata.annotations.on == '1'" }] }), annotated],
    ],
  ])("a policy whose parameters %s leaves undecided only what it matches", async (_, objects) => {
    const flags = { ...ADMIN, sources: [...objects, bound({ paramRef })] };
    const matched = await check([map("a")], flags);
    expect([isUndecided(matched), matched.refusals, matched.unproven]).toEqual([
      true,
      [],
      [expect.stringContaining("Binding p, whose")],
    ]);
    expect(await check([role], flags)).toMatchObject({ allowed: true, warnings: [] });
    const warning = [...objects, bound({ paramRef, validationActions: ["Warn"] })];
    expect((await check([map("a")], { ...ADMIN, sources: warning })).allowed).toBe(true);
  });

  test("a policy sees the label that Helm adds, which a hook lacks", async () => {
    const expression = "object.metadata.labels['app.kubernetes.io/managed-by'] == 'Helm'";
    const flags = { ...ADMIN, ...HELM, sources: [policy({ validations: [{ expression }] }), bound()] };
    expect((await check([map("a")], flags)).allowed).toBe(true);
    expect((await check([hook(map("a"), "pre-install")], flags)).allowed).toBe(false);
  });

  test.each([
    ["has(object.metadata.labels.team)", false],
    ["object.metadata.labels.owner == 'helm'", true],
  ])("with the policy %s on Secrets, Helm can record its release: %s", async (expression, allowed) => {
    const resourceRules = [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["secrets"] }];
    const sources = [policy({ matchConstraints: { resourceRules }, validations: [{ expression }] }), bound()];
    expect((await check([map("a")], { ...ADMIN, ...HELM, sources })).allowed).toBe(allowed);
  });
});

describe("what nobody may write", () => {
  const rebound = { ...binding, roleRef: { ...binding.roleRef, name: "other" } };
  const secret = (type) => object("v1", "Secret", "s", { type });
  const baseline = {
    ...object("v1", "Namespace", "default"),
    metadata: { name: "default", labels: { "pod-security.kubernetes.io/enforce": "baseline" } },
  };
  const pvc = (storage) =>
    object("v1", "PersistentVolumeClaim", "v", {
      spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage } } },
    });
  const service = (spec) => object("v1", "Service", "s", { spec: { ports: [{ port: 53 }], ...spec } });
  const HOST = { hostPID: true };
  const account = object("v1", "ServiceAccount", "sa");

  test.each([
    ["a changed roleRef", [rebound], { sources: [binding] }, /^stops: .*roleRef.*delete the binding/],
    ["a changed roleRef in an upgrade", [rebound], { ...HELM, previous: [binding] }, /^stops: .*roleRef/],
    ["a changed selector", [deployment({}, "b")], { sources: [deployment()] }, /^stops: spec.selector is immutable/],
    ["a changed type", [secret("a/b")], { sources: [secret("Opaque")] }, /^stops: type is immutable/],
    ["a PVC that shrinks", [pvc("1Gi")], { previous: [pvc("2Gi")] }, /^stops: .*storage/],
    ["a changed Job", [job({ hostname: "h" })], { previous: [job()] }, /^stops: .*immutable/],
    ["an unknown field", [map("m", { date: {} })], {}, /^stops: .*unknown field "date"/],
    ["a version that is gone", [{ ...job(), apiVersion: "batch/v1beta1" }], {}, /^stops: .*write batch\/v1$/],
    [
      "a manifest too large for its annotation",
      [map("m", { data: { a: "x".repeat(300_000) } })],
      {},
      /^stops: .*--server-side/,
    ],
    [
      "a pod against Pod Security",
      [object("v1", "Pod", "p", { spec: template(HOST).spec })],
      { sources: [baseline] },
      /^stops: .*PodSecurity/,
    ],
    ["a Deployment's pods", [deployment(HOST)], { sources: [baseline] }, /^goes on: .*PodSecurity/],
    [
      "pods that are awaited",
      [deployment(HOST)],
      { ...HELM, wait: true, sources: [baseline] },
      /^stops: .*PodSecurity/,
    ],
    ["a Job that is not awaited", [job(HOST)], { ...HELM, wait: true, sources: [baseline] }, /^goes on: .*PodSecurity/],
    [
      "a Job that is",
      [job(HOST)],
      { ...HELM, wait: true, waitForJobs: true, sources: [baseline] },
      /^stops: .*PodSecurity/,
    ],
    [
      "a hook before its ServiceAccount",
      [account, hook(job({ serviceAccountName: "sa" }), "pre-install")],
      HELM,
      /^stops: .*"sa" not found/,
    ],
    ["an object of no release", [account], { ...HELM, sources: liveModel([account]) }, /^stops: .*--take-ownership/],
    [
      "an object of another release",
      [account],
      { ...HELM, release: "web", sources: ownedBy("db", "default") },
      /^stops: .*release db/,
    ],
    [
      "an object of a release elsewhere",
      [account],
      { ...HELM, sources: ownedBy("web", "shop") },
      /^stops: .*namespace shop/,
    ],
    [
      "what an earlier hook left",
      [account],
      { ...HELM, previous: [hook(account, "pre-install")] },
      /^stops: .*was a hook/,
    ],
    [
      "rules beside an aggregationRule",
      [{ ...aggregate, rules: [] }],
      { method: "server-side" },
      /^goes on: .*--force-conflicts/,
    ],
    ["an object twice, which is created", [map("m"), map("m")], { ...HELM, clientSide: true }, /^stops: .*twice/],
    [
      "a namespace that the cluster lacks",
      [map("m")],
      { defaultNamespace: "shop", sources: liveModel([]) },
      /^stops: namespace shop/,
    ],
  ])("%s", async (_, objects, flags, pattern) => {
    const result = await check(objects, { ...ADMIN, ...flags });
    expect(refused(result)).toEqual([expect.stringMatching(pattern)]);
    expect(result.allowed).toBe(!result.refusals[0].stopsInstall);
  });

  test.each([
    ["other subjects", [{ ...binding, subjects: [{ kind: "User", name: "x" }] }], { sources: [binding] }],
    ["a hook that is made anew", [hook(rebound, "pre-upgrade")], { ...HELM, previous: [hook(binding, "pre-install")] }],
    ["a workload that exists", [deployment({ hostname: "h" })], { sources: liveModel([deployment()]) }],
    ["an object of this release", [account], { ...HELM, release: "web", sources: ownedBy("web", "default") }],
    ["an object of a release in this namespace", [account], { ...HELM, sources: ownedBy("web", "default") }],
    ["an object twice, which is applied", [map("m"), map("m")], HELM],
    [
      "what an earlier hook removed",
      [account],
      { ...HELM, previous: [hook(account, "pre-install", { "helm.sh/hook-delete-policy": "hook-succeeded" })] },
    ],
    ["rules beside an aggregationRule, client-side", [{ ...aggregate, rules: [] }], {}],
    ["an empty uid", [{ ...role, metadata: { name: "r", uid: "", resourceVersion: "" } }], {}],
    ["a pod within its level", [object("v1", "Pod", "p", { spec: template().spec })], { sources: [baseline] }],
    ["a hook after its ServiceAccount", [account, hook(job({ serviceAccountName: "sa" }), "post-install")], HELM],
    ["a PVC that grows", [pvc("2Gi")], { previous: [pvc("1Gi")] }],
    ["a PVC that Helm grows", [pvc("2Gi")], { ...HELM, previous: [pvc("1Gi")] }],
    ["an address of the cluster's own range", [service({ clusterIP: "172.20.0.10" })], {}],
    [
      "both families",
      [service({ type: "NodePort", ipFamilyPolicy: "RequireDualStack", ports: [{ port: 1, nodePort: 80 }] })],
      HELM,
    ],
    ["classes that may exist", [deployment({ priorityClassName: "high", runtimeClassName: "vm" })], {}],
  ])("but not %s", async (_, objects, flags) => {
    expect(await check(objects, { ...ADMIN, ...flags })).toMatchObject({ allowed: true, refusals: [] });
  });
});

const verdictOf = (result) => (isUndecided(result) ? "unknown" : result.allowed);

describe.each([
  ["before it", (all, namespace) => [...all, namespace]],
  ["after it", (all, namespace) => [namespace, ...all]],
  ["without it", (all) => all],
])("a namespace's objects count when the sources have them %s", (_, arrange) => {
  const namespace = object("v1", "Namespace", "shop");
  const bound = (name) => ({
    ...binding,
    metadata: { name: "b", namespace: "shop" },
    roleRef: { apiGroup: GROUP, kind: "ClusterRole", name },
    subjects: [{ kind: "User", name: "jane" }],
  });
  const flags = { defaultNamespace: "shop", sources: arrange([bound("admin")], namespace) };

  test("for what they allow", async () => {
    expect(await check([map("m")], flags)).toMatchObject({ allowed: true, missing: [] });
  });

  test("for what cannot be changed", async () => {
    expect(refused(await check([bound("view")], { ...ADMIN, ...flags }))).toEqual([expect.stringContaining("roleRef")]);
  });

  test("and the namespace may still have to be created", async () => {
    const { missing } = await check([namespace], flags);
    expect(missing.flatMap(({ permissions }) => permissions.flatMap(({ rule }) => rule.verbs))).toContain("create");
  });
});

describe("what the sources do not tell", () => {
  test.each([{ uid: "1" }, { resourceVersion: "7" }])("whether an exported %j still holds", async (precondition) => {
    const result = await check([{ ...role, metadata: { name: "r", ...precondition } }], ADMIN);
    expect([verdictOf(result), result.unproven]).toEqual([
      "unknown",
      [expect.stringContaining("in.yaml:1: with a uid")],
    ]);
  });

  const SHOP = { defaultNamespace: "shop" };
  const inShop = { ...role, metadata: { name: "r", namespace: "shop" } };
  const asAccount = deployment({ serviceAccountName: "sa" });

  test.each([
    ["a kind that nothing defines", [mouse], {}, "unknown"],
    ["a kind that the cluster has no CRD for", [mouse], { sources: liveModel([]) }, "unknown"],
    ["a kind that the sources define", [mouse], { sources: [definition] }, true],
    ["a CRD and its resource in one run", [definition, mouse], {}, "unknown"],
    ["the same in a cluster that lacks the CRD", [definition, mouse], { sources: liveModel([]) }, false],
    ["the same in one that has it", [definition, mouse], { sources: liveModel([definition]) }, true],
    ["a namespace that nothing has", [map("m")], SHOP, "unknown"],
    ["such a namespace, accepted", [map("m")], { ...SHOP, acceptBlindSpots: true }, true],
    ["such a namespace, without the roles", [map("m")], { ...SHOP, groups: [], acceptBlindSpots: true }, false],
    ["a namespace in which the sources have an object", [map("m")], { ...SHOP, sources: [inShop] }, true],
    ["the account of awaited pods", [asAccount], { ...HELM, wait: true }, "unknown"],
    ["the account of other pods", [asAccount], HELM, true],
    ["manifests that were read in part", [map("m")], { isPartial: true }, "unknown"],
  ])("%s", async (_, objects, flags, verdict) => {
    expect(verdictOf(await check(objects, { ...ADMIN, ...flags }))).toBe(verdict);
  });
});

describe("other versions of Kubernetes", () => {
  const env = [{ name: "A", valueFrom: { fileKeyRef: { volumeName: "v", path: "a", key: "A" } } }];
  const fromFile = { containers: [{ name: "c", image: "i", env }], volumes: [{ name: "v", emptyDir: {} }] };
  const tolerant = deployment({ tolerations: [{ key: "k", operator: "Gt", value: "1" }] });
  const baseline = object("v1", "Namespace", "default");
  baseline.metadata.labels = { "pod-security.kubernetes.io/enforce": "baseline" };
  const range = object("networking.k8s.io/v1", "ServiceCIDR", "more", { spec: { cidrs: ["10.9.0.0/24"] } });

  test.each([
    ["1.34", "a variable from a file", deployment(fromFile), false],
    ["1.35", "a variable from a file", deployment(fromFile), true],
    ["1.35", "such a variable against Pod Security", deployment({ ...fromFile, hostPID: true }), false],
    ["1.34", "a value that 1.34 does not know", tolerant, false],
    ["1.36", "a value that 1.34 does not know", tolerant, "unknown"],
    ["1.36", "a container without an image", deployment({ containers: [{ name: "c" }] }), false],
    ["1.36", "a changed roleRef", { ...binding, roleRef: { ...binding.roleRef, name: "other" } }, false],
    ["1.30", "a kind that came later", range, false],
    ["1.34", "a kind that came later", range, true],
  ])("%s with %s", async (version, _, manifest, verdict) => {
    const flags = { ...ADMIN, ...HELM, wait: true, sources: modelOf([baseline, binding], version) };
    expect(verdictOf(await check([manifest], flags))).toBe(verdict);
  });
});

test("no webhook of the manifests is called", async () => {
  const rules = [{ apiGroups: [""], apiVersions: ["v1"], operations: ["*"], resources: ["configmaps"] }];
  const webhook = {
    name: "a.b.example",
    clientConfig: { url: "https://127.0.0.1:1" },
    sideEffects: "None",
    admissionReviewVersions: ["v1"],
    rules,
  };
  const configuration = object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "w", {
    webhooks: [webhook],
  });
  expect(await check([configuration, map("m")], ADMIN)).toMatchObject({ allowed: true, refusals: [] });
});
