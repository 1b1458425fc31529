// The steps that gain rights by writing bindings and roles.
import { expect, test } from "vitest";
import { binding, role, tokenRequest } from "../../../parity/lib/objects.mjs";
import { collectionOf, pathOf } from "../../../support/engine.ts";
import { ALICE, grant, HELPER, PRIZE, RBAC, rule, SHOP } from "../../../support/reach.ts";
import { must, until } from "../../../support/reach-real-server.ts";

const ALL = [{ verbs: ["*"], apiGroups: ["*"], resources: ["*"] }];
const rbac = (verbs, plural, ...names) => rule(verbs, `${plural}.${RBAC}`, ...names);
const post = (as, object) => as.post(collectionOf(object), object);
const mine = (ns, to) => binding(ns, "mine", to, [ALICE]);
const ADMIN = role(null, "cluster-admin");
const [BINDS, CREATES] = [rbac("bind", "clusterroles"), rbac("create", "clusterrolebindings")];
const GETS_HELPER = grant(ALICE, "shop", rule("create", "serviceaccounts/token", "helper"));
const ONLY_HELPER = ["token-request: ServiceAccount shop/helper"];
const OVER_PASSING = ["token-request", "pass-rights", "bind"];
const kindsOf = ({ path, steps }) => path.map((id) => steps[id - 1].kind);
const SPARE = [role(null, "spare", []), binding(null, "spare", role(null, "spare"), [ALICE])];
const AGGREGATED = { metadata: { labels: { [`${RBAC}/aggregate-to-view`]: "true" } } };

async function helperIn({ alice, as }) {
  return as((await must(alice.post(`${SHOP}/serviceaccounts/helper/token`, tokenRequest()))).status.token);
}

export function roleSteps(scene) {
  test("bind: cluster-admin, if the right names it", async () => {
    const binder = (name) =>
      scene([grant(ALICE, null, rbac("create", "clusterrolebindings"), rbac("bind", "clusterroles", name))]);
    const hit = await binder("cluster-admin");
    expect([hit.clusterAdmin, hit.claims]).toEqual([true, ["bind: every right in the cluster"]]);
    await must(post(hit.alice, mine(null, ADMIN)));
    await hit.settle();
    expect((await until(() => hit.alice.get(PRIZE))).code).toBe(200);
    const miss = await binder("view");
    expect([miss.clusterAdmin, (await post(miss.alice, mine(null, ADMIN))).code]).toEqual([false, 403]);
  });

  test("bind: goes on from the rights that it gains in one namespace", async () => {
    const hit = await scene([
      grant(ALICE, "shop", rbac("create", "rolebindings"), rbac("bind", "clusterroles", "edit")),
    ]);
    expect([hit.clusterAdmin, hit.claims[0]]).toEqual([
      false,
      "bind: the rights of ClusterRole edit in namespace shop",
    ]);
    const next = hit.steps[hit.claims.indexOf("token-request: ServiceAccount shop/keeper")];
    expect(next.needs[0].evidence).toEqual({ by: "step", step: 1 });
    await must(post(hit.alice, mine("shop", role(null, "edit"))));
    await hit.settle();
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
    await must(hit.alice.patch(`/apis/${RBAC}/v1/namespaces/vault/rolebindings/of-keeper`, { subjects: [ALICE] }));
    await hit.settle();
    expect((await until(() => hit.alice.get(PRIZE))).code).toBe(200);
  });

  test("bind: both rights must be one identity's, and a binding cannot pass on what its author lacks", async () => {
    const miss = await scene([grant(ALICE, null, rbac("create", "clusterrolebindings")), grant(HELPER, null, BINDS)]);
    expect([miss.claims, (await post(miss.alice, mine(null, ADMIN))).code]).toEqual([[], 403]);
    expect((await post(miss.alice, mine(null, role(null, "of-helper")))).code).toBe(403);
  });

  test("escalate: a role that is bound to the thief", async () => {
    const fill = (as) => as.patch(pathOf(role("vault", "of-alice")), { rules: ALL });
    const hit = await scene([grant(ALICE, "vault", rbac("patch escalate", "roles", "of-alice"))]);
    expect([hit.clusterAdmin, hit.claims[0]]).toEqual([false, "escalate: every right in namespace vault"]);
    await must(fill(hit.alice));
    await hit.settle();
    expect((await until(() => hit.alice.get(PRIZE))).code).toBe(200);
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
    await must(post(hit.alice, role(null, "x", [])));
    await hit.settle();
    await must(post(hit.alice, mine(null, role(null, "x"))));
    await hit.settle();
    await must(hit.alice.patch(pathOf(role(null, "x")), { rules: ALL }));
    await hit.settle();
    expect((await until(() => hit.alice.get(PRIZE))).code).toBe(200);
    const miss = await writes("escalate");
    expect([miss.claims, (await post(miss.alice, role(null, "x", ALL))).code]).toEqual([[], 403]);
  });

  test("escalate: a new role that is aggregated into one that the thief has", async () => {
    const rights = grant(ALICE, null, rbac("create escalate", "clusterroles"));
    const part = role(null, "x", ALL, { metadata: { labels: { [`${RBAC}/aggregate-to-view`]: "true" } } });
    const hit = await scene([rights, mine("vault", role(null, "view"))]);
    expect(hit.claims[0]).toBe("escalate: every right in namespace vault");
    await must(post(hit.alice, part));
    await hit.settle();
    expect((await until(() => hit.alice.get(PRIZE))).code).toBe(200);
    const miss = await scene([rights]);
    await must(post(miss.alice, part));
    await until(async () => (await miss.admin.get(pathOf(role(null, "view")))).raw.includes('"*"'));
    await miss.settle();
    expect([miss.claims, (await miss.alice.get(PRIZE)).code]).toEqual([[], 403]);
  });

  test("escalate: a bound role that is deleted and made anew, unless the right to make it goes with it", async () => {
    const deleting = (name) =>
      scene([SPARE, grant(ALICE, null, rbac("create escalate", "clusterroles"), rbac("delete", "clusterroles", name))]);
    const replace = async ({ alice, settle }, name) => {
      await must(alice.delete(pathOf(role(null, name))));
      await settle();
      return (await post(alice, role(null, name, ALL))).code;
    };
    const hit = await deleting("spare");
    expect([hit.claims, await replace(hit, "spare")]).toEqual([["escalate: every right in the cluster"], 201]);
    expect((await until(() => hit.alice.get(PRIZE))).code).toBe(200);
    const miss = await deleting("of-alice");
    expect([miss.claims, await replace(miss, "of-alice")]).toEqual([[], 403]);
  });

  test("pass-rights: by a new binding", async () => {
    const hit = await scene([GETS_HELPER, grant(ALICE, null, CREATES), grant(HELPER, null, BINDS)]);
    expect(kindsOf(hit)).toEqual(OVER_PASSING);
    const helper = await helperIn(hit);
    for (const as of [hit.alice, helper]) expect((await post(as, mine(null, ADMIN))).code).toBe(403);
    await must(post(hit.alice, binding(null, "passed", role(null, "of-alice"), [HELPER])));
    await until(() => post(helper, mine(null, ADMIN)));
    expect((await until(() => hit.alice.get(PRIZE))).code).toBe(200);
  });

  test("pass-rights: by joining a binding whose role its author has", async () => {
    const join = (as, name) => as.patch(pathOf(binding(null, name, ADMIN)), { subjects: [ALICE, HELPER] });
    const patching = (name) =>
      scene([GETS_HELPER, grant(ALICE, null, rbac("patch", "clusterrolebindings", name)), grant(HELPER, null, BINDS)]);
    const miss = await patching("of-helper");
    expect([miss.claims, (await join(miss.alice, "of-helper")).code]).toEqual([ONLY_HELPER, 403]);
    const hit = await scene([
      GETS_HELPER,
      grant(ALICE, null, rbac("patch", "clusterrolebindings", "of-alice", "cluster-admin-too")),
      grant(HELPER, null, BINDS),
      binding(null, "cluster-admin-too", ADMIN, []),
    ]);
    expect(kindsOf(hit)).toEqual(OVER_PASSING);
    const helper = await helperIn(hit);
    expect((await join(helper, "cluster-admin-too")).code).toBe(403);
    await must(join(hit.alice, "of-alice"));
    await until(() => join(helper, "cluster-admin-too"));
    expect((await until(() => hit.alice.get(PRIZE))).code).toBe(200);
  });

  test("pass-rights: by writing a role that the other is bound to", async () => {
    const writing = (name) =>
      scene([
        GETS_HELPER,
        SPARE,
        grant(ALICE, null, rbac("patch", "clusterrolebindings", "target")),
        grant(HELPER, null, BINDS, rbac("patch", "clusterroles", name)),
        binding(null, "target", ADMIN, []),
      ]);
    const join = (as) => as.patch(pathOf(binding(null, "target", ADMIN)), { subjects: [ALICE] });
    const hit = await writing("spare");
    expect(kindsOf(hit)).toEqual(OVER_PASSING);
    expect((await join(hit.alice)).code).toBe(403);
    await must((await helperIn(hit)).patch(pathOf(SPARE[0]), { rules: [BINDS] }));
    await until(() => join(hit.alice));
    expect((await until(() => hit.alice.get(PRIZE))).code).toBe(200);
    // The helper may replace the rules of alice's own role, but not keep the one that it lacks.
    const miss = await writing("of-alice");
    const rules = [BINDS, rbac("patch", "clusterrolebindings", "target")];
    const { code } = await (await helperIn(miss)).patch(pathOf(role(null, "of-alice")), { rules });
    expect([miss.claims, code]).toEqual([ONLY_HELPER, 403]);
  });

  test("pass-rights: by a role that is aggregated into one that the other has", async () => {
    const rights = [
      GETS_HELPER,
      grant(ALICE, null, rbac("patch", "clusterrolebindings", "target")),
      grant(HELPER, null, BINDS, rbac("create", "clusterroles")),
      binding(null, "target", ADMIN, []),
    ];
    const join = (as) => as.patch(pathOf(binding(null, "target", ADMIN)), { subjects: [ALICE] });
    const hit = await scene([...rights, binding(null, "views", role(null, "view"), [ALICE])]);
    expect(kindsOf(hit)).toEqual(OVER_PASSING);
    expect((await join(hit.alice)).code).toBe(403);
    await must(post(await helperIn(hit), role(null, "part", [BINDS], AGGREGATED)));
    await until(() => join(hit.alice));
    expect((await until(() => hit.alice.get(PRIZE))).code).toBe(200);
    const miss = await scene(rights);
    await must(post(await helperIn(miss), role(null, "part", [BINDS], AGGREGATED)));
    await until(async () => (await miss.admin.get(pathOf(role(null, "view")))).raw.includes('"bind"'));
    await miss.settle();
    expect([miss.claims, (await join(miss.alice)).code]).toEqual([ONLY_HELPER, 403]);
  });

  test("pass-rights: a label cannot aggregate a role whose rights its author lacks", async () => {
    const miss = await scene([grant(ALICE, null, rbac("patch", "clusterroles")), mine("vault", role(null, "view"))]);
    expect([miss.claims, (await miss.alice.patch(pathOf(ADMIN), AGGREGATED)).code]).toEqual([[], 403]);
  });

  test("pass-rights: an impersonated user gives its right to impersonate to the one with the credential", async () => {
    const impersonates = [rule("impersonate", "users"), rule("impersonate", "groups")];
    const carol = { kind: "User", name: "carol" };
    const hit = await scene([
      grant(ALICE, null, rule("impersonate", "users", "carol")),
      grant(carol, null, CREATES, ...impersonates),
    ]);
    expect(kindsOf(hit)).toEqual(["impersonate", "pass-rights", "impersonate"]);
    const master = hit.as("alice", { "impersonate-user": "x", "impersonate-group": "system:masters" });
    expect((await master.get(PRIZE)).code).toBe(403);
    await must(post(hit.as("alice", { "impersonate-user": "carol" }), mine(null, role(null, "of-carol"))));
    expect((await until(() => master.get(PRIZE))).code).toBe(200);
  });

  test("pass-rights: a node gets around NodeRestriction as the anonymous user", async () => {
    const [nodes, asks] = [{ kind: "Group", name: "system:nodes" }, rule("create", "serviceaccounts/token")];
    const ask = (as) => as.post(`${SHOP}/serviceaccounts/keeper/token`, tokenRequest());
    const rights = (...rules) => scene([grant(nodes, "shop", asks, ...rules)], "node/node-a");
    const passing = binding("shop", "passed", role("shop", "of-system:nodes"), [
      { kind: "User", name: "system:anonymous" },
    ]);
    const hit = await rights(rbac("create", "rolebindings"));
    expect(hit.claims).toContain("token-request: ServiceAccount shop/keeper");
    await must(post(hit.kubelet, passing));
    expect(await hit.prizeWith(await until(() => ask(hit.withCertificate())))).toBe(200);
    const miss = await rights();
    expect([miss.claims, (await ask(miss.kubelet)).code, (await post(miss.kubelet, passing)).code]).toEqual([
      [],
      403,
      403,
    ]);
  });
}
