import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { loadEngine } from "../../src/library/index.ts";
import { run } from "../cli/support.ts";
import { folderWith } from "../support/folder.ts";

const RBAC = "rbac.authorization.k8s.io";
const rbac = (kind, name, rest) => ({ apiVersion: `${RBAC}/v1`, kind, metadata: { name }, ...rest });
const role = (rule = {}) =>
  rbac("Role", "r", { rules: [{ apiGroups: ["", "apps"], resources: ["*"], verbs: ["get"], ...rule }] });
const binding = (kind = "Role", name = "r", subject = { kind: "ServiceAccount", name: "web" }) =>
  rbac("RoleBinding", "b", { roleRef: { apiGroup: RBAC, kind, name }, subjects: [subject] });
const load = (...objects) => loadEngine({ objects, defaultNamespace: "shop" });
const PODS = { verb: "get", resource: "pods", namespace: "shop" };
const ASKED = { user: "system:serviceaccount:shop:web", ...PODS };

test.each([
  [{}, true],
  [{ resource: "deploy", name: "a" }, true],
  [{ resource: "jobs" }, false],
  [{ verb: "list" }, false],
  [{ namespace: "other" }, false],
  [{ namespace: undefined }, false],
  [{ resource: "nodes" }, false],
  [{ user: "web" }, false],
  [{ user: "web", groups: ["system:masters"] }, true],
])("decide and explain agree on %j", async (change, allowed) => {
  const engine = await load(role(), binding());
  expect(engine.decide({ ...ASKED, ...change })).toBe(allowed);
  expect(engine.explain({ ...ASKED, ...change }).allowed).toBe(allowed);
});

test("has the default roles and the implied groups", async () => {
  const engine = await load(binding("ClusterRole", "view", { kind: "Group", name: "system:serviceaccounts:shop" }));
  expect(engine.decide(ASKED)).toBe(true);
  expect(engine.decide({ ...ASKED, resource: "secrets" })).toBe(false);
  expect(engine.decide({ user: "jane", verb: "get", path: "/api" })).toBe(true);
  expect(engine.decide({ user: "jane", verb: "get", path: "/metrics" })).toBe(false);
});

test("explains across files and objects", async () => {
  const file = join(folderWith({ "role.json": JSON.stringify(role()) }), "role.json");
  const engine = await loadEngine({ paths: [file], objects: [binding()], defaultNamespace: "shop" });
  expect(engine.explain(ASKED)).toMatchObject({ place: `${file}:1`, reason: expect.stringContaining("RoleBinding") });
  expect(engine.explain({ ...ASKED, verb: "lsit" })).toMatchObject({
    reason: "nothing allows system:serviceaccount:shop:web to lsit pods in namespace shop",
    nearMisses: [expect.stringContaining("get")],
    notes: [expect.stringContaining("did you mean list?")],
  });
});

test("whoCan gives the subjects, with their limits to names", async () => {
  const subjects = (await load(role({ resourceNames: ["a"] }), binding())).whoCan(PODS);
  expect(subjects).toContainEqual(expect.objectContaining({ kind: "Group", name: "system:masters" }));
  expect(subjects.filter(({ name }) => name === "web")).toEqual([
    { kind: "ServiceAccount", namespace: "shop", name: "web", onlyNames: ["a"], reasons: [expect.any(String)] },
  ]);
});

test("reports what the server would refuse or drop", async () => {
  const refused = await load(binding(), role({ nonResourceURLs: ["/a"] }));
  expect(refused.problems).toMatchObject([{ type: "refused", kind: "Role", name: "r", place: "objects:2" }]);
  expect(refused.decide(ASKED)).toBe(false);
  expect((await load(role({ resourceName: ["a"] }))).problems).toMatchObject([{ type: "dropped-field" }]);
});

test("neither changes the caller's objects nor follows their changes", async () => {
  const objects = [role(), binding()];
  const engine = await load(...objects);
  expect(objects).toEqual([role(), binding()]);
  objects[0].rules[0].verbs.push("delete");
  expect(engine.decide({ ...ASKED, verb: "delete" })).toBe(false);
});

test.each([
  [{ group: "apps" }, /unknown field "group"/],
  [{ groups: "system:masters" }, /groups must be an array of strings/],
  [{ user: undefined }, /user must be/],
  [{ resource: "pods/exec" }, /give subresource/],
  [{ path: "/api" }, /unknown field "resource"/],
])("throws on a question with %j", async (change, message) => {
  const engine = await loadEngine();
  expect(() => engine.decide({ ...ASKED, ...change })).toThrow(message);
});

test("rejects what cannot be loaded", async () => {
  const circular = role();
  circular.metadata.self = circular;
  await expect(load(circular)).rejects.toThrow("objects:1: this cannot be written as JSON");
  await expect(load(role(), { name: "x" })).rejects.toThrow("objects:2: this is not a Kubernetes object");
  await expect(loadEngine({ paths: [join(folderWith(), "none")] })).rejects.toThrow("none");
  await expect(loadEngine(["deploy"])).rejects.toThrow("give an object");
  await expect(loadEngine({ defaultNamespace: "A b" })).rejects.toThrow("defaultNamespace");
});

test("is the package's root export", async () => {
  const script = `import * as all from "kubevouch";
    const engine = await all.loadEngine({ paths: ["examples/cluster"] });
    console.log(Object.keys(all).join(), engine.decide({ user: "jane", verb: "get", path: "/api" }));`;
  const cwd = fileURLToPath(new URL("../..", import.meta.url));
  const { stdout, stderr } = await run([process.execPath, "--input-type=module", "-e", script], { cwd });
  expect(stdout, stderr).toBe("loadEngine true\n");
});

test("it names its blind spots and its version", async () => {
  const engine = await loadEngine({ objects: [binding("Role", "elsewhere")], kubeVersion: "v1.29.4" });
  expect(engine.blindSpots).toEqual([
    {
      type: "missing-role",
      object: { kind: "RoleBinding", namespace: "default", name: "b" },
      place: "objects:1",
      message: expect.stringContaining("elsewhere"),
      fix: expect.stringContaining("add the role"),
    },
  ]);
  const question = { user: "system:node:a", groups: ["system:nodes"], verb: "list", resource: "pods" };
  expect([engine.kubeVersion, engine.decide(question)]).toEqual(["1.29", true]);
  const current = await loadEngine();
  expect([current.kubeVersion, current.blindSpots, current.decide(question)]).toEqual(["1.34", [], false]);
});

test("of several roots one must be picked", async () => {
  const bound = (name) => JSON.stringify(binding("ClusterRole", name, { kind: "User", name: "jane" }));
  const paths = [folderWith({ "prod/b.json": bound("view"), "test/b.json": bound("edit") })];
  await expect(loadEngine({ paths })).rejects.toThrow(/root: prod, test/);
  const question = { user: "jane", verb: "delete", resource: "pods", namespace: "default" };
  const mayDelete = async (options) => (await loadEngine({ paths, ...options })).decide(question);
  expect([await mayDelete({ root: "prod" }), await mayDelete({ root: "test" })]).toEqual([false, true]);
  expect(await mayDelete({ exclude: ["test"] })).toBe(false);
});

test.each([
  [{ kubeVersion: "new" }, /kubeVersion must be a version/],
  [{ paths: ["."], raw: "yes" }, /raw must be true or false/],
  [{ root: "prod" }, /root does nothing without paths/],
  [{ paths: ["."], raw: true, set: ["a=b"] }, /set does nothing with raw/],
])("the options %j are refused", async (options, message) => {
  await expect(loadEngine(options)).rejects.toThrow(message);
});
