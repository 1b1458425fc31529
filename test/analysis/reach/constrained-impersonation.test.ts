// No real server of 1.36 was at hand, so these hold `reach` to the rules of upstream's source alone.
import { expect, test } from "vitest";
import { reach } from "../../../src/analysis/reach/reach.ts";
import { gainText } from "../../../src/analysis/reach/text.ts";
import { binding, pod, role } from "../../parity/lib/objects.mjs";
import { modelOf } from "../../support/access-model.ts";
import { ALICE, BASE, grant, HELPER, RBAC, READS_PRIZE, rule } from "../../support/reach.ts";

const CAROL = { kind: "User", name: "carol" };
const PRIZE = "read-secret: Secret vault/prize";
const identity = (mode, resource, ...names) =>
  rule(`impersonate:${mode}`, `${resource}.authentication.k8s.io`, ...names);
const gets = (mode, ...names) => rule(`impersonate-on:${mode}:get`, "secrets", ...names);
const admin = (subject) => binding(null, "boss", role(null, "cluster-admin"), [subject]);

function ask(objects, subject = ALICE, version = "1.36") {
  const answer = reach(modelOf([...BASE, ...objects.flat()], version), { subject });
  return { ...answer, claims: answer.steps.map(({ kind, gain }) => `${kind}: ${gainText(gain)}`) };
}

test("it needs both verbs in one mode, and 1.36", () => {
  const asCarol = (...rules) => [grant(CAROL, "vault", READS_PRIZE), grant(ALICE, null, ...rules)];
  const both = asCarol(identity("user-info", "users", "carol"), gets("user-info"));
  const { claims, steps } = ask(both);
  expect(claims).toEqual(["impersonate: User carol, for some requests", PRIZE]);
  expect(steps[0].assumes).toMatch(/no real server has confirmed/);
  expect(steps[1].needs.map(({ as, action }) => `${as.name} ${action.verb}`)).toEqual([
    "alice impersonate-on:user-info:get",
    "carol get",
  ]);
  expect(ask(both, ALICE, "1.35").claims).toEqual([]);
  expect(ask(asCarol(identity("user-info", "users", "carol"))).claims).toEqual([]);
  expect(ask(asCarol(identity("user-info", "users", "carol"), gets("serviceaccount"))).claims).toEqual([]);
  expect(ask(asCarol(rule("impersonate:user-info", "users"), gets("user-info"))).claims).toEqual([]);
});

test("of an administrator it gives only the requests that the caller may make", () => {
  const asAdmin = (request) =>
    ask([admin(CAROL), grant(ALICE, null, identity("user-info", "users", "carol"), request)]);
  expect(asAdmin(gets("user-info", "prize"))).toMatchObject({
    clusterAdmin: false,
    claims: ["impersonate: User carol, for some requests", "read-secret: Secret prize in every namespace"],
  });
  expect(asAdmin(rule("impersonate-on:user-info:create", `clusterrolebindings.${RBAC}`)).clusterAdmin).toBe(true);
});

test("user-info gives any group but system:masters, and neither an account nor a node", () => {
  const everybody = grant(
    ALICE,
    null,
    identity("user-info", "users"),
    identity("user-info", "groups"),
    gets("user-info"),
  );
  expect(ask([everybody, grant({ kind: "Group", name: "ops" }, "vault", READS_PRIZE)]).claims).toContain(
    "impersonate: Group ops, for some requests",
  );
  expect(ask([everybody]).claims.join()).not.toMatch(/system:masters|ServiceAccount|Node/);
});

test("serviceaccount holds in the account's namespace", () => {
  const within = (namespace) =>
    ask([
      grant(ALICE, null, gets("serviceaccount")),
      grant(ALICE, namespace, identity("serviceaccount", "serviceaccounts")),
    ]);
  expect(within("shop").claims).toContain(PRIZE);
  expect(within("other").claims).not.toContain(PRIZE);
});

test("associated-node is the node of the caller's pod, and arbitrary-node any that is named", () => {
  const web = pod("shop", "web", { nodeName: "node-b", imagePullSecrets: [{ name: "db" }] });
  const from = (nodeName, mode, ...names) =>
    ask(
      [
        web,
        pod("shop", "agent", { nodeName, serviceAccountName: "helper" }),
        grant(HELPER, null, identity(mode, "nodes", ...names), gets(mode)),
      ],
      HELPER,
    ).claims;
  expect(from("node-b", "associated-node")).toEqual([
    "impersonate: Node node-b, for some requests",
    "read-secret: Secret shop/db",
  ]);
  expect(from("node-a", "associated-node")).toEqual(["impersonate: Node node-a, for some requests"]);
  expect(from("node-a", "arbitrary-node", "node-b")).toContain("read-secret: Secret shop/db");
  expect(from("node-b", "arbitrary-node", "node-a")).toEqual(["impersonate: Node node-a, for some requests"]);
});
