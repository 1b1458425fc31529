import { describe, expect, test } from "vitest";
import { expandCarriers } from "../../../src/sources/carriers/index.ts";
import { buildInventory } from "../../../src/sources/inventory/builder.ts";

const RBAC = "rbac.authorization.k8s.io";
const readSecrets = { apiGroups: [""], resources: ["secrets"], verbs: ["get"] };
const object = (apiVersion, kind, name, namespace?, fields = {}) => ({
  apiVersion,
  kind,
  metadata: { name, ...(namespace && { namespace }) },
  ...fields,
});
const adminBinding = object(`${RBAC}/v1`, "ClusterRoleBinding", "admins", undefined, {
  roleRef: { apiGroup: RBAC, kind: "ClusterRole", name: "cluster-admin" },
  subjects: [{ kind: "User", name: "eve" }],
});

function expand(objects, defaultNamespace?) {
  const manifests = objects.map((object, index) => ({ object, file: "in.yaml", line: index + 1 }));
  return expandCarriers(manifests, defaultNamespace);
}

/** What a server would store, which must be all of it. */
function stored(objects, defaultNamespace?) {
  const { items, problems } = buildInventory(expand(objects, defaultNamespace).manifests, { defaultNamespace });
  expect(problems).toEqual([]);
  return items.filter(({ origin }) => origin.from === "file").map(({ object, origin }) => ({ ...object, origin }));
}

/** Each as `subject: resources in namespace`, or with the role's name where it is not among the objects. */
function grants(objects, defaultNamespace?) {
  const all = stored(objects, defaultNamespace);
  return all.flatMap(({ roleRef, subjects = [], metadata: { namespace } }) => {
    const role = all.find(({ kind, metadata }) => kind === roleRef?.kind && metadata.name === roleRef.name);
    const what = role?.rules.flatMap((rule) => rule.resources).join("+") ?? `${roleRef?.kind} ${roleRef?.name}`;
    return subjects.map((to) => `${to.namespace ?? to.kind}/${to.name}: ${what} in ${namespace || "all"}`);
  });
}

describe("a ClusterServiceVersion", () => {
  const permissions = [{ serviceAccountName: "tool", rules: [readSecrets] }];
  const csv = (install, spec = {}, namespace = "tools", name = "tool.v1") =>
    object("operators.coreos.com/v1alpha1", "ClusterServiceVersion", name, namespace, {
      spec: { install: { strategy: "deployment", spec: install }, ...spec },
    });
  const modes = (supported) => ({ installModes: [{ type: "AllNamespaces", supported }] });
  const group = (spec, namespace = "tools") =>
    object("operators.coreos.com/v1", "OperatorGroup", "g", namespace, { spec });
  const pod = { serviceAccountName: "tool", containers: [{ name: "app", image: "app" }] };
  const labels = { app: "tool" };
  const deployments = [
    { name: "tool", spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod } } },
  ];
  const everywhere = ["tools/tool: secrets+namespaces in all"];

  test.each([
    ["clusterPermissions", [csv({ clusterPermissions: permissions })], ["tools/tool: secrets in all"]],
    ["permissions", [csv({ permissions }, modes(false))], ["tools/tool: secrets in tools"]],
    ["permissions that AllNamespaces may widen", [csv({ permissions }, modes(true))], everywhere],
    ["a global OperatorGroup", [csv({ permissions }), group({})], everywhere],
    [
      "an OperatorGroup with a selector",
      [csv({ permissions }), group({ selector: { matchLabels: labels } })],
      everywhere,
    ],
    [
      "an OperatorGroup with targets",
      [csv({ permissions }, modes(true)), group({ targetNamespaces: ["shop"] })],
      ["tools/tool: secrets in tools", "tools/tool: secrets in shop"],
    ],
    [
      "another namespace's OperatorGroup",
      [csv({ permissions }, modes(true)), group({ targetNamespaces: ["shop"] }, "shop")],
      everywhere,
    ],
  ])("grants by %s", (_, objects, expected) => {
    expect(grants(objects)).toEqual(expected);
  });

  test("makes its accounts and Deployments once, at its own line", () => {
    const install = { permissions, clusterPermissions: permissions, deployments };
    const made = stored([group({}), csv(install), csv(install, {}, "tools", "tool.v2")]);
    expect(made.filter(({ kind }) => !kind.includes("Role"))).toMatchObject([
      { kind: "ServiceAccount", metadata: { namespace: "tools", name: "tool" }, origin: { file: "in.yaml", line: 2 } },
      { kind: "Deployment", spec: { template: { spec: { serviceAccountName: "tool" } } }, origin: { line: 2 } },
    ]);
  });

  test("leaves a ServiceAccount of the bundle as it is", () => {
    const account = object("v1", "ServiceAccount", "tool", "tools", { automountServiceAccountToken: false });
    const accounts = stored([account, csv({ permissions })]).filter(({ kind }) => kind === "ServiceAccount");
    expect(accounts).toMatchObject([{ automountServiceAccountToken: false }]);
  });

  test("adds its own APIs to the default roles, and lets their server delegate", () => {
    const owned = [{ group: "a.example", name: "things", version: "v1", deploymentName: "tool" }];
    const objects = [csv({ deployments }, { apiservicedefinitions: { owned } })];
    expect(stored(objects).find(({ metadata }) => metadata.labels?.[`${RBAC}/aggregate-to-view`]).rules).toEqual([
      { apiGroups: ["a.example"], resources: ["things"], verbs: ["get", "list", "watch"] },
    ]);
    expect(grants(objects)).toContain("tools/tool: ClusterRole system:auth-delegator in all");
  });

  test("takes the user's namespace for the placeholder, or says that it has none", () => {
    const bundle = [csv({ permissions }, {}, "placeholder")];
    expect(grants(bundle, "ops")).toEqual(["ops/tool: secrets in ops"]);
    expect(expand(bundle, "ops").blindSpots).toEqual([]);
    expect(grants(bundle)).toEqual(["default/tool: secrets in default"]);
    expect(expand(bundle).blindSpots).toMatchObject([{ type: "unfilled-variable", line: 1 }]);
  });
});

describe("OpenShift", () => {
  const GROUP = "authorization.openshift.io/v1";
  const binding = (fields) => object(GROUP, "RoleBinding", "b", "shop", { roleRef: { name: "edit" }, ...fields });
  const template = (objects, parameters: object[] = [], namespace?) =>
    object("template.openshift.io/v1", "Template", "t", namespace, { objects, parameters });
  const ann = [{ kind: "User", name: "ann" }];

  test.each([
    [
      { subjects: [{ kind: "SystemGroup", name: "system:authenticated" }] },
      "Group/system:authenticated: ClusterRole edit",
    ],
    [{ userNames: ["system:serviceaccount:ci:bot"], subjects: ann }, "ci/bot: ClusterRole edit"],
    [{ groupNames: ["devs"], userNames: null }, "Group/devs: ClusterRole edit"],
    [{ subjects: ann, userNames: null, roleRef: { name: "own", namespace: "shop" } }, "User/ann: Role own"],
    [{ subjects: ann, roleRef: { kind: "Role", name: "admin" } }, "User/ann: ClusterRole admin"],
  ])("a binding with %j", (fields, expected) => {
    expect(grants([binding(fields)])).toEqual([`${expected} in shop`]);
  });

  test("a role's rules get their groups, and are split where they mix resources and URLs", () => {
    const rules = [
      { verbs: ["*"], resources: ["*"], attributeRestrictions: null },
      { verbs: ["get"], resources: ["pods"], nonResourceURLs: ["/logs"] },
      { ...readSecrets, attributeRestrictions: { kind: "IsPersonalSubjectAccessReview" } },
    ];
    expect(stored([object(GROUP, "ClusterRole", "r", undefined, { rules })])[0].rules).toEqual([
      { apiGroups: ["*"], verbs: ["*"], resources: ["*"] },
      { apiGroups: [""], verbs: ["get"], resources: ["pods"] },
      { verbs: ["get"], nonResourceURLs: ["/logs"] },
    ]);
  });

  test("a Template is processed with its defaults, and keeps a parameter that has none", () => {
    const made = { ...binding({ roleRef: { name: `\${ROLE}` }, userNames: `\${{USERS}}` }), apiVersion: "v1" };
    const parameters = [{ name: "ROLE", value: "admin" }, { name: "USERS", value: '["ann"]' }, { name: "WHO" }];
    expect(grants([template([made], parameters)])).toEqual(["User/ann: ClusterRole admin in shop"]);
    const [unfilled] = expand([template([binding({ userNames: [`\${WHO}`] })], parameters)]).manifests;
    expect(unfilled).toMatchObject({ line: 1, object: { subjects: [{ name: `\${WHO}` }] } });
  });

  test("a Template's objects go to its project, and not to the catalog", () => {
    const objects = [{ ...binding({ subjects: ann }), metadata: { name: "b" } }];
    expect(grants([template(objects, [], "web")])).toEqual(["User/ann: ClusterRole edit in web"]);
    expect(grants([template(objects, [], "openshift")], "ops")).toEqual(["User/ann: ClusterRole edit in ops"]);
  });

  test.each([[{ metadata: {} }], [object("argoproj.io/v1alpha1", "Application", "app")]])(
    "a Template with %j is a blind spot",
    (entry) => {
      expect(expand([template([entry])]).blindSpots).toMatchObject([{ object: { kind: "Template" } }]);
    },
  );
});

describe("an unknown kind", () => {
  const custom = (spec) => object("example.com/v1", "Thing", "x", "a", { spec });
  const kyverno = (rule) => object("kyverno.io/v1", "ClusterPolicy", "p", undefined, { spec: { rules: [rule] } });
  const onBindings = { any: [{ resources: { kinds: ["ClusterRoleBinding"] } }] };
  const asText = `apiVersion: ${RBAC}/v1\nkind: ClusterRoleBinding\nroleRef: {name: cluster-admin}\n`;

  test.each([
    ["an embedded binding", custom({ forProvider: { manifest: adminBinding } })],
    ["policy rules", custom({ rbac: { extra: [readSecrets] } })],
    ["a role and subjects", custom({ roleRef: { name: "admin" }, subjects: [{ name: "eve" }] })],
    ["a binding as text", custom({ steps: [{ manifest: asText }] })],
    ["an embedded release", custom({ base: object("helm.crossplane.io/v1beta1", "Release", "r", "", { spec: {} }) })],
    ["a Subscription", object("operators.coreos.com/v1alpha1", "Subscription", "s", "a", { spec: { name: "x" } })],
    ["a chart of k3s", object("helm.cattle.io/v1", "HelmChart", "c", "a", { spec: { chart: "x" } })],
    ["a generated binding", kyverno({ generate: { kind: "RoleBinding", data: {} } })],
    ["a generated kind that is a variable", kyverno({ generate: { kind: "{{ request.object.data.kind }}" } })],
    ["a mutated binding", kyverno({ match: onBindings, mutate: { patchesJson6902: "[]" } })],
  ])("with %s is a blind spot", (_, carrier) => {
    const message = expect.stringContaining(carrier.kind);
    expect(expand([carrier]).blindSpots).toMatchObject([{ type: "unknown-kind", file: "in.yaml", line: 1, message }]);
  });

  test.each([
    ["an ordinary spec", custom({ size: 3, resources: { limits: { cpu: 1 } } })],
    ["a reference to a role", custom({ target: { apiVersion: `${RBAC}/v1`, kind: "ClusterRole", name: "view" } })],
    ["alerting rules", custom({ groups: [{ rules: [{ alert: "Down", expr: "up == 0" }] }] })],
    ["an audit policy", custom({ rules: [{ level: "None", verbs: ["get"], nonResourceURLs: ["/healthz"] }] })],
    ["a binding that is only judged", kyverno({ match: onBindings, validate: { pattern: adminBinding } })],
    ["a generated NetworkPolicy", kyverno({ generate: { kind: "NetworkPolicy", data: {} } })],
    ["a namesake of an installer", object("messaging.knative.dev/v1", "Subscription", "s", "a", { spec: {} })],
    ["text that no tool applies", object("v1", "ConfigMap", "c", "a", { data: { "example.yaml": asText } })],
    [
      "a schema",
      object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "c", "", { spec: { default: readSecrets } }),
    ],
  ])("with %s is none", (_, ordinary) => {
    expect(expand([ordinary]).blindSpots).toEqual([]);
  });

  test("changes with the ConfigMap that it installs, and not with its place or its labels", () => {
    const spec = { resources: [{ kind: "ConfigMap", name: "addons" }] };
    const set = object("addons.cluster.x-k8s.io/v1beta1", "ClusterResourceSet", "s", "a", { spec });
    const map = (name, text) => object("v1", "ConfigMap", name, "a", { data: { text } });
    const digest = (...objects) => expand(objects).blindSpots[0]?.digest;
    const labelled = { ...set, metadata: { ...set.metadata, labels: { team: "a" } } };
    expect(digest(map("other", "x"), map("addons", ""), labelled)).toBe(digest(set, map("addons", "")));
    expect(digest(set, map("addons", asText))).not.toBe(digest(set, map("addons", "")));
  });
});
