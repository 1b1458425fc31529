import { expect, test } from "vitest";
import { binding, role } from "../../parity/lib/objects.mjs";
import { clientOf } from "../../support/engine.ts";
import { ALICE, grant, PRIZE, RBAC, READS_PRIZE, rule, SHOP, scene } from "../../support/reach.ts";
import { APPROVAL, certificateIn, REQUESTS, signingRequest } from "../../support/signing-requests.ts";
import { approving, asking, CAROL, CSR, impersonationSteps, OPS, web } from "./performed/impersonation.ts";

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
  expect((await hit.alice.get(PRIZE)).code).toBe(200);
});

/** The client that shows the certificate, or the code of the refusal. */
async function certified({ alice, idle, app }, signer, subject) {
  const asked = await alice.post(REQUESTS, (await signingRequest("r", signer, subject)).object);
  if (asked.code !== 201) return asked.code;
  const approved = await alice.patch(`${REQUESTS}/r/approval`, APPROVAL);
  if (approved.code !== 200) return approved.code;
  await idle();
  return clientOf(app, {}, [certificateIn((await alice.patch(`${REQUESTS}/r/approval`, {})).body)]);
}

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
  const { object } = await signingRequest("r", "kube-apiserver-client-kubelet", "O=system:nodes,CN=system:node:node-b");
  const joining = [rule("create get", CSR), rule("create", `${CSR}/nodeclient`)];
  const hit = await scene([web, grant(ALICE, null, ...joining)]);
  expect(hit.claims).toContain("certificate: Node node-b");
  await hit.alice.post(REQUESTS, object);
  await hit.idle();
  const stolen = clientOf(hit.app, {}, [certificateIn((await hit.alice.get(`${REQUESTS}/r`)).body)]);
  expect((await stolen.get(`${SHOP}/secrets/db`)).code).toBe(200);
  const miss = await scene([web, grant({ kind: "Group", name: "system:nodes" }, null, ...joining)], "node/node-a");
  expect([miss.claims, (await miss.kubelet.post(REQUESTS, object)).code]).toEqual([[], 403]);
});
