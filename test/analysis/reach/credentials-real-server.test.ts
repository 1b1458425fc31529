// The steps that gain Secrets, tokens, identities and rights, each claimed by `reach` and performed on kube-apiserver.
import { expect, test } from "vitest";
import { tokenRequest } from "../../parity/lib/objects.mjs";
import { ALICE, grant, rule, SHOP } from "../../support/reach.ts";
import { describeOnRealServer } from "../../support/reach-real-server.ts";

describeOnRealServer("on Kubernetes 1.34", (scene) => {
  test("token-request: for the named account alone", async () => {
    const ask = (as) => as.post(`${SHOP}/serviceaccounts/keeper/token`, tokenRequest());
    const hit = await scene([grant(ALICE, "shop", rule("create", "serviceaccounts/token", "keeper"))]);
    expect(hit.claims).toEqual(["token-request: ServiceAccount shop/keeper", "read-secret: Secret vault/prize"]);
    expect(await hit.prizeWith(await ask(hit.alice))).toBe(200);
    const miss = await scene([grant(ALICE, "shop", rule("create", "serviceaccounts/token", "helper"))]);
    expect([miss.claims, (await ask(miss.alice)).code]).toEqual([["token-request: ServiceAccount shop/helper"], 403]);
  });
});
