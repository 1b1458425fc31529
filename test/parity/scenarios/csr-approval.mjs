// Approving needs `approve`, and issuing needs `sign`, on the signer; and what each subresource may change.
import { binding, role } from "../lib/objects.mjs";
import { base64, CSRS, conditions, csr, decide, putStatus, signingRequest } from "./support/credentials.mjs";

const GROUP = "certificates.k8s.io";
const signers = (verb, resourceNames) => ({ apiGroups: [GROUP], resources: ["signers"], verbs: [verb], resourceNames });
const SUBRESOURCES = {
  apiGroups: [GROUP],
  resources: ["certificatesigningrequests/approval", "certificatesigningrequests/status"],
  verbs: ["update", "patch"],
};
const GRANTS = {
  "no-signer": [SUBRESOURCES],
  "no-subresource": [signers("*")],
  "approve-exact": [SUBRESOURCES, signers("approve", ["example.com/mesh"])],
  "approve-domain": [SUBRESOURCES, signers("approve", ["example.com/*"])],
  "approve-all": [SUBRESOURCES, signers("approve")],
  "approve-bad-patterns": [SUBRESOURCES, signers("approve", ["*", "*/*", "*/mesh", "example.com", "example.com/m*"])],
  "sign-exact": [SUBRESOURCES, signers("sign", ["example.com/mesh"])],
  "sign-domain": [SUBRESOURCES, signers("sign", ["example.com/*"])],
};
export const users = Object.fromEntries(Object.keys(GRANTS).map((name) => [name, [name, []]]));

export default async function (t) {
  await t.create(
    Object.entries(GRANTS).flatMap(([name, rules]) => [
      role(null, name, rules),
      binding(null, name, role(null, name), [{ kind: "User", name }]),
    ]),
  );
  const request = signingRequest(t.space, "/CN=dana");
  const certificate = base64(t.space.certificate("dana").cert);
  let count = 0;
  const pending = async (signer = "example.com/mesh") =>
    (await t.must(t.admin.post(CSRS, csr(`case-${count++}`, request, signer)))).metadata.name;
  const decided = async (type, signer) => (await t.must(decide(t, t.admin, await pending(signer), type))).metadata.name;
  const state = (body) => ({ conditions: conditions(body), certificate: Boolean(body.status.certificate) });
  const list = (...entries) => ({
    conditions: entries.map((entry) => ({ type: entry.split("=")[0], status: entry.split("=")[1] ?? "True" })),
  });

  for (const name of Object.keys(GRANTS)) {
    for (const signer of ["example.com/mesh", "example.com/other", "sub.example.com/mesh"]) {
      await t.see(`${name} approves for ${signer}`, decide(t, t.as(name), await pending(signer)), state);
      if (name.startsWith("sign") || signer === "example.com/mesh") {
        await t.see(
          `${name} signs for ${signer}`,
          putStatus(t, t.as(name), await decided("Approved", signer), "status", { certificate }),
          state,
        );
      }
    }
  }
  for (const name of ["no-signer", "approve-exact", "sign-exact"]) {
    await t.see(`${name} denies`, decide(t, t.as(name), await pending(), "Denied"), state);
    await t.see(
      `${name} approves by patch`,
      t.as(name).patch(`${CSRS}/${await pending()}/approval`, { status: list("Approved") }),
      state,
    );
    await t.see(`${name} marks it Failed`, putStatus(t, t.as(name), await pending(), "status", list("Failed")), state);
    for (const subresource of ["approval", "status"])
      await t.see(
        `${name} writes ${subresource} unchanged`,
        putStatus(t, t.as(name), await pending(), subresource, {}),
        state,
      );
  }
  const swapped = { spec: { signerName: "example.com/mesh" }, status: list("Approved") };
  await t.see(
    "approver names its own signer in the body",
    t.as("approve-exact").patch(`${CSRS}/${await pending("example.com/other")}/approval`, swapped),
  );

  /** Case to [the earlier decision, the subresource, the status written]. */
  const writes = {
    "Approved and Denied at once": [null, "approval", list("Approved", "Denied")],
    "Approved twice": [null, "approval", list("Approved", "Approved")],
    "Approved=False": [null, "approval", list("Approved=False")],
    "Approved without a status": [null, "approval", list("Approved=")],
    "own condition, Unknown": [null, "approval", list("Checked=Unknown")],
    "own condition, Maybe": [null, "approval", list("Checked=Maybe")],
    "approval taken back": ["Approved", "approval", list()],
    "denial turned into approval": ["Denied", "approval", list("Approved")],
    "certificate through approval": [null, "approval", { ...list("Approved"), certificate }],
    "Approved through status": [null, "status", list("Approved")],
    "approval taken back through status": ["Approved", "status", list()],
    "certificate while pending": [null, "status", { certificate }],
    "certificate while denied": ["Denied", "status", { certificate }],
    "certificate that is not PEM": ["Approved", "status", { certificate: base64("hello") }],
    "request in place of a certificate": ["Approved", "status", { certificate: request.request }],
  };
  for (const [name, [earlier, subresource, status]] of Object.entries(writes)) {
    await t.see(
      name,
      putStatus(t, t.admin, await (earlier ? decided(earlier) : pending()), subresource, status),
      state,
    );
  }
  const issued = await decided("Approved");
  await t.see("times of a condition are filled in", t.admin.get(`${CSRS}/${issued}`), ({ status }) =>
    Object.keys(status.conditions[0]).sort(),
  );
  await t.must(putStatus(t, t.admin, issued, "status", { certificate }));
  for (const [name, next] of Object.entries({
    repeated: certificate,
    replaced: base64(t.space.ca),
    removed: undefined,
  })) {
    await t.see(`certificate ${name}`, putStatus(t, t.admin, issued, "status", { certificate: next }), state);
  }

  for (const verb of ["approve", "deny"]) {
    const name = await pending();
    await t.see(
      `kubectl certificate ${verb}`,
      t
        .kubectl(["certificate", verb, name])
        .then(async ({ ok }) => ok && conditions((await t.admin.get(`${CSRS}/${name}`)).body)),
    );
  }
}
