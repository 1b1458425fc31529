import { expect, test } from "vitest";
import { CONFIG_MAPS } from "../../../../src/model/types/core.ts";
import { createObject } from "../../../../src/registry/verbs/create.ts";
import { LazyObject } from "../../../../src/registry/write/lazy.ts";
import { offlineContext } from "../../../../src/sources/inventory/as-stored.ts";
import { definition, WIDGET_DEFINITION, WIDGETS, widget } from "../../../support/definitions.ts";
import { pathOf, testEngine } from "../../../support/engine.ts";
import { folderWith } from "../../../support/folder.ts";
import { startServer } from "../../../support/server.ts";

const MAPS = "/api/v1/namespaces/default/configmaps";
const TRY = `${MAPS}?dryRun=All`;
const ON_MAPS = { operations: ["CREATE"], apiGroups: [""], apiVersions: ["v1"], resources: ["configmaps"] };
const ON_ALL = { operations: ["*"], apiGroups: ["*"], apiVersions: ["*"], resources: ["*/*"] };

const map = (name = "it", data = {}, labels = {}) => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name, namespace: "default", labels },
  data,
});
const checks = (...expressions) => ({ validations: expressions.map((expression) => ({ expression })) });
const param = (ref) => ({ paramRef: { parameterNotFoundAction: "Deny", ...ref } });
const REFUSE_ALL = { ...checks("false"), matchConstraints: { resourceRules: [ON_ALL] } };

function policy(spec, bound = {}, name = "p") {
  const common = { apiVersion: "admissionregistration.k8s.io/v1", metadata: { name } };
  return [
    { ...common, kind: "ValidatingAdmissionPolicy", spec: { matchConstraints: { resourceRules: [ON_MAPS] }, ...spec } },
    {
      ...common,
      kind: "ValidatingAdmissionPolicyBinding",
      spec: { policyName: name, validationActions: ["Deny"], ...bound },
    },
  ];
}

async function annotationsOf({ registry }) {
  const annotations = new Map();
  const call = offlineContext(registry.catalog.preferred(CONFIG_MAPS), "default");
  const annotate = (key, value) => void (annotations.has(key) || annotations.set(key, value));
  await createObject(registry, { ...call, caller: { ...call.caller, annotate } }, LazyObject.of(map()));
  return Object.fromEntries(annotations);
}

test("a policy and its binding count from the write that changes them", async () => {
  const { admin, create } = await testEngine();
  const [rule, binding] = policy(checks("false"));
  await create(rule);
  expect((await admin.post(TRY, map())).code).toBe(201);
  await create(binding);
  const racing = await Promise.all([1, 2, 3].map(() => admin.post(TRY, map())));
  expect(racing.map(({ code }) => code)).toEqual([422, 422, 422]);
  expect(racing[0]?.body.message).toContain("Policy 'p' with binding 'p' denied request: failed expression: false");
  await admin.patch(pathOf(rule), { spec: checks("object.metadata.name == 'it'") });
  expect([(await admin.post(TRY, map())).code, (await admin.post(TRY, map("b"))).code]).toEqual([201, 422]);
  await admin.delete(pathOf(rule));
  expect((await admin.post(TRY, map("b"))).code).toBe(201);
});

test.each(["policy", "binding"])(
  "the resourceNames of a %s hold for the items of a deleted collection",
  async (place) => {
    const { admin, create } = await testEngine();
    const rules = (more) => ({ resourceRules: [{ ...ON_MAPS, operations: ["DELETE"], ...more }] });
    const named = rules({ resourceNames: ["kept"] });
    const [matchConstraints, matchResources] = place === "policy" ? [named, undefined] : [rules({}), named];
    await create(map("kept", {}, { set: "a" }), map("free", {}, { set: "b" }));
    await create(policy({ ...checks("false"), matchConstraints }, { matchResources }));
    const remove = async (set) => (await admin.delete(`${MAPS}?labelSelector=set=${set}`)).code;
    expect([await remove("a"), await remove("b")]).toEqual([422, 200]);
    expect([(await admin.get(`${MAPS}/kept`)).code, (await admin.get(`${MAPS}/free`)).code]).toEqual([200, 404]);
  },
);

test("selected custom parameters count from their writes, and from their definition's", async () => {
  const { admin, create, idle } = await testEngine();
  const spec = { ...checks("params.spec.open == true"), paramKind: { apiVersion: "example.com/v1", kind: "Widget" } };
  await create(policy(spec, param({ selector: { matchLabels: { gate: "yes" } } })));
  const code = async () => (await admin.post(TRY, map())).code;
  expect((await admin.post(TRY, map())).body.message).toContain("is not served");
  await create(definition());
  await admin.post(WIDGETS, widget("a", { open: true }, { labels: { gate: "yes" } }));
  await admin.post(WIDGETS, widget("b"));
  expect(await code()).toBe(201);
  await admin.patch(`${WIDGETS}/b`, { metadata: { labels: { gate: "yes" } } });
  expect(await code()).toBe(422);
  const defaulted = definition({ spec: { type: "object", properties: { open: { type: "boolean", default: true } } } });
  await admin.patch(WIDGET_DEFINITION, { spec: defaulted.spec });
  await idle();
  expect(await code()).toBe(201);
  await admin.delete(WIDGETS);
  expect((await admin.post(TRY, map())).body.message).toContain("no params found");
});

test("a server starts, answers reviews and can be repaired under a policy that refuses everything", async () => {
  const before = await testEngine();
  const view = "/apis/rbac.authorization.k8s.io/v1/clusterroles/view";
  await before.admin.delete(view);
  const binding = await before.create(policy(REFUSE_ALL));
  await before.stop();
  const { admin } = await testEngine({ journal: before.journal, generated: before.generated, clock: before.clock });
  expect([(await admin.get(view)).code, (await admin.post(MAPS, map())).code]).toEqual([200, 422]);
  const review = { apiVersion: "authentication.k8s.io/v1", kind: "TokenReview", spec: { token: "alice" } };
  expect((await admin.post("/apis/authentication.k8s.io/v1/tokenreviews", review)).code).toBe(201);
  expect((await admin.delete(pathOf(binding))).code).toBe(200);
  expect((await admin.post(MAPS, map())).code).toBe(201);
});

test("manifests with such a policy apply at each start", async () => {
  const folder = folderWith({
    "all.json": JSON.stringify({ apiVersion: "v1", kind: "List", items: [map(), ...policy(REFUSE_ALL)] }),
  });
  for (const _ of [1, 2]) {
    const server = await startServer(["--data-dir", `${folder}/data`, "-f", `${folder}/all.json`]);
    expect(server.url).toMatch(/^https:/);
    await server.stop();
  }
});

test("the plug-in can be turned off", async () => {
  const { admin, create } = await testEngine({ options: { disableAdmissionPlugins: ["ValidatingAdmissionPolicy"] } });
  await create(policy(checks("false")));
  expect((await admin.post(MAPS, map())).code).toBe(201);
});

test("Audit records the first failure, and annotations join their distinct values", async () => {
  const engine = await testEngine();
  await engine.create(
    ["a", "b", "c"].map((name) => map(name, { team: name === "a" ? "red" : "blue" }, { param: "yes" })),
  );
  const auditAnnotations = Object.entries({ team: "string(params.data.team)", none: "null", blank: "' '" }).map(
    ([key, valueExpression]) => ({ key, valueExpression }),
  );
  const spec = {
    ...checks("true", "1 > 2", "false"),
    auditAnnotations,
    paramKind: { apiVersion: "v1", kind: "ConfigMap" },
  };
  await engine.create(
    policy(spec, { ...param({ selector: { matchLabels: { param: "yes" } } }), validationActions: ["Audit"] }),
  );
  const failure = { message: "failed expression: 1 > 2", policy: "p", binding: "p", expressionIndex: 1 };
  expect(await annotationsOf(engine)).toEqual({
    "p/team": "red, blue",
    "validation.policy.admission.k8s.io/validation_failure": JSON.stringify([
      { ...failure, validationActions: ["Audit"] },
    ]),
  });
});

test("a binding's validations share one budget", async () => {
  const { admin, create } = await testEngine();
  const asking = (count) => checks(...Array(count).fill("authorizer.path('/').check('get').allowed()"));
  const [rule] = policy(asking(28));
  await create(policy(asking(28)));
  expect((await admin.post(TRY, map())).code).toBe(201);
  await admin.patch(pathOf(rule), { spec: asking(29) });
  expect((await admin.post(TRY, map())).body.message).toContain("shared cost limit");
});

test("a refusal keeps the warnings of later policies", async () => {
  const { admin, create } = await testEngine();
  await create(policy(checks("false"), {}, "a"), policy(checks("1 >\n2"), { validationActions: ["Warn"] }, "b"));
  const { code, headers } = await admin.post(TRY, map());
  expect([code, headers.warning]).toEqual([422, [expect.stringContaining("binding 'b': failed expression: 1 > 2")]]);
});

test("a change of a policy's parameter kind, and any update of a binding, needs the right to read the parameters", async () => {
  const { as, create } = await testEngine();
  const rbac = { apiVersion: "rbac.authorization.k8s.io/v1", metadata: { name: "author" } };
  const [rule, binding] = policy(
    { ...checks("true"), paramKind: { apiVersion: "v1", kind: "Secret" } },
    param({ name: "a" }),
  );
  await create(rule, binding, [
    {
      ...rbac,
      kind: "ClusterRole",
      rules: [{ verbs: ["patch"], apiGroups: ["admissionregistration.k8s.io"], resources: ["*"] }],
    },
    {
      ...rbac,
      kind: "ClusterRoleBinding",
      roleRef: { kind: "ClusterRole", name: "author" },
      subjects: [{ kind: "User", name: "alice" }],
    },
  ]);
  const code = async (object, spec) => (await as("alice").patch(pathOf(object), { spec })).code;
  expect([await code(rule, { failurePolicy: "Ignore" }), await code(rule, { paramKind: { kind: "Pod" } })]).toEqual([
    200, 422,
  ]);
  expect(await code(binding, { validationActions: ["Warn"] })).toBe(422);
  expect([await code(binding, param({ name: "b" })), await code(binding, { policyName: "q" })]).toEqual([422, 422]);
});

test.for([
  ["spec.auditAnnotations[0].key", { auditAnnotations: [{ key: "a b", valueExpression: "'a'" }] }],
  ["spec.auditAnnotations[0].valueExpression", { auditAnnotations: [{ key: "a", valueExpression: "1" }] }],
  ["spec.paramKind.apiVersion", { paramKind: { apiVersion: "a/b/c", kind: "A" } }],
  ["spec.variables[0].name", { variables: [{ name: "in", expression: "1" }] }],
  ["spec.validations[0].expression", { validations: [{}] }],
  ["spec.matchConditions[0].expression", { matchConditions: [{ name: "a", expression: "params == null" }] }],
] as const)("a policy is refused for its %s", async ([field, spec]) => {
  const { admin } = await testEngine();
  const [rule] = policy({ ...checks("true"), ...spec });
  const { body } = await admin.post("/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies", rule);
  expect(body.details.causes.map((cause) => cause.field)).toEqual([field]);
});
