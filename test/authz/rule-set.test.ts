import fc from "fast-check";
import { expect, test } from "vitest";
import { uncoveredRules } from "../../src/authz/rbac/coverage.ts";
import { ruleAllows } from "../../src/authz/rbac/rule-matching.ts";
import { RuleSet } from "../../src/authz/rbac/rule-set.ts";
import { compareInSlices } from "../../src/kinds/rbac/comparison.ts";
import { resourceAttributesFor } from "../../src/model/attributes.ts";

const some = (...words) => fc.array(fc.constantFrom(...words), { maxLength: 3 });
const anyRule = fc.oneof(
  fc.record({
    verbs: some("get", "list", "*", "idle"),
    apiGroups: some("", "apps", "*", "idle"),
    resources: some("pods", "pods/log", "*/log", "pods/*", "*", "idle"),
    resourceNames: fc.option(some("a", "", "*"), { nil: undefined, freq: 2 }),
  }),
  fc.record({ verbs: some("get", "*"), nonResourceURLs: some("/a", "/a/*", "*") }),
);
/** Shares words with the requests, and allows none of them. */
const NEAR_MISS = { verbs: ["get"], apiGroups: [""], resources: ["pods"], resourceNames: ["nobody"] };
const anyRules = fc
  .array(fc.tuple(fc.nat(45), anyRule), { maxLength: 8 })
  .map((parts) => parts.flatMap(([count, rule]) => [...Array(count).fill(NEAR_MISS), rule]));
const REQUESTS = ["get", "*", "other"].flatMap((verb) => [
  ...["/a", "/a/b", "/other"].map((path) => ({ verb, path })),
  ...["", "apps", "*"].flatMap((group) =>
    ["pods", "pods/log", "pods/other", "pods/*", "*", "other/log"].flatMap((target) => {
      const [resource, subresource = ""] = target.split("/");
      return ["", "a", "*", "other"].map((name) => resourceAttributesFor(verb, resource, { group, subresource, name }));
    }),
  ),
]);

test("a role of any size gives the first rule that allows a request", () => {
  const property = fc.property(anyRules, (rules) => {
    const role = new RuleSet(rules);
    const wrong = REQUESTS.filter((each) => role.find(each) !== rules.find((rule) => ruleAllows(rule, each)));
    expect(wrong).toEqual([]);
  });
  fc.assert(property, { seed: 18, numRuns: 300 });
});

test("the comparison of roles finds what a reading of all their rules does", async () => {
  const property = fc.asyncProperty(
    fc.array(anyRules, { maxLength: 3 }),
    fc.array(anyRule, { maxLength: 3 }),
    async (roles, wanted) => {
      const held = roles.map((rules) => new RuleSet(rules));
      const { missing, reliedOn } = await compareInSlices(held, wanted, { quotaKey: "ann", maxMissing: Infinity });
      expect(missing).toEqual([...uncoveredRules(roles.flat(), wanted)]);
      const relied = [...reliedOn].flatMap(({ rules }) => rules);
      expect(missing).toEqual([...uncoveredRules(relied, wanted)]);
    },
  );
  await fc.assert(property, { seed: 18, numRuns: 300 });
});
