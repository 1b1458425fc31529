// What of an unusual request reaches its certificate, and what a signer's edit of a decision does.
import { X509Certificate } from "node:crypto";
import { CSRS, csr, decide, putStatus, signerDone, signingRequest, unbase64 } from "./support/credentials.mjs";

const CLIENT = "kubernetes.io/kube-apiserver-client";

export const prepare = async (space) => ({
  controllerFlags: {
    "cluster-signing-cert-file": space.path("ca.crt"),
    "cluster-signing-key-file": space.path("ca.key"),
  },
});

export default async function (t) {
  /** Case to [subject, requested extensions, spec]. */
  const cases = {
    "two common names": ["/CN=admin/CN=dana"],
    "two common names in one part": ["/CN=dana+CN=admin"],
    "several groups": ["/O=platform/O=dev/CN=dana+O=qa/O=dév"],
    "every plain attribute": ["/serialNumber=7/CN=dana/OU=u/O=o/postalCode=1/street=s/L=l/ST=st/C=NL"],
    "other attributes": ["/DC=example/UID=7/emailAddress=dana@example.com/CN=dana"],
    "names of every kind": ["/CN=dana", ["subjectAltName=URI:spiffe://a/b,IP:::1,RID:1.2.3,email:a@b.test,DNS:a.test"]],
    "an extension of its own": ["/CN=dana", ["1.2.3.4=critical,ASN1:NULL", "keyUsage=keyCertSign"]],
  };
  for (const [index, [name, [subject, extensions]]] of Object.entries(cases).entries()) {
    await t.must(t.admin.post(CSRS, csr(`case-${index}`, signingRequest(t.space, subject, extensions), CLIENT)));
    await t.must(decide(t, t.admin, `case-${index}`));
    const issued = new X509Certificate(unbase64((await signerDone(t, `case-${index}`)).status.certificate));
    await t.see(name, { subject: issued.subject, names: issued.subjectAltName, extendedUsage: issued.keyUsage });
  }

  await t.must(t.admin.post(CSRS, csr("edited", signingRequest(t.space, "/CN=dana"), "example.com/mesh")));
  await t.must(decide(t, t.admin, "edited"));
  const reasons = ({ status }) => status.conditions.map(({ reason }) => reason);
  for (const subresource of ["status", "approval"]) {
    const conditions = [{ type: "Approved", status: "True", reason: "Edited" }];
    await t.see(
      `decision edited through ${subresource}`,
      putStatus(t, t.admin, "edited", subresource, { conditions }),
      reasons,
    );
    const labelled = t.admin.patch(`${CSRS}/edited/${subresource}`, { metadata: { labels: { by: subresource } } });
    await t.see(`labels through ${subresource}`, labelled, ({ metadata }) => metadata.labels);
  }
  await t.see("delete", t.admin.delete(`${CSRS}/edited`), ({ kind }) => kind);
}
