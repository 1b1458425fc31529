// The rules that are stored in an aggregating ClusterRole, which Kubernetes grants and the server does not.
import { expect, test } from "vitest";
import { canI } from "../../src/analysis/can-i/can-i.ts";
import { lint } from "../../src/analysis/lint/lint.ts";
import { AccessModel } from "../../src/analysis/shared/access-model.ts";
import { buildInventory } from "../../src/sources/inventory/builder.ts";
import { modelOf } from "../support/access-model.ts";
import { binding, role, rule, user } from "./policy-objects.ts";

const [PODS, SECRETS] = [rule("get", "pods"), rule("get", "secrets")];
/** Each role has its name as a label. */
const part = (name, rules, more = {}) => role(name, rules, { metadata: { name, labels: { is: name } }, ...more });
const sum = (name, rules, of) =>
  part(name, rules, { aggregationRule: { clusterRoleSelectors: [{ matchLabels: { is: of } }] } });
const BOUND = binding("b", "sum", user("eve"));
const ask = (model, target) => canI(model, { username: "eve", groups: [] }, { verb: "get", target, namespace: "a" });

test.each([
  ["selects nothing", [sum("sum", [SECRETS], "none")], undefined],
  ["selects a role without rules", [sum("sum", [SECRETS], "part"), part("part", [])], undefined],
  ["selects other rules", [sum("sum", [SECRETS], "part"), part("part", [PODS])], undefined],
  ["selects itself", [sum("sum", [SECRETS], "sum")], undefined],
  ["selects one that keeps its own", [sum("sum", [SECRETS], "part"), sum("part", [SECRETS], "none")], "part"],
  ["is in a cycle", [sum("sum", [], "part"), sum("part", [SECRETS], "sum")], "part"],
])("the questions count the stored rules of a role that %s", (_, roles, aggregatedFrom) => {
  const model = modelOf([...roles, BOUND]);
  expect(ask(model, "secrets").allowed).toBe(true);
  expect(ask(model, "secrets").path.aggregatedFrom).toBe(aggregatedFrom);
  expect(ask(model, "configmaps").allowed).toBe(false);
  expect(ask(new AccessModel(model.inventory, { countStoredRules: false }), "secrets").allowed).toBe(false);
});

test("a manifest that takes a rule from a part also takes the cluster's copy of it, and no other rule", () => {
  const base = modelOf([sum("sum", [PODS, SECRETS], "part"), part("part", [PODS]), BOUND]).inventory;
  const over = (object) => new AccessModel(buildInventory([{ object, file: "new.yaml", line: 1 }], { base }));
  const allowed = (model) => ["pods", "secrets"].filter((target) => ask(model, target).allowed);
  expect(allowed(over(part("part", [])))).toEqual(["secrets"]);
  expect(allowed(over(part("other", [])))).toEqual(["pods", "secrets"]);
});

test("lint says for how long the rules are granted, and checks them", () => {
  const found = (...roles) => lint(modelOf(roles)).map(({ id, message }) => `${id}: ${message}`);
  expect(found(sum("sum", [SECRETS], "none"))).toEqual([expect.stringMatching(/granted for as long as/)]);
  expect(found(sum("sum", [SECRETS], "part"), part("part", [PODS]))).toEqual([expect.stringMatching(/until/)]);
  expect(found(sum("sum", [rule("get", "secret")], "none"))).toContainEqual(expect.stringMatching(/^unknown-resource/));
});
