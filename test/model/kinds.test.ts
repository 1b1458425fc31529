import { expect, test } from "vitest";
import { cloneDefaultPolicy } from "../../src/model/default-policy.ts";
import { BUILT_IN_TYPES, builtInType, builtInTypeOfKind } from "../../src/model/kinds.ts";
import { objectMetaSchema, schemaOf } from "../../src/model/schema.ts";

const POD = builtInType("pods");

function fieldAt(kind, path) {
  let field = { schema: schemaOf(kind) };
  for (const name of path.split(".")) field = (field.schema.items ?? field.schema).fields.get(name);
  return field;
}

test("an id gives the preferred version, and a kind the version asked for", () => {
  expect(builtInType("horizontalpodautoscalers.autoscaling").version).toBe("v2");
  expect(builtInTypeOfKind("autoscaling/v1", "HorizontalPodAutoscaler").version).toBe("v1");
  expect(builtInTypeOfKind("events.k8s.io/v1", "Event").id).toBe("events.events.k8s.io");
  expect(builtInTypeOfKind("v1", "Deployment")).toBeUndefined();
  expect(() => builtInType("deployments")).toThrow("not a built-in resource");
});

test("the default policy is a fresh copy, with roles before bindings", () => {
  cloneDefaultPolicy()[0].object.metadata.name = "changed";
  const objects = cloneDefaultPolicy().map(({ object }) => object);
  expect(objects[0].metadata.name).toBe("admin");
  expect(objects.findLastIndex((o) => !o.roleRef)).toBe(objects.findIndex((o) => o.roleRef) - 1);
  expect(JSON.stringify(objects)).not.toMatch(/"(uid|resourceVersion|creationTimestamp|managedFields)"/);
});

test("everything that can be a body has a schema with a kind", () => {
  const subresources = BUILT_IN_TYPES.flatMap((type) => type.subresources.map(({ kind }) => kind));
  const kinds = [
    ...BUILT_IN_TYPES,
    ...subresources.filter(({ kind }) => !kind.endsWith("Options")),
    { group: "policy", version: "v1beta1", kind: "Eviction" },
    { group: "example.com", version: "v9", kind: "DeleteOptions" },
  ];
  expect(kinds.filter((kind) => !schemaOf(kind)?.fields.has("kind"))).toEqual([]);
  expect(fieldAt(POD, "metadata").schema).toBe(objectMetaSchema());
});

test.each([{ version: "v2" }, { kind: "constructor" }, { version: "__proto__" }])("no schema for %o", (change) => {
  expect(schemaOf({ ...POD, ...change })).toBeUndefined();
});

test("fields say how they merge and who can own them", () => {
  expect(fieldAt(POD, "spec.volumes")).toMatchObject({ patchStrategy: ["merge", "retainKeys"], mergeKey: "name" });
  expect(fieldAt(POD, "spec.ephemeralContainers.ports").schema.keys).toEqual([
    { name: "containerPort", default: 0 },
    { name: "protocol", default: "TCP" },
  ]);
  expect(fieldAt(POD, "metadata.finalizers").schema.listType).toBe("set");
  expect(fieldAt(POD, "spec.tolerations").schema.listType).toBe("atomic");
  const atomic = (path) => fieldAt(POD, path).schema.atomic;
  expect(["spec.nodeSelector", "metadata.labels"].map(atomic)).toEqual([true, false]);
  expect(fieldAt(builtInType("deployments.apps"), "spec.selector").schema.atomic).toBe(true);
  expect(fieldAt(builtInType("persistentvolumes"), "spec.claimRef").schema.atomic).toBe(false);
});
