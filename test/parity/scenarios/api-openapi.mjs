// The definitions of /openapi/v2, and the answers to a dry run and an apply that tools built on them rely on.
import { configMap, object } from "../lib/objects.mjs";

const TEXT = { type: "string" };
const OPEN = { "x-kubernetes-preserve-unknown-fields": true };
const EMBEDDED = { type: "object", "x-kubernetes-embedded-resource": true };
const WITH_A = { type: "object", required: ["a"], properties: { a: TEXT } };
const FIELDS = {
  color: { ...TEXT, enum: ["red", "yes"], default: "red", example: "red", title: "C", maxLength: 9, pattern: "^.*$" },
  size: { type: "number", format: "double", minimum: 0.5, maximum: 9, exclusiveMaximum: true, multipleOf: 0.5 },
  set: { type: "array", items: TEXT, minItems: 1, maxItems: 3, "x-kubernetes-list-type": "set" },
  port: { "x-kubernetes-int-or-string": true, anyOf: [{ type: "integer" }, TEXT] },
  closed: WITH_A,
  nullable: { ...WITH_A, nullable: true },
  nullableList: { type: "array", items: TEXT, nullable: true },
  nullableMap: { type: "object", additionalProperties: TEXT, nullable: true },
  nullableValues: { type: "object", required: ["a"], additionalProperties: { ...TEXT, nullable: true } },
  anyValues: { type: "object", additionalProperties: true },
  open: { ...WITH_A, ...OPEN },
  openList: { type: "array", items: TEXT, ...OPEN },
  openText: { ...TEXT, ...OPEN },
  embedded: { ...EMBEDDED, properties: { spec: { type: "object", minProperties: 1 } } },
  embeddedOpen: { ...EMBEDDED, ...OPEN },
};
const SPEC = {
  type: "object",
  required: ["color", "nullable"],
  properties: FIELDS,
  "x-kubernetes-validations": [{ rule: "true" }],
};
const SCHEMAS = {
  v1: { type: "object", required: ["spec"], properties: { metadata: { type: "object" }, spec: SPEC } },
  v2: { type: "object", properties: { a: TEXT }, ...OPEN },
  v3: { type: "object" },
  unserved: { type: "object" },
};
const BUILT_IN = [
  "io.k8s.api.apps.v1.DeploymentList",
  "io.k8s.api.apps.v1.RollingUpdateDeployment",
  "io.k8s.api.autoscaling.v1.Scale",
  "io.k8s.api.core.v1.Pod",
  "io.k8s.api.core.v1.ServicePort",
  "io.k8s.api.rbac.v1.RoleRef",
  "io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.CustomResourceSubresourceStatus",
  "io.k8s.apimachinery.pkg.api.resource.Quantity",
  "io.k8s.apimachinery.pkg.apis.meta.v1.ListMeta",
  "io.k8s.apimachinery.pkg.util.intstr.IntOrString",
];

/** Without descriptions, and with `required` in one order. */
const essence = (schema) =>
  JSON.parse(JSON.stringify(schema ?? null), (key, value) => {
    if (key === "required") return value.toSorted();
    return key === "description" ? undefined : value;
  });

export default async function (t) {
  const { admin } = t;
  const versions = Object.entries(SCHEMAS).map(([name, openAPIV3Schema]) => ({
    name,
    served: name !== "unserved",
    storage: name === "v1",
    schema: { openAPIV3Schema },
  }));
  const spec = { group: "example.com", scope: "Cluster", names: { plural: "widgets", kind: "Widget" }, versions };
  await t.create(
    object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.example.com", undefined, { spec }),
  );
  const { definitions, paths } = await t.until(async () => {
    const { body } = await admin.get("/openapi/v2");
    return "com.example.v1.Widget" in body.definitions && body;
  });
  for (const name of BUILT_IN) await t.see(name, { schema: essence(definitions[name]) });
  for (const name of [...Object.keys(SCHEMAS).map((version) => `${version}.Widget`), "v1.WidgetList"])
    await t.see(name, { schema: essence(definitions[`com.example.${name}`]) });
  for (const path of ["/api/v1/namespaces/{namespace}/pods/{name}", "/apis/example.com/v1/widgets/{name}"]) {
    const { patch } = paths[path];
    await t.see(`patch of ${path}`, {
      kind: patch["x-kubernetes-group-version-kind"],
      consumes: patch.consumes.toSorted(),
      query: ["dryRun", "fieldValidation"].filter((wanted) => patch.parameters.some(({ name }) => name === wanted)),
    });
  }

  const MAPS = "/api/v1/namespaces/default/configmaps";
  const map = (resourceVersion) => configMap("default", "a", { metadata: { resourceVersion } });
  await t.see("a dry run with a version", admin.post(`${MAPS}?dryRun=All`, map("5")), (body) => body.metadata.name);
  await t.see("it stores nothing", admin.get(`${MAPS}/a`));
  await t.see(
    "a create with a version",
    admin.post(MAPS, map("5")).then(({ body }) => /resourceVersion should not be set on objects/.test(body.message)),
  );
  await t.see("a create with the version 0", admin.post(MAPS, map("0")), (body) => body.metadata.resourceVersion > 0);
  await t.see("a dry run with a version and a name that is taken", admin.post(`${MAPS}?dryRun=All`, map("5")));

  const undeclared = ({ body }) => body.message?.includes("field not declared in schema") ?? false;
  const widget = (spec) => object("example.com/v1", "Widget", "a", undefined, { spec: { nullable: null, ...spec } });
  for (const [name, sent] of [
    ["an unknown field", configMap("default", "b", { colour: "red" })],
    ["an unknown custom field", widget({ colour: "red" })],
    ["a preserved custom field", widget({ open: { a: "a", colour: "red" } })],
  ])
    await t.see(`apply with ${name}`, admin.patch(`${t.path(sent)}?fieldManager=a`, sent, "apply").then(undeclared));
}
