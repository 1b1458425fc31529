import { describe, expect, test } from "vitest";
import { canI } from "../../../src/analysis/can-i/can-i.ts";
import { listPermissions, targetText } from "../../../src/analysis/can-i/permissions.ts";
import { resolveResource } from "../../../src/analysis/shared/resource-names.ts";
import { userOf } from "../../../src/analysis/shared/subjects.ts";
import { BUILT_IN_TYPES } from "../../../src/model/kinds.ts";
import { withImpliedGroups } from "../../../src/model/users.ts";
import { modelOf } from "../../support/access-model.ts";
import { binding, granted, pod, rule } from "../cluster-objects.ts";

const WEB = { kind: "ServiceAccount", namespace: "shop", name: "web" };
const NODE = userOf({ kind: "Node", name: "n1" });

function ask(objects, words, user = userOf(WEB)) {
  const [verb, target, subresource] = words.split(" ");
  return canI(modelOf(objects), user, { verb, target, subresource, namespace: "shop" });
}

test.each([
  ["Deployment", "apps", "deployments"],
  ["deploy.v1.apps", "apps", "deployments"],
  ["events", "", "events"],
  ["ev.events", "events.k8s.io", "events"],
  ["*", "", "*"],
  ["*.apps", "apps", "*"],
  ["signers", "certificates.k8s.io", "signers"],
  ["widgets.example.com", "example.com", "widgets"],
  ["pods.apps", "apps", "pods"],
])("%s is in the group %j as %s", (text, group, resource) => {
  expect(resolveResource(BUILT_IN_TYPES, text)).toMatchObject({ group, resource });
});

describe("a no names its near miss", () => {
  test.each([
    ["namespace", granted("bank", "r", WEB, rule("get", "secrets")), "get secrets", /in namespace bank, not in shop/],
    ["namespace", granted("shop", "r", WEB, rule("get", "nodes")), "get nodes", /takes a ClusterRoleBinding/],
    ["verb", granted("shop", "r", WEB, rule("list", "secrets")), "get secrets", /to list, not to get/],
    ["name", granted("shop", "r", WEB, rule("get", "secrets", { resourceNames: ["db*"] })), "get secrets/db", /"db\*"/],
    ["group", granted("shop", "r", WEB, rule("get", "deployments")), "get deploy", /"", not in "apps"/],
    ["subresource", granted("shop", "r", WEB, rule("get", "pods/*")), "get pods log", /no wildcard/],
    ["missing-role", [binding("shop", "b", ["Role", "view"], [WEB])], "get pods", /Role shop\/view, which does not/],
    ["subject", granted("shop", "r", { ...WEB, namespace: "x" }, rule("get", "pods")), "get pods", /x\/web/],
  ])("%s (%#)", (differs, objects, words, message) => {
    expect(ask(objects, words).nearMisses).toMatchObject([{ differs, message: expect.stringMatching(message) }]);
  });

  test("a pod on another node", () => {
    const { nearMisses } = ask([pod("shop", "p", "n2", { secret: { secretName: "db" } })], "get secrets/db", NODE);
    expect(nearMisses).toMatchObject([
      { differs: "node", path: { node: "n2", chain: [{ name: "p" }, { name: "db" }] } },
    ]);
  });

  test("and none that differs twice, or is a star in another group", () => {
    const objects = [
      ...granted("bank", "r", WEB, rule("list", "secrets")),
      ...granted("shop", "r", WEB, rule("get", "*", { apiGroups: ["apps"] })),
    ];
    expect(ask(objects, "get secrets").nearMisses).toEqual([]);
  });
});

test.each([
  ["gte pods", /did you mean get\?/],
  ["exec pods", /create pods --subresource exec/],
  ["list /healthz", /on a URL/],
  ["get deploymnts", /did you mean deployments\.apps\?/],
  ["get pods/logs", /--subresource log$/],
  ["get pods logs", /did you mean log\?/],
])("%s gets a warning, and its right spelling none", (words, warning) => {
  expect(ask([], words).warnings).toEqual([expect.stringMatching(warning)]);
  expect(ask([], "get pods/web log").warnings).toEqual([]);
});

test.each(["unsafe-delete-ignore-read-errors secrets", "get nodes/a spec"])(
  "%s is known, as it is to lint",
  (words) => {
    expect(ask([], words).warnings).toEqual([]);
  },
);

test.each([
  ["system:node:n1", [], /--as-group system:nodes/],
  ["system:serviceaccount:web", [], /plain user/],
  ["system:serviceaccount:shop:web", ["dev"], /loses its own groups/],
])("--as %s with %j gets a hint", (name, groups, warning) => {
  expect(ask([], "get pods", withImpliedGroups(name, groups)).warnings).toEqual([expect.stringMatching(warning)]);
});

describe("a RoleBinding with every right", () => {
  const objects = [binding("shop", "b", ["ClusterRole", "cluster-admin"], [WEB])];

  test.each(["get ns/shop", "delete ns/shop", "bind clusterroles/view", "impersonate sa/web"])("allows %s", (words) => {
    expect(ask(objects, words).allowed).toBe(true);
  });

  test.each(["get nodes", "get ns/bank", "list ns", "escalate clusterroles", "impersonate users"])(
    "does not allow %s, and says that kubectl would",
    (words) => expect(ask(objects, words)).toMatchObject({ allowed: false, notes: [expect.stringMatching(/kubectl/)] }),
  );
});

test("--list leaves out what a RoleBinding cannot grant", () => {
  const rules = [rule("get", "nodes"), rule("get", "pods"), { verbs: ["get"], nonResourceURLs: ["/metrics"] }];
  const [clusterRole] = granted("", "r", WEB, ...rules);
  const model = modelOf([clusterRole, binding("shop", "b", ["ClusterRole", "r"], [WEB])]);
  const own = listPermissions(model, userOf(WEB), "shop").permissions.filter(({ through }) => through[0].name === "b");
  expect(own.map((each) => targetText(each.rule))).toEqual(["pods"]);
});

test("notes say what else a real request depends on", () => {
  const limited = granted("shop", "r", WEB, rule("*", "pods", { resourceNames: ["p"] }));
  expect(ask(limited, "create pods/p").notes).toEqual([expect.stringMatching(/carries no name/)]);
  expect(ask(limited, "list pods/p").notes).toEqual([expect.stringMatching(/metadata.name=p/)]);
  expect(ask(limited, "get pods/p").notes).toEqual([]);
  expect(ask([], "delete pods/p", NODE).notes).toEqual([expect.stringMatching(/NodeRestriction/)]);
  expect(ask([], "create events", NODE).notes).toEqual([]);
  expect(ask([], "list pods", NODE).notes).toEqual([expect.stringMatching(/spec.nodeName=n1/)]);
});
