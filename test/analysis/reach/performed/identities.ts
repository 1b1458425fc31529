// The steps that impersonate, or have a certificate signed.
import { expect, test } from "vitest";
import { binding, pod, role } from "../../../parity/lib/objects.mjs";
import { ALICE, grant, PRIZE, RBAC, READS_PRIZE, rule, SHOP } from "../../../support/reach.ts";
import { must, until } from "../../../support/reach-real-server.ts";
import { APPROVAL, REQUESTS, signingRequest } from "../../../support/signing-requests.ts";

const CAROL = { kind: "User", name: "carol" };
const OPS = { kind: "Group", name: "ops" };
const CSR = "certificatesigningrequests.certificates.k8s.io";
const asking = ({ as }, user, ...groups) =>
  as("alice", { "impersonate-user": user, ...(groups.length > 0 && { "impersonate-group": groups }) });
const approving = (signer) => [
  rule("patch", `${CSR}/approval`),
  rule("approve", "signers.certificates.k8s.io", signer),
];
const web = pod("shop", "web", { nodeName: "node-b", imagePullSecrets: [{ name: "db" }] });

/** The client that shows the certificate, or the code of the refusal. */
async function certified({ alice, withCertificate }, signer, subject) {
  const { object, key } = await signingRequest("r", signer, subject);
  const asked = await alice.post(REQUESTS, object);
  if (asked.code !== 201) return asked.code;
  const approved = await alice.patch(`${REQUESTS}/r/approval`, APPROVAL);
  if (approved.code !== 200) return approved.code;
  const certificate = await until(
    async () => (await must(alice.patch(`${REQUESTS}/r/approval`, {}))).status.certificate,
  );
  return withCertificate(atob(certificate), key);
}

export function identitySteps(scene) {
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

  test("impersonate: a user's right and a group's meet in one request", async () => {
    const hit = await scene([
      grant(ALICE, null, rule("impersonate", "users", "bob", "carol"), rule("impersonate", "groups", "ops")),
      grant(CAROL, null, rule("create", `clusterrolebindings.${RBAC}`)),
      grant(OPS, null, rule("bind", `clusterroles.${RBAC}`)),
    ]);
    expect(hit.clusterAdmin).toBe(true);
    const mine = binding(null, "mine", role(null, "cluster-admin"), [ALICE]);
    await asking(hit, "carol", "ops").post(`/apis/${RBAC}/v1/clusterrolebindings`, mine);
    expect((await until(() => hit.alice.get(PRIZE))).code).toBe(200);
  });

  test("certificate: any group but system:masters", async () => {
    const rights = grant(ALICE, null, rule("create", CSR), ...approving("kubernetes.io/*"));
    const hit = await scene([rights, grant(OPS, "vault", READS_PRIZE)]);
    expect(hit.claims).toContain("certificate: Group ops");
    expect(hit.claims).not.toContain("certificate: Group system:masters");
    expect(await certified(hit, "kube-apiserver-client", "O=system:masters,CN=x")).toBe(403);
    expect((await (await certified(hit, "kube-apiserver-client", "O=ops,CN=x")).get(PRIZE)).code).toBe(200);
    const miss = await scene([grant(ALICE, null, rule("create", CSR), ...approving("kubernetes.io/kubelet-serving"))]);
    expect([miss.claims, await certified(miss, "kube-apiserver-client", "O=ops,CN=x")]).toEqual([[], 403]);
  });

  test("certificate: the kubelets' signer gives nodes alone", async () => {
    const signer = "kube-apiserver-client-kubelet";
    const hit = await scene([web, grant(ALICE, null, rule("create", CSR), ...approving(`kubernetes.io/${signer}`))]);
    expect(hit.claims.filter((claim) => claim.startsWith("certificate") && !/node/.test(claim))).toEqual([]);
    expect(hit.claims).toContain("certificate: Node node-b");
    const stolen = await certified(hit, signer, "O=system:nodes,CN=system:node:node-b");
    expect((await stolen.get(`${SHOP}/secrets/db`)).code).toBe(200);
  });

  test("certificate: whoever may join becomes any node, but a node does not", async () => {
    const { object, key } = await signingRequest(
      "r",
      "kube-apiserver-client-kubelet",
      "O=system:nodes,CN=system:node:node-b",
    );
    const joining = [rule("create delete", CSR), rule("create", `${CSR}/nodeclient`)];
    const hit = await scene([web, grant(ALICE, null, ...joining)]);
    expect(hit.claims).toContain("certificate: Node node-b");
    await hit.alice.post(REQUESTS, object);
    const read = () => must(hit.alice.delete(`${REQUESTS}/r?dryRun=All&propagationPolicy=Orphan`));
    const stolen = hit.withCertificate(atob(await until(async () => (await read()).status.certificate)), key);
    expect((await stolen.get(`${SHOP}/secrets/db`)).code).toBe(200);
    const miss = await scene([web, grant({ kind: "Group", name: "system:nodes" }, null, ...joining)], "node/node-a");
    expect([miss.claims, (await miss.kubelet.post(REQUESTS, object)).code]).toEqual([[], 403]);
  });
}
