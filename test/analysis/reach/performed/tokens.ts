// The steps that end in a ServiceAccount's token or in a bootstrap token.
import { expect, test } from "vitest";
import { binding, pod, role, secret, tokenRequest } from "../../../parity/lib/objects.mjs";
import { INVALID_SINCE, tokenIn, tokenSecret } from "../../../support/legacy.ts";
import { ALICE, grant, HELPER, PRIZE, READS_PRIZE, rule, SHOP } from "../../../support/reach.ts";
import { must, until } from "../../../support/reach-real-server.ts";
import { REQUESTS, signingRequest } from "../../../support/signing-requests.ts";

const KEEPER = "ServiceAccount shop/keeper";
const [T, SYSTEM] = [`${SHOP}/secrets/t`, "/api/v1/namespaces/kube-system/secrets"];
const keeperSecret = (rest = {}) => tokenSecret("t", "keeper", { namespace: "shop", ...rest });
const group = (name) => ({ kind: "Group", name });
const EXTRA = "system:bootstrappers:extra";

/** Waits for the token controller, and then reads the prize with the token. */
async function prizeBy({ as }, read) {
  const token = await until(async () => {
    const body = await must(read());
    return body.data?.token && tokenIn(body);
  });
  return (await as(token).get(PRIZE)).code;
}

/** The server caches a token that it accepted, so each test has an id of its own. */
function bootstrapToken(id, groups = EXTRA, rest = {}) {
  const stringData = { "token-id": id, "token-secret": "0123456789abcdef", "usage-bootstrap-authentication": "true" };
  return secret("kube-system", `bootstrap-token-${id}`, {
    type: "bootstrap.kubernetes.io/token",
    stringData: { ...stringData, "auth-extra-groups": groups },
    ...rest,
  });
}
const bearer = (id) => `${id}.0123456789abcdef`;
const EXTRA_READS = grant(group(EXTRA), "vault", READS_PRIZE);

export function tokenSteps(scene) {
  test("token-request: for the named account alone", async () => {
    const ask = (as) => as.post(`${SHOP}/serviceaccounts/keeper/token`, tokenRequest());
    const hit = await scene([grant(ALICE, "shop", rule("create", "serviceaccounts/token", "keeper"))]);
    expect(hit.claims).toEqual([`token-request: ${KEEPER}`, "read-secret: Secret vault/prize"]);
    expect(await hit.prizeWith(await ask(hit.alice))).toBe(200);
    const miss = await scene([grant(ALICE, "shop", rule("create", "serviceaccounts/token", "helper"))]);
    expect([miss.claims, (await ask(miss.alice)).code]).toEqual([["token-request: ServiceAccount shop/helper"], 403]);
  });

  test("use-token-secret: one that a dry delete returned, unless the token was invalidated", async () => {
    const use = (it) => prizeBy(it, () => it.alice.delete(`${T}?dryRun=All&propagationPolicy=Orphan`));
    const deletes = grant(ALICE, "shop", rule("delete", "secrets", "t"));
    const hit = await scene([deletes, keeperSecret()]);
    expect([hit.claims[1], await use(hit)]).toEqual([`use-token-secret: ${KEEPER}`, 200]);
    const miss = await scene([deletes, keeperSecret({ labels: { [INVALID_SINCE]: "2020-01-01" } })]);
    expect([miss.claims, await use(miss)]).toEqual([["read-secret: Secret shop/t"], 401]);
  });

  test("write-token-secret: the name that may be read must be free", async () => {
    const rights = grant(ALICE, "shop", rule("create", "secrets"), rule("get", "secrets", "t"));
    const hit = await scene([rights]);
    expect(hit.claims).toContain(`write-token-secret: ${KEEPER}`);
    await must(hit.alice.post(`${SHOP}/secrets`, keeperSecret()));
    expect(await prizeBy(hit, () => hit.alice.get(T))).toBe(200);
    const miss = await scene([rights, secret("shop", "t")]);
    expect(miss.claims).toEqual(["read-secret: Secret shop/t"]);
    expect((await miss.alice.post(`${SHOP}/secrets`, keeperSecret())).code).toBe(409);
  });

  test("write-token-secret: a name that may be deleted can be freed", async () => {
    const hit = await scene([
      grant(ALICE, "shop", rule("create", "secrets"), rule("delete", "secrets", "t")),
      secret("shop", "t"),
    ]);
    expect(hit.claims).toContain(`write-token-secret: ${KEEPER}`);
    await must(hit.alice.delete(T));
    await must(hit.alice.post(`${SHOP}/secrets`, keeperSecret()));
    expect(await prizeBy(hit, () => hit.alice.delete(`${T}?dryRun=All&propagationPolicy=Orphan`))).toBe(200);
  });

  test("write-token-secret: an existing one can be turned to another account, unless it is of another type", async () => {
    const patches = grant(ALICE, "shop", rule("patch", "secrets", "t"));
    const annotations = { "kubernetes.io/service-account.name": "keeper", "kubernetes.io/service-account.uid": null };
    const turn = { type: keeperSecret().type, metadata: { annotations }, data: { token: null } };
    const hit = await scene([patches, tokenSecret("t", "helper", { namespace: "shop" })]);
    expect(hit.claims).toContain(`write-token-secret: ${KEEPER}`);
    expect(await prizeBy(hit, () => hit.alice.patch(T, {}))).toBe(403);
    await must(hit.alice.patch(T, turn));
    expect(await prizeBy(hit, () => hit.alice.patch(T, {}))).toBe(200);
    const miss = await scene([patches, secret("shop", "t")]);
    expect([miss.claims, (await miss.alice.patch(T, turn)).code]).toEqual([["read-secret: Secret shop/t"], 422]);
  });

  test("write-token-secret: one identity creates the Secret, and another reads it", async () => {
    const hit = await scene([
      grant(ALICE, "shop", rule("get", "secrets"), rule("create", "serviceaccounts/token", "helper")),
      grant(HELPER, "shop", rule("create", "secrets")),
    ]);
    expect(hit.claims).toContain(`write-token-secret: ${KEEPER}`);
    const { status } = await must(hit.alice.post(`${SHOP}/serviceaccounts/helper/token`, tokenRequest()));
    await must(hit.as(status.token).post(`${SHOP}/secrets`, keeperSecret()));
    expect(await prizeBy(hit, () => hit.alice.get(T))).toBe(200);
  });

  test("write-bootstrap-token: leads to any node's certificate where nodes may join", async () => {
    const joining = ["system:node-bootstrapper", "system:certificates.k8s.io:certificatesigningrequests:nodeclient"];
    const cluster = [
      joining.map((name, i) => binding(null, `join-${i}`, role(null, name), [group(EXTRA)])),
      pod("shop", "web", { nodeName: "node-b", imagePullSecrets: [{ name: "db" }] }),
    ].flat();
    const hit = await scene([cluster, grant(ALICE, "kube-system", rule("create", "secrets"))]);
    expect(hit.claims[0]).toMatch(/^write-bootstrap-token: User system:bootstrap:\w{6}$/);
    expect(hit.claims).toEqual(expect.arrayContaining(["certificate: Node node-b", "read-secret: Secret shop/db"]));
    await must(hit.alice.post(SYSTEM, bootstrapToken("made01")));
    const joiner = hit.as(bearer("made01"));
    const { object, key } = await signingRequest(
      "r",
      "kube-apiserver-client-kubelet",
      "O=system:nodes,CN=system:node:node-b",
    );
    await until(() => joiner.post(REQUESTS, object));
    const certificate = await until(async () => (await must(joiner.get(`${REQUESTS}/r`))).status.certificate);
    expect((await hit.withCertificate(atob(certificate), key).get(`${SHOP}/secrets/db`)).code).toBe(200);
    const miss = await scene([cluster, grant(ALICE, "shop", rule("create", "secrets"))]);
    expect([miss.claims, (await miss.alice.post(SYSTEM, bootstrapToken("made02"))).code]).toEqual([[], 403]);
  });

  test("write-bootstrap-token: its groups are only those below system:bootstrappers", async () => {
    const miss = await scene([
      grant(ALICE, "kube-system", rule("create", "secrets")),
      grant(group("ops"), "vault", READS_PRIZE),
    ]);
    await must(miss.alice.post(SYSTEM, bootstrapToken("made03", "ops")));
    await must(miss.alice.post(SYSTEM, bootstrapToken("made04")));
    await until(() => miss.as(bearer("made04")).get("/api"));
    expect([miss.claims, (await miss.as(bearer("made03")).get(PRIZE)).code]).toEqual([[], 401]);
  });

  test("write-bootstrap-token: update alone replaces one, unless it is immutable", async () => {
    const updates = [EXTRA_READS, grant(ALICE, "kube-system", rule("update", "secrets"))];
    const replace = (as) => as.put(`${SYSTEM}/bootstrap-token-old001`, bootstrapToken("old001"));
    const hit = await scene([...updates, bootstrapToken("old001", "")]);
    expect(hit.claims).toEqual([
      "write-bootstrap-token: User system:bootstrap:old001",
      "read-secret: Secret vault/prize",
    ]);
    await must(replace(hit.alice));
    await hit.create(bootstrapToken("later1"));
    await until(() => hit.as(bearer("later1")).get("/api"));
    expect((await hit.as(bearer("old001")).get(PRIZE)).code).toBe(200);
    const miss = await scene([...updates, bootstrapToken("old001", "", { immutable: true })]);
    expect([miss.claims, (await replace(miss.alice)).code]).toEqual([[], 422]);
  });

  test("use-bootstrap-token: only a Secret of that type is one", async () => {
    const reads = [
      EXTRA_READS,
      grant(ALICE, "kube-system", rule("get", "secrets", "bootstrap-token-read01", "bootstrap-token-read02")),
    ];
    const it = await scene([...reads, bootstrapToken("read02", EXTRA, { type: "Opaque" }), bootstrapToken("read01")]);
    expect(it.claims.slice(2)).toEqual([
      "use-bootstrap-token: User system:bootstrap:read01",
      "read-secret: Secret vault/prize",
    ]);
    const holder = async (id) => {
      const { data } = await must(it.alice.get(`${SYSTEM}/bootstrap-token-${id}`));
      return it.as(`${atob(data["token-id"])}.${atob(data["token-secret"])}`);
    };
    await until(async () => (await holder("read01")).get(PRIZE));
    expect((await (await holder("read02")).get(PRIZE)).code).toBe(401);
  });
}
