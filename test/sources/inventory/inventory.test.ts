import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { AccessModel } from "../../../src/analysis/shared/access-model.ts";
import { resourceAttributesFor } from "../../../src/model/attributes.ts";
import { onlyRoot } from "../../../src/sources/inventory/inventory.ts";
import { loadInventories } from "../../../src/sources/load.ts";
import { modelOf } from "../../support/access-model.ts";
import { folderWith } from "../../support/folder.ts";

const RBAC = "rbac.authorization.k8s.io/v1";
const READ = { apiGroups: [""], resources: ["secrets"], verbs: ["get"] };
const EXPORTED = { uid: "1", creationTimestamp: "2025-01-01T00:00:00Z", resourceVersion: "7" };
const role = (rules = [READ], more = {}) => ({
  apiVersion: RBAC,
  kind: "Role",
  metadata: { name: "r" },
  rules,
  ...more,
});
const binding = {
  apiVersion: RBAC,
  kind: "RoleBinding",
  metadata: { name: "b" },
  roleRef: { kind: "Role", name: "r" },
  subjects: [{ kind: "User", name: "ana" }],
};
const pod = (spec = {}, metadata = {}) => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name: "p", ...metadata },
  spec: { nodeName: "n", containers: [{ name: "c", image: "i" }], ...spec },
});
const account = {
  apiVersion: "v1",
  kind: "ServiceAccount",
  metadata: { name: "default" },
  imagePullSecrets: [{ name: "pull" }],
};
const gets = (model, user, resource, name, namespace = "default") =>
  model.decide({ user, action: resourceAttributesFor("get", resource, { namespace, name }) }).decision === "allow";
const anaGets = (model, namespace = "default") =>
  gets(model, { username: "ana", groups: [] }, "secrets", "s", namespace);
const nodeGets = (model, resource, name) =>
  gets(model, { username: "system:node:n", groups: ["system:nodes"] }, resource, name);

async function read(text, defaultNamespace = undefined) {
  const paths = [join(folderWith({ "a.yaml": text }), "a.yaml")];
  return new AccessModel(onlyRoot(await loadInventories({ paths, defaultNamespace })));
}

describe("objects from files", () => {
  test("get the server's defaults and the default namespace", async () => {
    const model = await read(JSON.stringify([role(), binding]), "shop");
    expect([anaGets(model, "shop"), anaGets(model), model.inventory.problems]).toEqual([true, false, []]);
  });

  test.each([
    ["one rule without verbs", role([READ, { ...READ, verbs: [] }]), /rules\[1\].verbs/],
    ["a word for a list", role([{ ...READ, verbs: "get" }]), /must be a list/],
    ["a version that is gone", role([READ], { apiVersion: `${RBAC}beta1` }), /write apiVersion: rbac.*\/v1 /],
    ["no group", role([READ], { apiVersion: "v1" }), /has no Role in v1/],
    ["a kind in lower case", role([READ], { kind: "role" }), /kind: Role/],
  ])("a role with %s grants nothing, and is reported", (_, refused, message) => {
    const model = modelOf([binding, refused]);
    expect(anaGets(model)).toBe(false);
    expect(model.inventory.problems).toMatchObject([
      { problem: "refused", line: 2, message: expect.stringMatching(message) },
    ]);
  });

  test("a custom kind with a familiar name is neither read nor reported", () => {
    const model = modelOf([binding, role([READ], { apiVersion: "iam.example.com/v1" })]);
    expect([anaGets(model), model.inventory.problems]).toEqual([false, []]);
  });

  test("a misspelt field is dropped, which widens the rule", () => {
    const model = modelOf([binding, role([{ ...READ, resourceName: ["other"] }])]);
    expect(anaGets(model)).toBe(true);
    expect(model.inventory.problems).toMatchObject([{ problem: "dropped-field", field: "rules[0].resourceName" }]);
  });

  test("the last of two counts, unless it is refused", () => {
    expect(anaGets(modelOf([binding, role(), role([{}])]))).toBe(true);
    const model = modelOf([binding, role(), role([])]);
    expect(anaGets(model)).toBe(false);
    expect(model.inventory.problems).toMatchObject([{ problem: "duplicate", line: 3 }]);
  });

  test("a key that is written twice in an item is reported", async () => {
    const list = stringify({ apiVersion: "v1", kind: "List", items: [binding, role()] });
    const model = await read(`${list}    rules: []\n`);
    expect(anaGets(model)).toBe(false);
    expect(model.inventory.problems).toMatchObject([{ problem: "duplicate", kind: "Role", field: "rules" }]);
  });

  test("a default role is there until a file replaces it", () => {
    const rulesOf = (...objects) => modelOf(objects).rbac.roleRules("ClusterRole", "", "view");
    expect(rulesOf().length).toBeGreaterThan(5);
    expect(rulesOf(role([READ], { kind: "ClusterRole", metadata: { name: "view" } }))).toEqual([READ]);
  });
});

describe("pods", () => {
  test("get what admission adds, wherever their account is declared", () => {
    const model = modelOf([pod(), account]);
    expect([nodeGets(model, "secrets", "pull"), nodeGets(model, "configmaps", "kube-root-ca.crt")]).toEqual([
      true,
      true,
    ]);
    expect(nodeGets(modelOf([pod({ automountServiceAccountToken: false })]), "configmaps", "kube-root-ca.crt")).toBe(
      false,
    );
  });

  test("from a dump are not admitted again, and keep their ephemeral containers", () => {
    const spec = { ephemeralContainers: [{ name: "debug", image: "i", envFrom: [{ secretRef: { name: "s" } }] }] };
    const model = modelOf([account, pod(spec, EXPORTED)]);
    expect([nodeGets(model, "secrets", "s"), nodeGets(model, "secrets", "pull")]).toEqual([true, false]);
    expect(nodeGets(modelOf([pod(spec)]), "secrets", "s")).toBe(false);
  });

  test("that admission refuses tie nothing to their node", () => {
    const mirror = pod({ imagePullSecrets: [{ name: "s" }] }, { annotations: { "kubernetes.io/config.mirror": "" } });
    const model = modelOf([mirror]);
    expect([nodeGets(model, "secrets", "s"), model.inventory.problems.length]).toEqual([false, 1]);
  });
});

describe("the lines of rules", () => {
  const annotations = { note: "rules:\n- a\n- b\n" };
  const rules = ["first", "second"].map((name) => ({ apiGroups: [name], resources: ["x"], verbs: ["get"] }));
  const object = role(rules, { metadata: { name: "r", annotations } });
  const list = { apiVersion: "v1", items: [binding, object], kind: "List" };

  test.each([
    ["YAML", `# note\n---\n${stringify(object)}`, 1],
    ["YAML with flush dashes", stringify(object, { indentSeq: false }), 1],
    ["a YAML list", stringify(list, { indentSeq: false }), 1],
    ["JSON", JSON.stringify(object, undefined, 2), 2],
    ["a JSON list", JSON.stringify(list, undefined, 2), 2],
    ["a JSON array", JSON.stringify(list.items, undefined, 2), 2],
  ])("in %s", async (_, text, linesBeforeGroup) => {
    const lineOf = (word) => text.split("\n").findIndex((line) => line.includes(word)) + 1 - linesBeforeGroup;
    const { origin } = (await read(text)).find({ kind: "Role", namespace: "default", name: "r" });
    expect(origin.ruleLines).toEqual([lineOf("first"), lineOf("second")]);
  });
});

describe("bulk that is not parsed", () => {
  const filler = "x".repeat(5000);

  test("a definition still gives its names and subresources", async () => {
    const version = {
      schema: { openAPIV3Schema: { description: filler } },
      name: "v1",
      served: true,
      subresources: { status: {} },
    };
    const spec = {
      group: "a.example",
      scope: "Namespaced",
      names: { kind: "Toy", plural: "toys", shortNames: ["ty"] },
      versions: [version],
    };
    const definition = {
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      metadata: { name: "toys.a.example" },
      spec,
    };
    expect((await read(stringify(definition))).inventory.extraTypes).toMatchObject([
      { id: "toys.a.example", singular: "toy", shortNames: ["ty"], subresources: [{ name: "status" }] },
    ]);
  });

  test("a role cannot pass as another kind", async () => {
    const disguised = `${stringify(role()).replace("kind:", '"kind":')}note:\n  "${filler}\nkind: ConfigMap\nend: here"\n`;
    expect(anaGets(await read(`${disguised}---\n${stringify(binding)}`))).toBe(true);
  });

  test("a missing --- after a large ConfigMap is still noticed", async () => {
    const map = stringify({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "m" }, data: { filler } });
    await expect(read(map + stringify(role()))).rejects.toThrow(/`kind` twice/);
  });

  test("the items of a list are read whatever its kind", async () => {
    const list = { apiVersion: "v1", kind: "List", note: { filler }, items: [role(), binding] };
    expect(anaGets(await read(stringify(list, { indentSeq: false })))).toBe(true);
  });
});

test("an object past the server's own bounds counts, since a real cluster accepts it", () => {
  const many = (count, make) => Array.from({ length: count }, (_, i) => make(`n${i}`));
  const name = "r".repeat(3000);
  const metadata = { name, labels: Object.fromEntries(many(2001, (key) => [key, ""])) };
  const model = modelOf([
    role(
      many(10_001, (each) => ({ ...READ, resourceNames: [each] })),
      { metadata },
    ),
    { ...binding, roleRef: { kind: "Role", name }, subjects: many(10_001, (each) => ({ kind: "User", name: each })) },
    pod({ imagePullSecrets: many(5001, (each) => ({ name: each })) }),
  ]);
  expect(model.inventory.problems).toEqual([]);
  expect(gets(model, { username: "n10000", groups: [] }, "secrets", "n10000")).toBe(true);
  expect(gets(model, { username: "system:node:n", groups: ["system:nodes"] }, "secrets", "n5000")).toBe(true);
});
