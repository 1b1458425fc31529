// Who may choose a policy's parameters, custom kinds as parameters, failing audit annotations, and the cost limit.
import { configMap, namespace, object } from "../lib/objects.mjs";
import { grant, inCase, policy, seeFaults, user } from "./support/access.mjs";

const MAPS = { apiVersion: "v1", kind: "ConfigMap" };
const check = (expression) => ({ validations: [{ expression }] });
const param = (ref) => ({ paramRef: { parameterNotFoundAction: "Deny", ...ref } });
const noting = (valueExpression) => ({ auditAnnotations: [{ key: "a", valueExpression }] });
const warn = { validationActions: ["Warn"] };
const TEN = "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]";
const nested = (depth) => (depth === 0 ? "true" : `${TEN}.all(v${depth}, ${nested(depth - 1)})`);

const AUTHORS = {
  nobody: [],
  "one-map": grant("lab", "one-map", user("one-map"), "get configmaps named a"),
  "lab-maps": grant("lab", "lab-maps", user("lab-maps"), "get configmaps"),
  "lab-lister": grant("lab", "lab-lister", user("lab-lister"), "list configmaps"),
  "all-maps": grant(null, "all-maps", user("all-maps"), "get configmaps"),
  "core-group": grant(null, "core-group", user("core-group"), "get *"),
  everything: grant(null, "everything", user("everything"), "get *:*"),
};
const bound = (policyName, ref) => policy("new", {}, { policyName, ...param(ref) })[1];
const WRITES = {
  "a policy on config maps": policy("new", { ...check("true"), paramKind: MAPS })[0],
  "a policy on an unknown kind": policy("new", { ...check("true"), paramKind: { ...MAPS, kind: "Absent" } })[0],
  "a binding to one map": bound("maps", { namespace: "lab", name: "a" }),
  "a binding with a selector": bound("maps", { namespace: "lab", selector: {} }),
  "a binding without a namespace": bound("maps", { name: "a" }),
  "a binding to a missing policy": bound("absent", { namespace: "lab", name: "a" }),
  "a binding to a policy without a kind": bound("cheap", { namespace: "lab", name: "a" }),
};
const CASES = {
  custom: [
    { ...check("params.spec.most == 3"), paramKind: { apiVersion: "example.com/v1", kind: "Limit" } },
    param({ name: "a" }),
  ],
  "annotation-null": [noting("null")],
  "annotation-fails": [noting("string(object.data.absent)"), warn],
  "annotation-fails-ignored": [{ ...noting("string(object.data.absent)"), failurePolicy: "Ignore" }],
  "annotation-asks": [noting("string(authorizer.path('/').check('get').allowed())")],
  cheap: [check(nested(3))],
  costly: [check(nested(7))],
  "costly-ignored": [{ ...check(nested(7)), failurePolicy: "Ignore" }],
};
const spec = { type: "object", default: {}, properties: { most: { type: "integer", default: 3 } } };
const LIMITS = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "limits.example.com", undefined, {
  spec: {
    group: "example.com",
    scope: "Cluster",
    names: { plural: "limits", kind: "Limit" },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: "object", properties: { spec } } },
      },
    ],
  },
});

export default async function (t) {
  const writers = { kind: "Group", name: "system:authenticated" };
  await t.create(namespace("lab"), LIMITS, policy("maps", { ...check("true"), paramKind: MAPS })[0]);
  await t.create(Object.values(AUTHORS).flat(), grant(null, "write", writers, "create admissionregistration.k8s.io:*"));
  await t.until(async () => (await t.admin.get("/apis/example.com/v1/limits")).code === 200);
  await t.must(t.admin.post("/apis/example.com/v1/limits", object("example.com/v1", "Limit", "a")));
  await t.create(Object.entries(CASES).flatMap(([name, parts]) => policy(name, ...parts)));
  await t.settle(3500);

  for (const author of Object.keys(AUTHORS))
    for (const [label, body] of Object.entries(WRITES))
      await seeFaults(
        t,
        `${author}: ${label}`,
        t.admin.with({ "impersonate-user": author }).post(`${t.collection(body)}?dryRun=All`, body),
      );

  const write = (name) =>
    t.admin.post("/api/v1/namespaces/lab/configmaps?dryRun=All", configMap("lab", "it", inCase(name)));
  // Upstream learns of a new kind at its next look at discovery, up to 30 seconds later.
  for (let tries = 0; tries < 40 && (await write("custom")).code !== 201; tries++) await t.settle(1000);
  for (const name of Object.keys(CASES)) await t.see(name, write(name));
}
