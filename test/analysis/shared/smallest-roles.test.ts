import fc from "fast-check";
import { expect, test } from "vitest";
import { smallestRoles } from "../../../src/analysis/shared/smallest-roles.ts";
import { userOf } from "../../../src/analysis/shared/subjects.ts";
import { resourceAttributesFor } from "../../../src/model/attributes.ts";
import { modelOf } from "../../support/access-model.ts";

const JANE = { kind: "User", name: "oidc/jane%" } as const;
const WORDS = {
  verb: ["get", "list"],
  group: ["", "apps"],
  resource: ["pods", "jobs"],
  subresource: ["", "log", "*"],
  namespace: ["", "a", "b"],
  name: ["", "x", "*"],
};
const UNIVERSE = Object.entries(WORDS).reduce(
  (actions, [field, words]) => actions.flatMap((action) => words.map((word) => ({ ...action, [field]: word }))),
  [resourceAttributesFor("", "")],
);
const implies = (wanted, asked) =>
  Object.keys(WORDS).every((field) => wanted[field] === asked[field] || (/^name/.test(field) && wanted[field] === ""));
const rulesOf = (wanted) =>
  smallestRoles(wanted, JANE).objects.flatMap(({ metadata, rules = [] }) =>
    rules.map((rule) => [metadata.namespace, rule]),
  );

test("the roles are valid, allow exactly what was asked, and do not depend on its order", () => {
  const property = fc.property(fc.array(fc.constantFrom(...UNIVERSE), { maxLength: 80, size: "max" }), (wanted) => {
    const { objects } = smallestRoles(wanted, JANE);
    const model = modelOf(objects);
    expect(model.inventory.problems).toEqual([]);
    const allowed = UNIVERSE.filter((action) => model.decide({ user: userOf(JANE), action }).decision === "allow");
    expect(allowed).toEqual(UNIVERSE.filter((asked) => wanted.some((each) => implies(each, asked))));
    expect(JSON.stringify(smallestRoles(wanted.toReversed(), JANE).objects)).toBe(JSON.stringify(objects));
  });
  fc.assert(property, { seed: 6, numRuns: 60 });
});

test("a request's odd word never becomes a wildcard", () => {
  const odd = [
    resourceAttributesFor("*", "pods"),
    resourceAttributesFor("get", "*", { subresource: "log" }),
    resourceAttributesFor("get", "*/log"),
    resourceAttributesFor("get", "pods", { group: "*" }),
    resourceAttributesFor("get", "pods", { namespace: "No_Such" }),
    { verb: "get", path: "/logs/*" },
  ];
  expect(smallestRoles(odd, JANE)).toEqual({ objects: [], inexpressible: odd });
});

test("a request on a Namespace needs no Role inside it", () => {
  expect(rulesOf([resourceAttributesFor("get", "namespaces", { namespace: "a", name: "a" })])).toEqual([
    [undefined, { apiGroups: [""], resources: ["namespaces"], resourceNames: ["a"], verbs: ["get"] }],
  ]);
});

test("a rule's wildcard stays, and replaces what it covers", () => {
  const rule = { apiGroups: [""], resources: ["pods"], verbs: ["*"] };
  const urls = { namespace: "", rule: { nonResourceURLs: ["/a*", "/a**"], verbs: ["get"] } };
  const pods = ["a", "b"].map((namespace) => resourceAttributesFor("get", "pods", { namespace }));
  expect(rulesOf([{ namespace: "a", rule }, urls, ...pods])).toEqual([
    [undefined, { nonResourceURLs: ["/a**"], verbs: ["get"] }],
    ["a", rule],
    ["b", { ...rule, verbs: ["get"] }],
  ]);
});
