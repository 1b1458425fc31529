import { expect, test } from "vitest";
import { preflight } from "../../../src/analysis/preflight/preflight.ts";
import { ruleText } from "../../../src/analysis/shared/rule-text.ts";
import { withImpliedGroups } from "../../../src/model/users.ts";
import { modelOf } from "../../support/access-model.ts";

const GROUP = "rbac.authorization.k8s.io";
const object = (apiVersion, kind, name, rest = {}) => ({ apiVersion, kind, metadata: { name }, ...rest });
const role = object(`${GROUP}/v1`, "Role", "r", { rules: [{ apiGroups: [""], resources: ["pods"], verbs: ["get"] }] });
const binding = object(`${GROUP}/v1`, "RoleBinding", "b", { roleRef: { apiGroup: GROUP, kind: "Role", name: "r" } });
const aggregate = object(`${GROUP}/v1`, "ClusterRole", "all", { aggregationRule: { clusterRoleSelectors: [{}] } });

function check(objects, { method = "apply", sources = [], groups = [], defaultNamespace = "default" } = {}) {
  const manifests = objects.map((each, i) => ({ object: each, file: "in.yaml", line: i + 1 }));
  return preflight(modelOf(sources), withImpliedGroups("jane", groups), { manifests, method, defaultNamespace });
}
const granting = ({ missing }) =>
  missing
    .filter(({ reason }) => !["write", "release"].includes(reason))
    .flatMap(({ permissions }) => permissions.map(({ rule }) => ruleText(rule)));

test("bind is asked only for a role that is not there yet, and Helm sorts roles first", () => {
  expect(granting(check([role, binding]))).toEqual(["get on pods"]);
  expect(granting(check([binding, role]))).toEqual([`bind on roles in ${GROUP} named "r"`, "get on pods"]);
  expect(granting(check([binding, role], { method: "helm" }))).toEqual(["get on pods"]);
});

test("escalate has a name only where the request has one", () => {
  const escalate = `escalate on clusterroles in ${GROUP}`;
  expect(granting(check([aggregate]))).toEqual([escalate]);
  expect(granting(check([aggregate], { method: "server-side" }))).toEqual([`${escalate} named "all"`]);
});

test.each(["apply", "server-side", "helm"])("with its own output nothing is lacking for %s", (method) => {
  const objects = [binding, role, aggregate];
  const { roles, allowed } = check(objects, { method });
  expect(allowed).toBe(false);
  expect(check(objects, { method, sources: roles })).toMatchObject({ allowed: true, missing: [], roles: [] });
  expect(check(objects, { method, groups: ["system:masters"] }).allowed).toBe(true);
});

test("a kind is taken from its definition, and otherwise guessed with a warning", () => {
  const spec = { group: "zoo.io", scope: "Cluster", names: { kind: "Mouse", plural: "mice" } };
  const definition = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "mice.zoo.io", { spec });
  const mouse = object("zoo.io/v1", "Mouse", "m");
  const defined = check([mouse, definition]);
  expect(defined.missing[0].permissions[0]).toMatchObject({ namespace: "", rule: { resources: ["mice"] } });
  expect(defined.warnings).toEqual([]);
  expect(check([mouse]).warnings).toEqual([expect.stringMatching(/in.yaml:1: .*guessed.* mouses.zoo.io/)]);
});

test("only the manifests' own Namespace comes with the roles", () => {
  const [namespace, options] = [object("v1", "Namespace", "shop"), { defaultNamespace: "shop" }];
  expect(check([namespace, role], options).roles[0]).toEqual(namespace);
  const { roles, warnings } = check([role], options);
  expect(roles.map(({ kind }) => kind)).toEqual(["Role", "RoleBinding"]);
  expect(warnings).toEqual([expect.stringContaining("namespace shop must exist")]);
});
