import { expect, test } from "vitest";
import { rankAccounts } from "../../../src/analysis/least-privilege/accounts.ts";
import { resourceAttributesFor } from "../../../src/model/attributes.ts";
import { modelOf } from "../../support/access-model.ts";
import { binding, granted, role, rule } from "../cluster-objects.ts";

const account = (name, namespace = "shop") => ({ kind: "ServiceAccount", namespace, name });
const secrets = (verb, namespace = "", name = "") => resourceAttributesFor(verb, "secrets", { namespace, name });

function rank(objects, activities = {}, hidesReviews = false) {
  const none = { actions: [], reviews: [], groups: [], requests: { allowed: 1, refused: 0, unknown: 0 } };
  const users = new Map(
    Object.entries(activities).map(([name, each]) => [`system:serviceaccount:shop:${name}`, { ...none, ...each }]),
  );
  const ranked = rankAccounts(modelOf(objects.flat()), { users, hidesReviews });
  return Object.fromEntries(ranked.map((each) => [each.username.split(":").at(-1), each]));
}

test("the worst unused access comes first, however much else an account has", () => {
  const ranked = rank(
    [
      granted("shop", "harmless", account("harmless"), rule("list", "pods")),
      granted("", "deleter", account("deleter"), rule("delete", "pods"), rule("delete", "services")),
      [binding("shop", "admin", ["ClusterRole", "admin"], [account("admin")])],
      granted("", "tokens", account("tokens"), rule("create", "serviceaccounts/token")),
      [binding("", "root", ["ClusterRole", "cluster-admin"], [account("root")])],
      granted("", "busy", account("busy"), rule("list", "secrets")),
    ],
    { busy: { actions: [secrets("list")] } },
  );
  expect(Object.keys(ranked)).toEqual(["root", "tokens", "admin", "deleter", "harmless", "busy"]);
  expect(ranked.busy).toMatchObject({ dangerous: [], unused: [] });
});

const named = rule("get", "secrets", { resourceNames: ["a", "b"] });
test.each([
  ["cluster-wide", "", rule("get", "secrets"), [], [{ severity: "critical" }]],
  ["in kube-system", "kube-system", rule("get", "secrets"), [secrets("get", "shop")], [{ severity: "critical" }]],
  ["used where it holds", "shop", rule("get", "secrets"), [secrets("get", "shop")], []],
  [
    "used in one namespace",
    "",
    rule("get", "secrets"),
    [secrets("get", "shop")],
    [{ severity: "high", usedOnlyIn: ["shop"] }],
  ],
  ["used for one of its names", "shop", named, [secrets("get", "shop", "a")], [{ severity: "high", names: ["b"] }]],
  ["that a RoleBinding cannot give", "shop", rule("get", "nodes/proxy"), [], []],
  [
    "under a wildcard",
    "shop",
    rule("*", "secrets"),
    [secrets("get", "shop")],
    [{ verbs: expect.not.arrayContaining(["get"]) }],
  ],
])("a right %s", (_, namespace, held, actions, dangerous) => {
  const { web } = rank([granted(namespace, "web", account("web"), held)], { web: { actions } });
  expect(web.dangerous).toMatchObject(dangerous);
});

test("a right that several bindings give counts once", () => {
  const objects = ["", "a", "b"].map((namespace) =>
    granted(namespace, "web", account("web"), rule("get", "secrets"), named),
  );
  expect(rank(objects).web.score).toEqual({ critical: 1, high: 0, medium: 0 });
});

test("only what was added to Kubernetes' own grants counts", () => {
  expect(rank([], { web: {} })).toEqual({ web: expect.objectContaining({ unused: [] }) });
  const added = rule("list", "secrets");
  const changed = role("", "system:service-account-issuer-discovery", [
    { verbs: ["get"], nonResourceURLs: ["/openid/v1/jwks"] },
    added,
  ]);
  const shared = granted("", "all", { kind: "Group", name: "system:serviceaccounts" }, added);
  for (const objects of [changed, shared])
    expect(rank([objects], { web: {} }).web.unused).toMatchObject([{ rules: [added] }]);
  const controller = granted("", "more", account("job-controller", "kube-system"), added);
  expect(rank([controller])["job-controller"].unused).toMatchObject([{ rules: [added] }]);
});

test.each([
  ["allowed", true, [], "list", true],
  ["allowed by a grant that the sources lack", true, ["system:serviceaccounts"], "delete", true],
  ["allowed for a group that the account is not in", true, ["system:masters"], "delete", false],
  ["refused", false, [], "list", false],
  ["with no answer, which a grant allows", undefined, [], "list", true],
  ["with no answer, which no grant allows", undefined, [], "delete", false],
])("a review that is %s", (_, allowed, groups, verb, counts) => {
  const reviews = [{ user: { groups }, action: secrets(verb), allowed }];
  const { web } = rank([granted("", "web", account("web"), rule("list", "secrets"))], { web: { reviews } });
  expect(web.reviewed[counts ? "allowed" : "notAllowed"]).toEqual([secrets(verb)]);
  expect(web.unused).toHaveLength(counts && verb === "list" ? 0 : 1);
});

test("hidden reviews put in doubt only what nothing else can show", () => {
  const [log, proxy] = [rule("get", "nodes/log"), rule("get", "nodes/proxy")];
  expect(rank([granted("", "web", account("web"), log, proxy)], {}, true).web).toMatchObject({
    dangerous: [{ resource: "nodes/proxy" }],
    unused: [{ rules: [proxy] }],
    undetermined: [{ rules: [log] }],
  });
});
