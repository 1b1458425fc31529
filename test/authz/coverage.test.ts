import fc from "fast-check";
import { expect, test } from "vitest";
import { formatAtomicRule, uncoveredRules } from "../../src/authz/rbac/coverage.ts";
import { ruleAllows } from "../../src/authz/rbac/rule-matching.ts";
import { resourceAttributesFor } from "../../src/model/attributes.ts";
import { rule } from "../parity/scenarios/support/access.mjs";

const some = (...words) => fc.uniqueArray(fc.constantFrom(...words), { minLength: 1, maxLength: 2 });
const anyRule = fc.oneof(
  fc.record({
    verbs: some("get", "list", "*"),
    apiGroups: some("", "apps", "*"),
    resources: some("pods", "pods/log", "*/log", "pods/*", "*"),
    resourceNames: fc.option(some("a", "", "*"), { nil: undefined }),
  }),
  fc.record({ verbs: some("get", "*"), nonResourceURLs: some("/a", "/a/*", "/a*", "/a/b", "*") }),
);
const REQUESTS = ["get", "list", "other"].flatMap((verb) => [
  ...["/a", "/a/b", "/a/other", "/ab", "/other"].map((path) => ({ verb, path })),
  ...["", "apps", "other"].flatMap((group) =>
    ["pods", "pods/log", "pods/other", "pods/*", "other", "other/log"].flatMap((target) => {
      const [resource, subresource = ""] = target.split("/");
      return ["", "a", "*", "other"].map((name) => resourceAttributesFor(verb, resource, { group, subresource, name }));
    }),
  ),
]);

test("rules are covered exactly when they allow no request that the held ones do not", () => {
  const property = fc.property(fc.array(anyRule, { maxLength: 8 }), anyRule, (held, wanted) => {
    const gains = REQUESTS.some(
      (request) => ruleAllows(wanted, request) && !held.some((each) => ruleAllows(each, request)),
    );
    expect([...uncoveredRules(held, [wanted])].length > 0).toBe(gains);
  });
  fc.assert(property, { seed: 11, numRuns: 1500 });
});

test("what is missing is named piece by piece", () => {
  const missing = uncoveredRules(
    [rule("get apps:deployments/scale")],
    [rule("get,update apps:deployments/scale named web"), rule("get /metrics")],
  );
  expect([...missing].map(formatAtomicRule)).toEqual(['update deployments.apps/scale named "web"', "get /metrics"]);
});
