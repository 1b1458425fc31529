// Creating a CertificateSigningRequest: the requester is the caller, what is refused, and the spec never changes.
import { binding, role, serviceAccount } from "../lib/objects.mjs";
import { base64, CSRS, conditions, csr, issue, mask, signingRequest, unbase64 } from "./support/credentials.mjs";

const [CLIENT, CUSTOM] = ["kubernetes.io/kube-apiserver-client", "example.com/mesh"];

export default async function (t) {
  const dana = signingRequest(t.space, "/O=dev/CN=dana");
  const requester = role(null, "requester", [
    { apiGroups: ["certificates.k8s.io"], resources: ["certificatesigningrequests"], verbs: ["create"] },
  ]);
  await t.see("user without a role", t.as("alice").post(CSRS, csr("early", dana, CLIENT)));
  await t.create(requester, binding(null, "requester", requester, [{ kind: "Group", name: "system:authenticated" }]));

  const who = ({ spec: { username, uid, groups, extra } }) => mask({ username, uid, groups: groups.toSorted(), extra });
  const claimed = { username: "admin", uid: "admin-uid", groups: ["system:masters"], extra: { mine: ["x"] } };
  const callers = {
    user: t.as("alice"),
    account: t.bearer(await issue(t, serviceAccount("default", "default"))),
    impersonated: t.admin.with({
      "impersonate-user": "erin",
      "impersonate-group": "qa",
      "impersonate-extra-scope": "a",
    }),
  };
  for (const [name, client] of Object.entries(callers))
    await t.see(`requester fields claimed by ${name}`, client.post(CSRS, csr(name, dana, CLIENT, claimed)), who);
  const approved = {
    ...csr("approved", dana, CLIENT),
    status: { conditions: [{ type: "Approved", status: "True" }], certificate: base64(t.space.ca) },
  };
  await t.see("status given on create", t.as("alice").post(CSRS, approved), ({ status }) => status);

  let count = 0;
  const create = (...rest) => t.admin.post(CSRS, csr(`case-${count++}`, ...rest));
  for (const subject of [
    "/O=system:masters/CN=dana",
    "/O=dev/O=system:masters/CN=dana",
    "/OU=system:masters/CN=system:masters",
    "/O=system:nodes/CN=system:node:a",
  ]) {
    const request = signingRequest(t.space, subject);
    for (const signer of [CLIENT, `${CLIENT}-kubelet`, CUSTOM])
      await t.see(`subject ${subject} for ${signer}`, create(request, signer));
  }

  const signers = [
    undefined,
    "example.com/a.b",
    "kubernetes.io/anything",
    "kubernetes.io/legacy-unknown",
    "mesh",
    "example/mesh",
    "example.com/",
    "example.com/a/b",
    "example.com/*",
    "Example.com/mesh",
  ];
  for (const signer of signers) await t.see(`signer ${signer ?? "missing"}`, create(dana, signer));
  for (const usages of [undefined, [], ["any"], ["client auth", "client auth"], ["Client Auth"], ["flying"]])
    await t.see(`usages ${JSON.stringify(usages) ?? "missing"}`, create(dana, CUSTOM, { usages }));
  for (const expirationSeconds of [0, 599, 600])
    await t.see(`expirationSeconds ${expirationSeconds}`, create(dana, CUSTOM, { expirationSeconds }));

  const der = Buffer.from(unbase64(dana.request).replace(/-----.*-----/g, ""), "base64");
  const pem = (bytes, label = "CERTIFICATE REQUEST") =>
    base64(`-----BEGIN ${label}-----\n${bytes.toString("base64")}\n-----END ${label}-----\n`);
  const requests = {
    "on one line": pem(der),
    missing: undefined,
    "not base64": "***",
    "not PEM": base64("hello"),
    "bare DER": der.toString("base64"),
    "a certificate": base64(t.space.ca),
    "with the label NEW CERTIFICATE REQUEST": pem(der, "NEW CERTIFICATE REQUEST"),
    "altered after signing": pem(Buffer.from(der.toString("latin1").replace("dana", "root"), "latin1")),
  };
  for (const [name, request] of Object.entries(requests)) await t.see(`request ${name}`, create({ request }, CUSTOM));
  await t.see("name with upper case and a colon", t.admin.post(CSRS, csr("Node:CSR_1", dana, CUSTOM)));

  const change = {
    metadata: { labels: { a: "b" } },
    spec: { signerName: CUSTOM, username: "admin", usages: ["any"] },
    status: approved.status,
  };
  await t.see("update of labels, spec and status", t.admin.patch(`${CSRS}/user`, change), (body) => ({
    labels: body.metadata.labels,
    signerName: body.spec.signerName,
    username: body.spec.username,
    usages: body.spec.usages,
    conditions: conditions(body),
  }));
  await t.see("list by signer", t.admin.get(`${CSRS}?fieldSelector=spec.signerName=example.com/a.b`), ({ items }) =>
    items.map(({ spec }) => spec.signerName),
  );
  await t.see("requester reads its own request", t.as("alice").get(`${CSRS}/user`));
}
