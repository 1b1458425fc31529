// Aggregated cluster roles: selectors, chains, removal, and the built-in admin, edit and view.
import { binding, role } from "../lib/objects.mjs";
import { ask, grants, rule, user } from "./support/access.mjs";

const part = (name, labels, ...rules) => role(null, name, rules.map(rule), { metadata: { labels } });
const whole = (name, clusterRoleSelectors, labels, rules) =>
  role(null, name, rules, { aggregationRule: { clusterRoleSelectors }, metadata: { labels } });
const where = (key, operator, values) => ({ key, operator, values });

export default async function (t) {
  const rulesOf = async (name) => (await t.admin.get(t.path(role(null, name)))).body.rules ?? [];
  const once = async (name, present, absent) => {
    await t.until(async () => {
      const now = grants(await rulesOf(name));
      return now.includes(present) && !now.includes(absent);
    });
    await t.settle();
    return grants(await rulesOf(name));
  };

  const [a, b, c] = [
    part("a", { team: "red", tier: "low" }, "get as"),
    part("b", { team: "red" }, "get bs", "get /b"),
    part("c", { team: "blue" }, "get cs"),
  ];
  await t.create(c, b, a, role("default", "namespaced", [rule("get ns")], { metadata: { labels: { team: "red" } } }));
  const SELECTORS = {
    "one label": [[{ matchLabels: { team: "red" } }], "get as"],
    "two labels must both match": [[{ matchLabels: { team: "red", tier: "low" } }], "get as"],
    "two selectors add up": [[{ matchLabels: { team: "blue" } }, { matchLabels: { tier: "low" } }], "get as"],
    In: [[{ matchExpressions: [where("team", "In", ["blue", "green"])] }], "get cs"],
    "Exists with NotIn": [[{ matchExpressions: [where("team", "Exists"), where("tier", "NotIn", ["low"])] }], "get cs"],
    "a label with DoesNotExist": [
      [{ matchLabels: { team: "red" }, matchExpressions: [where("tier", "DoesNotExist")] }],
      "get bs",
    ],
  };
  for (const [i, [label, [selectors, expected]]] of Object.entries(SELECTORS).entries()) {
    await t.create(whole(`whole-${i}`, selectors));
    await t.see(`selector: ${label}`, once(`whole-${i}`, expected));
  }
  await t.see(
    "rules come by selector, then by role name",
    (await rulesOf("whole-2")).concat(await rulesOf("whole-0")).map((one) => grants([one])[0]),
  );

  await t.create(
    part("twin-1", { twin: "yes" }, "get,list twins"),
    part("twin-2", { twin: "yes" }, "get,list twins", "list,get twins", "get twins"),
  );
  await t.create(whole("twins", [{ matchLabels: { twin: "yes" } }], { twin: "yes" }, [rule("get own")]));
  await t.see("own rules are replaced, even where the role selects itself", once("twins", "get twins", "get own"));
  await t.see(
    "only identical rules are merged",
    (await rulesOf("twins")).map(({ verbs }) => verbs),
  );

  const middle = whole("middle", [{ matchLabels: { team: "red" } }], { level: "middle" });
  const top = whole("top", [{ matchLabels: { level: "middle" } }]);
  await t.create(top, middle, binding(null, "top", top, [user("ann")]));
  const step = async (label, present, absent) => {
    await t.see(label, once("top", present, absent));
    for (const asked of ["get as", "get bs", "list bs", "get cs"]) await ask(t, label, "ann", asked);
  };
  await step("chain of two", "get as");
  await t.must(t.admin.patch(t.path(c), { metadata: { labels: { team: "red" } } }));
  await step("label added", "get cs");
  await t.must(t.admin.patch(t.path(b), { rules: [rule("list bs")] }));
  await step("part changed", "list bs");
  await t.must(t.admin.patch(t.path(a), { metadata: { labels: { team: null } } }));
  await step("label removed", "get cs", "get as");
  await t.must(t.admin.delete(t.path(c)));
  await step("part deleted", "list bs", "get cs");
  await t.must(t.admin.patch(t.path(top), { rules: [rule("get as")] }));
  await step("rules written by hand are undone", "list bs", "get as");
  await t.must(t.admin.patch(t.path(top), { aggregationRule: null }));
  await t.settle();
  await t.must(t.admin.delete(t.path(b)));
  await t.until(async () => (await rulesOf("middle")).length === 0);
  await t.see("last part deleted", grants(await rulesOf("middle")));
  await step("rules stay once the aggregation rule is removed", "list bs");

  for (const name of ["view", "edit", "admin"])
    await t.create(
      part(`to-${name}`, { [`rbac.authorization.k8s.io/aggregate-to-${name}`]: "true" }, `${name} example.com:widgets`),
    );
  await t.create(
    part("not-to-view", { "rbac.authorization.k8s.io/aggregate-to-view": "false" }, "never example.com:widgets"),
  );
  for (const name of ["view", "edit", "admin"]) await once("admin", `${name} example.com:widgets`);
  for (const name of ["view", "edit", "admin"])
    await t.see(
      `additions reach ${name}`,
      grants(await rulesOf(name)).filter((line) => line.includes("example.com")),
    );
}
