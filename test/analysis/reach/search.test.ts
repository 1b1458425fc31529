import { expect, test } from "vitest";
import { parseSubject } from "../../../src/analysis/shared/subjects.ts";
import { binding, role, serviceAccount } from "../../parity/lib/objects.mjs";
import { ALICE, grant, HELPER, KEEPER, reachOf, rule } from "../../support/reach.ts";

const admin = (subject) => binding(null, "boss", role(null, "cluster-admin"), [subject]);
const tokenOf = (...names) => rule("create", "serviceaccounts/token", ...names);

test("the path has the steps that lead to cluster-admin, and the shortest wins", () => {
  const chain = [admin(KEEPER), grant(HELPER, "shop", tokenOf("keeper", "helper"))];
  const long = reachOf([...chain, grant(ALICE, "shop", rule("get", "secrets", "db"), tokenOf("helper"))]);
  expect(long.path.map((id) => long.claims[id - 1])).toEqual([
    "token-request: ServiceAccount shop/helper",
    "token-request: ServiceAccount shop/keeper",
  ]);
  expect(reachOf([...chain, grant(ALICE, "shop", tokenOf())]).path).toHaveLength(1);
});

test("a subject that is cluster-admin needs no step, and one of a namespace is not", () => {
  expect(reachOf([admin(ALICE)])).toMatchObject({ clusterAdmin: true, steps: [] });
  expect(reachOf([binding("shop", "boss", role(null, "cluster-admin"), [ALICE])]).clusterAdmin).toBe(false);
});

test("the default controllers make pods in kube-system a way to cluster-admin", () => {
  expect(reachOf([grant(ALICE, "kube-system", rule("create", "pods"))]).clusterAdmin).toBe(true);
});

test("where the accounts are listed, one that is only bound must be created first", () => {
  const objects = [serviceAccount("shop", "default"), admin({ ...KEEPER, name: "gone" })];
  expect(reachOf([...objects, grant(ALICE, "shop", tokenOf())]).clusterAdmin).toBe(false);
  expect(reachOf([...objects, grant(ALICE, "shop", tokenOf(), rule("create", "serviceaccounts"))]).clusterAdmin).toBe(
    true,
  );
});

test.each([
  ["node/a", { kind: "Node", name: "a" }],
  ["system:node:a", { kind: "Node", name: "a" }],
  ["sa/shop/keeper", KEEPER],
  ["ServiceAccount/shop/keeper", KEEPER],
  ["system:serviceaccount:shop:keeper", KEEPER],
  ["user/alice", ALICE],
  ["https://issuer.example/#alice", { kind: "User", name: "https://issuer.example/#alice" }],
  ["group/a/b", { kind: "Group", name: "a/b" }],
])("%s is a subject", (text, subject) => expect(parseSubject(text)).toEqual(subject));

test.each(["", "sa/web", "sa/a/b/c", "node/", "pod/web", "system:serviceaccount:web"])("%j is none", (text) =>
  expect(() => parseSubject(text)).toThrow("is not a subject"),
);
