// The steps that impersonate, or have a certificate signed.
import { expect, test } from "vitest";
import { binding, role } from "../../../parity/lib/objects.mjs";
import { ALICE, grant, PRIZE, RBAC, READS_PRIZE, rule, SHOP } from "../../../support/reach.ts";
import { must, until } from "../../../support/reach-real-server.ts";
import { APPROVAL, REQUESTS, signingRequest } from "../../../support/signing-requests.ts";
import { approving, asking, CAROL, CSR, impersonationSteps, OPS, web } from "./impersonation.ts";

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
  impersonationSteps(scene);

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
