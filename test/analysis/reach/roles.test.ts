import { expect, test } from "vitest";
import { binding, role, tokenRequest } from "../../parity/lib/objects.mjs";
import { collectionOf, pathOf } from "../../support/engine.ts";
import { ALICE, grant, HELPER, PRIZE, RBAC, rule, SHOP, scene } from "../../support/reach.ts";

const ALL = [{ verbs: ["*"], apiGroups: ["*"], resources: ["*"] }];
const rbac = (verbs, plural, ...names) => rule(verbs, `${plural}.${RBAC}`, ...names);
const post = (as, object) => as.post(collectionOf(object), object);
const mine = (ns, to) => binding(ns, "mine", to, [ALICE]);
const ADMIN = role(null, "cluster-admin");

test("bind: cluster-admin, if the right names it", async () => {
  const binder = (name) =>
    scene([grant(ALICE, null, rbac("create", "clusterrolebindings"), rbac("bind", "clusterroles", name))]);
  const hit = await binder("cluster-admin");
  expect([hit.clusterAdmin, hit.claims]).toEqual([true, ["bind: every right in the cluster"]]);
  await post(hit.alice, mine(null, ADMIN));
  expect((await hit.alice.get(PRIZE)).code).toBe(200);
  const miss = await binder("view");
  expect([miss.clusterAdmin, (await post(miss.alice, mine(null, ADMIN))).code]).toEqual([false, 403]);
});

test("bind: goes on from the rights that it gains in one namespace", async () => {
  const hit = await scene([grant(ALICE, "shop", rbac("create", "rolebindings"), rbac("bind", "clusterroles", "edit"))]);
  expect([hit.clusterAdmin, hit.claims[0]]).toEqual([false, "bind: the rights of ClusterRole edit in namespace shop"]);
  const next = hit.steps[hit.claims.indexOf("token-request: ServiceAccount shop/keeper")];
  expect(next.needs[0].evidence).toEqual({ by: "step", step: 1 });
  await post(hit.alice, mine("shop", role(null, "edit")));
  expect(await hit.prizeWith(await hit.alice.post(`${SHOP}/serviceaccounts/keeper/token`, tokenRequest()))).toBe(200);
  expect(hit.claims.join()).not.toContain("namespace other");
  expect((await post(hit.alice, mine("other", role(null, "edit")))).code).toBe(403);
});

test("bind: by joining an existing binding", async () => {
  const hit = await scene([grant(ALICE, "vault", rbac("patch", "rolebindings"), rbac("bind", "roles", "of-keeper"))]);
  expect(hit.claims).toEqual([
    "bind: the rights of Role vault/of-keeper in namespace vault",
    "read-secret: Secret vault/prize",
  ]);
  await hit.alice.patch(`/apis/${RBAC}/v1/namespaces/vault/rolebindings/of-keeper`, { subjects: [ALICE] });
  expect((await hit.alice.get(PRIZE)).code).toBe(200);
});

test("bind: both rights must be one identity's, so one is passed on first", async () => {
  const hit = await scene([
    grant(ALICE, null, rbac("create", "clusterrolebindings"), rule("create", "serviceaccounts/token", "helper")),
    grant(HELPER, null, rbac("bind", "clusterroles")),
  ]);
  expect(hit.path.map((id) => hit.steps[id - 1].kind)).toEqual(["token-request", "pass-rights", "bind"]);
  const { token } = (await hit.alice.post(`${SHOP}/serviceaccounts/helper/token`, tokenRequest())).body.status;
  for (const as of [hit.alice, hit.as(token)]) expect((await post(as, mine(null, ADMIN))).code).toBe(403);
  await post(hit.alice, binding(null, "passed", role(null, "of-alice"), [HELPER]));
  expect((await post(hit.as(token), mine(null, ADMIN))).code).toBe(201);
});

test("escalate: a role that is bound to the thief", async () => {
  const fill = (as) => as.patch(pathOf(role("vault", "of-alice")), { rules: ALL });
  const hit = await scene([grant(ALICE, "vault", rbac("patch escalate", "roles", "of-alice"))]);
  expect([hit.clusterAdmin, hit.claims[0]]).toEqual([false, "escalate: every right in namespace vault"]);
  await fill(hit.alice);
  expect((await hit.alice.get(PRIZE)).code).toBe(200);
  const miss = await scene([grant(ALICE, "vault", rbac("patch", "roles"), rbac("escalate", "roles", "of-keeper"))]);
  expect([miss.claims, (await fill(miss.alice)).code]).toEqual([[], 403]);
});

test("escalate: a role that is bound while it is empty", async () => {
  const writes = (verbs) =>
    scene([
      grant(
        ALICE,
        null,
        rbac(verbs, "clusterroles", "x"),
        rbac("create", "clusterroles"),
        rbac("create", "clusterrolebindings"),
      ),
    ]);
  const hit = await writes("patch escalate");
  expect(hit.claims).toEqual(["escalate: every right in the cluster"]);
  await post(hit.alice, role(null, "x", []));
  await post(hit.alice, mine(null, role(null, "x")));
  await hit.alice.patch(pathOf(role(null, "x")), { rules: ALL });
  expect((await hit.alice.get(PRIZE)).code).toBe(200);
  const miss = await writes("escalate");
  expect([miss.claims, (await post(miss.alice, role(null, "x", ALL))).code]).toEqual([[], 403]);
});

test("escalate: a new role that is aggregated into one that the thief has", async () => {
  const rights = grant(ALICE, null, rbac("create escalate", "clusterroles"));
  const part = role(null, "x", ALL, { metadata: { labels: { [`${RBAC}/aggregate-to-view`]: "true" } } });
  const hit = await scene([rights, mine("vault", role(null, "view"))]);
  expect(hit.claims[0]).toBe("escalate: every right in namespace vault");
  await post(hit.alice, part);
  expect((await hit.alice.get(PRIZE)).code).toBe(200);
  const miss = await scene([rights]);
  await post(miss.alice, part);
  expect([miss.claims, (await miss.alice.get(PRIZE)).code]).toEqual([[], 403]);
});
