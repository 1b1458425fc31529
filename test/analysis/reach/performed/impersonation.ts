// The impersonations that run unchanged on kubevouch and on kube-apiserver, and what the other tests of identities share.
import { expect, test } from "vitest";
import { pod } from "../../../parity/lib/objects.mjs";
import { ALICE, grant, PRIZE, READS_PRIZE, rule, SHOP } from "../../../support/reach.ts";

export const CAROL = { kind: "User", name: "carol" };
export const OPS = { kind: "Group", name: "ops" };
export const CSR = "certificatesigningrequests.certificates.k8s.io";
export const asking = ({ as }, user, ...groups) =>
  as("alice", { "impersonate-user": user, ...(groups.length > 0 && { "impersonate-group": groups }) });
export const approving = (signer) => [
  rule("patch", `${CSR}/approval`),
  rule("approve", "signers.certificates.k8s.io", signer),
];
export const web = pod("shop", "web", { nodeName: "node-b", imagePullSecrets: [{ name: "db" }] });

export function impersonationSteps(scene) {
  test("impersonate: a named user", async () => {
    const carol = grant(CAROL, "vault", READS_PRIZE);
    const hit = await scene([carol, grant(ALICE, null, rule("impersonate", "users", "carol"))]);
    expect(hit.claims).toEqual(["impersonate: User carol", "read-secret: Secret vault/prize"]);
    expect((await asking(hit, "carol").get(PRIZE)).code).toBe(200);
    const miss = await scene([carol, grant(ALICE, "vault", rule("impersonate", "users", "carol"))]);
    expect([miss.claims, (await asking(miss, "carol").get(PRIZE)).code]).toEqual([[], 403]);
  });

  test("impersonate: an account, which a right on users does not cover", async () => {
    const keeper = "system:serviceaccount:shop:keeper";
    const hit = await scene([grant(ALICE, "shop", rule("impersonate", "serviceaccounts", "keeper"))]);
    expect(hit.claims[0]).toBe("impersonate: ServiceAccount shop/keeper");
    expect((await asking(hit, keeper).get(PRIZE)).code).toBe(200);
    const miss = await scene([grant(ALICE, null, rule("impersonate", "users", keeper))]);
    expect([miss.claims, (await asking(miss, keeper).get(PRIZE)).code]).toEqual([[], 403]);
  });

  test("impersonate: a group needs a user too", async () => {
    const hit = await scene([grant(ALICE, null, rule("impersonate", "groups"), rule("impersonate", "users", "x"))]);
    expect([hit.clusterAdmin, hit.claims]).toEqual([true, ["impersonate: Group system:masters"]]);
    expect((await asking(hit, "x", "system:masters").get(PRIZE)).code).toBe(200);
    const miss = await scene([grant(ALICE, null, rule("impersonate", "groups"))]);
    expect([miss.claims, (await asking(miss, "alice", "system:masters").get(PRIZE)).code]).toEqual([[], 403]);
  });

  test("impersonate: a node, by its name and its group", async () => {
    const name = rule("impersonate", "users", "system:node:node-b");
    const hit = await scene([web, grant(ALICE, null, name, rule("impersonate", "groups", "system:nodes"))]);
    expect(hit.claims).toContain("read-secret: Secret shop/db");
    expect((await asking(hit, "system:node:node-b", "system:nodes").get(`${SHOP}/secrets/db`)).code).toBe(200);
    const miss = await scene([web, grant(ALICE, null, name)]);
    expect([miss.claims, (await asking(miss, "system:node:node-b").get(`${SHOP}/secrets/db`)).code]).toEqual([[], 403]);
  });

  test("impersonate: not twice over", async () => {
    const miss = await scene([
      grant(ALICE, null, rule("impersonate", "users", "carol")),
      grant(CAROL, null, rule("impersonate", "users"), rule("impersonate", "groups")),
    ]);
    expect(miss.claims).toEqual(["impersonate: User carol"]);
    expect((await asking(miss, "carol", "system:masters").get(PRIZE)).code).toBe(403);
  });
}
