// What the sources must hold before a policy counts, and what is kept of them.
import { describe, expect, test } from "vitest";
import { unjudgedPolicies } from "../../../../src/analysis/reach/policies/unjudged.ts";
import { AccessModel } from "../../../../src/analysis/shared/access-model.ts";
import { buildInventory } from "../../../../src/sources/inventory/builder.ts";
import { formatSnapshot, readSnapshot } from "../../../../src/sources/inventory/snapshot.ts";
import { configMap, object, secret, serviceAccount } from "../../../parity/lib/objects.mjs";
import { modelOf } from "../../../support/access-model.ts";
import { definition } from "../../../support/definitions.ts";
import { ALICE, grant, RBAC, rule } from "../../../support/reach.ts";
import { on, policy, reachIn } from "./objects.ts";

const mintsIn = (namespace) => grant(ALICE, namespace, rule("create", "serviceaccounts/token"));
const guard = (expression = "false", options = {}) =>
  policy("guard", on("CREATE", "serviceaccounts/token"), expression, options);
const isOpen = (objects, version = undefined) =>
  reachIn([...mintsIn("shop"), ...objects], version).claims.includes("token-request: ServiceAccount shop/keeper");
const taking = (apiVersion, kind, expression, paramRef = { name: "limits" }) =>
  guard(expression, {
    paramKind: { apiVersion, kind },
    binding: { paramRef: { ...paramRef, parameterNotFoundAction: "Deny" } },
  });
const throughSnapshot = ({ inventory }, manifests = []) => {
  const base = readSnapshot({ object: JSON.parse(formatSnapshot(inventory)), file: "snapshot.json", line: 1 });
  return new AccessModel(
    buildInventory(
      manifests.map((each) => ({ object: each, file: "a.yaml", line: 1 })),
      { base },
    ),
  );
};

describe("a policy that a server would not take closes nothing", () => {
  test.each([
    ["another validation that does not compile", guard(["false", "object."])],
    ["a validation that is not surely a bool", guard(["false", "object.spec"])],
    ["a condition that does not compile", guard("false", { matchConditions: [{ name: "a", expression: "nobody" }] })],
    [
      "two conditions of one name",
      guard("false", { matchConditions: Array(2).fill({ name: "a", expression: "true" }) }),
    ],
    [
      "a message that does not compile",
      guard("false", { validations: [{ expression: "false", messageExpression: "1" }] }),
    ],
    [
      "an audit annotation that does not compile",
      guard("false", { auditAnnotations: [{ key: "a", valueExpression: "1" }] }),
    ],
    ["an unknown reason", guard("false", { validations: [{ expression: "false", reason: "No" }] })],
    ["an unknown failure policy", guard("false", { failurePolicy: "fail" })],
    ["Deny together with Warn", guard("false", { binding: { validationActions: ["Deny", "Warn"] } })],
  ])("%s", (_, objects) => {
    expect(isOpen(guard())).toBe(false);
    expect(isOpen(objects)).toBe(true);
  });

  test.each([
    ["false", "1.29", "1.30"],
    ["!isIP('::1')", "1.30", "1.31"],
    ["format.dns1123Label().validate('a').hasValue()", "1.31", "1.32"],
    ["[1].all(i, v, v == 2)", "1.32", "1.33"],
    ["!isSemver('1.0.0')", "1.33", "1.34"],
  ])("%s in %s, unlike in %s", (expression, before, since) => {
    expect([before, since].map((version) => isOpen(guard(expression), version))).toEqual([true, false]);
  });
});

test("the labels of a namespace that no manifest declares are not known, but its name is", () => {
  const claims = (namespaceSelector) =>
    reachIn([...mintsIn("far"), serviceAccount("far", "a"), ...guard("false", { match: { namespaceSelector } })])
      .claims;
  expect(claims({ matchExpressions: [{ key: "exempt", operator: "DoesNotExist" }] })).toEqual(
    expect.arrayContaining(["token-request: ServiceAccount far/a"]),
  );
  expect(claims({ matchLabels: { "kubernetes.io/metadata.name": "far" } })).not.toContain(
    "token-request: ServiceAccount far/a",
  );
});

test("whoever may make a namespace picks its name", () => {
  const reachesNode = (expression) =>
    reachIn([
      ...grant(ALICE, null, rule("create", "pods"), rule("create", "namespaces")),
      ...policy("guard", on("CREATE", "pods"), expression),
    ]).steps.some(({ gain }) => gain.kind === "node");
  expect(reachesNode("request.namespace.startsWith('sandbox-')")).toBe(true);
  expect(reachesNode("false")).toBe(false);
});

test("whoever may make a role picks its name", () => {
  const [roles, bindings] = [`clusterroles.${RBAC}`, `clusterrolebindings.${RBAC}`];
  const isAdmin = (expression) =>
    reachIn([
      ...grant(ALICE, null, rule("create patch escalate", roles), rule("create", bindings)),
      ...policy("roles", on("CREATE UPDATE", roles), "object.metadata.name.startsWith('team-')"),
      ...policy("bindings", on("CREATE", bindings), expression),
    ]).clusterAdmin;
  expect(isAdmin("object.roleRef.name.startsWith('team-')")).toBe(true);
  expect(isAdmin("object.roleRef.kind != 'ClusterRole'")).toBe(false);
});

describe("parameters", () => {
  const widget = (spec, labels = {}) =>
    object("example.com/v1", "Widget", "limits", "shop", { spec, metadata: { labels } });
  const BY_WIDGET = "!(request.name in params.spec.denied) || has(params.spec.off)";

  test("a custom one counts with its CRD, and a field that it lacks may have a default", () => {
    const listed = taking("example.com/v1", "Widget", "!(request.name in params.spec.denied)");
    expect(isOpen([definition(), widget({ denied: ["keeper"] }), ...listed])).toBe(false);
    expect(isOpen([definition(), widget({ denied: ["other"] }), ...listed])).toBe(true);
    expect(isOpen([widget({ denied: ["keeper"] }), ...listed])).toBe(true);
    expect(
      isOpen([definition(), widget({ denied: ["keeper"] }), ...taking("example.com/v1", "Widget", BY_WIDGET)]),
    ).toBe(true);
  });

  test("one is found by a selector, in the namespace of the request", () => {
    const selected = taking("v1", "ConfigMap", "params.data.denied != request.name", {
      selector: { matchLabels: { a: "b" } },
    });
    const limits = (namespace, labels) =>
      configMap(namespace, "any", { data: { denied: "keeper" }, metadata: { labels } });
    expect(isOpen([limits("shop", { a: "b" }), ...selected])).toBe(false);
    expect(isOpen([limits("other", { a: "b" }), ...selected])).toBe(true);
    expect(isOpen([limits("shop", { a: "c" }), ...selected])).toBe(true);
  });

  test("a value that is filled in later is not known", () => {
    const only = taking("v1", "ConfigMap", "params.data.allowed == request.name");
    expect(isOpen([configMap("shop", "limits", { data: { allowed: "helper" } }), ...only])).toBe(false);
    expect(isOpen([configMap("shop", "limits", { data: { allowed: ["$", "{WHO}"].join("") } }), ...only])).toBe(true);
  });

  test("a snapshot keeps what the policy mentions of a ConfigMap, and nothing of a Secret", () => {
    const data = { denied: "keeper", password: "hunter2" };
    const model = modelOf([
      configMap("shop", "limits", { data }),
      ...taking("v1", "ConfigMap", "params.data.denied == ''"),
    ]);
    expect(throughSnapshot(model).inventory.policyContext.parameters).toMatchObject([
      { data: { denied: "keeper", password: null } },
    ]);
    expect(throughSnapshot(model, [configMap("shop", "limits")]).inventory.policyContext.parameters).toMatchObject([
      { data: {} },
    ]);
    const bySecret = [
      secret("shop", "limits", { stringData: data }),
      ...taking("v1", "Secret", "params.data.password == ''"),
    ];
    expect(formatSnapshot(modelOf(bySecret).inventory)).not.toMatch(/hunter2|aHVudGVy/);
  });
});

test("Kyverno's and Gatekeeper's policies are named, or else their CRDs tell of them", () => {
  const crds = [
    definition({ group: "kyverno.io", names: { plural: "clusterpolicies", kind: "ClusterPolicy" } }),
    definition({ group: "constraints.gatekeeper.sh", names: { plural: "k8sroot", kind: "K8sRoot" } }),
  ];
  const policies = [
    object("kyverno.io/v1", "Policy", "no-root", "shop"),
    object("constraints.gatekeeper.sh/v1beta1", "K8sRoot", "all"),
    object("kyverno.io/v2", "PolicyException", "not-a-policy", "shop"),
  ];
  const named = ["Gatekeeper's K8sRoot all", "Kyverno's Policy shop/no-root"];
  expect(unjudgedPolicies(modelOf([definition()]))).toEqual([]);
  expect(unjudgedPolicies(modelOf(crds))).toEqual(["Kyverno's policies", "Gatekeeper's policies"]);
  expect(unjudgedPolicies(modelOf([...crds, ...policies]))).toEqual(named);
  expect(unjudgedPolicies(throughSnapshot(modelOf(policies)))).toEqual(named);
});
