// Client certificates: the user that a subject gives, the certificates refused, and a certificate beside a token.
import { X509Certificate } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { AS_CA, anonymousMayAsk, certify, seeName, seeSelf, workspaceCa } from "./support/credentials.mjs";

export async function prepare(space) {
  const second = certify(space, null, "/CN=second-ca", AS_CA);
  const expired = certify(space, workspaceCa(space), "/CN=dana", undefined, 0);
  await sleep(1100);
  return { second, expired, flags: { "client-ca-file": space.file("clients.crt", space.ca + second.cert) } };
}

export default async function (t, { second, expired }) {
  const { space } = t;
  const ca = workspaceCa(space);
  await t.create(anonymousMayAsk);

  const subjects = [
    "/CN=dana",
    "/O=dev/CN=dana",
    "/O=dev/O=ops/CN=dana",
    "/O=dev+O=ops/CN=dana",
    "/O=dev, ops/CN=Lee, Dana",
    "/C=DE/OU=dev/CN=dana/emailAddress=dana@example.com",
    "/O=équipe/CN=zoë",
    "/CN=first/CN=last",
    "/O=system:authenticated/CN=dana",
    "/O=system:nodes/CN=system:node:node-a",
    "/O=dev",
  ];
  for (const subject of subjects) {
    const given = certify(space, ca, subject);
    await seeSelf(t, `subject ${subject}`, t.presenting(given), {
      "SHA-256 of the certificate": new X509Certificate(given.cert).fingerprint256.replaceAll(":", "").toLowerCase(),
    });
  }
  await t.see(
    "O=system:masters reads secrets",
    t.presenting(certify(space, ca, "/O=system:masters/CN=dana")).get("/api/v1/secrets"),
  );
  await t.see(
    "OU=system:masters reads secrets",
    t.presenting(certify(space, ca, "/OU=system:masters/CN=dana")).get("/api/v1/secrets"),
  );

  const usages = [
    "extendedKeyUsage=serverAuth",
    "extendedKeyUsage=serverAuth,clientAuth",
    "extendedKeyUsage=anyExtendedKeyUsage",
    "extendedKeyUsage=codeSigning",
    "basicConstraints=CA:FALSE",
  ];
  for (const usage of usages)
    await seeName(t, `only extension ${usage}`, t.presenting(certify(space, ca, "/CN=dana", [usage])));

  const chained = (issuer) => {
    const leaf = certify(space, issuer, "/CN=dana");
    return { ...leaf, cert: Buffer.concat([leaf.cert, issuer.cert]) };
  };
  const intermediate = certify(space, ca, "/CN=intermediate", AS_CA);
  const foreign = certify(space, certify(space, null, "/CN=foreign-ca", AS_CA), "/CN=dana");
  const origins = {
    "second CA of the file": certify(space, second, "/CN=dana"),
    "foreign CA": foreign,
    "foreign CA with the name of ours, sent along": chained(certify(space, null, "/CN=parity-ca", AS_CA)),
    "self-signed": certify(space, null, "/CN=dana"),
    "intermediate CA, sent along": chained(intermediate),
    "intermediate CA, not sent": certify(space, intermediate, "/CN=dana"),
    "signed by a user certificate, sent along": chained(space.certificate("eve")),
    expired,
  };
  for (const [name, given] of Object.entries(origins)) await seeName(t, name, t.presenting(given));
  await t.see("foreign CA on a public path", t.presenting(foreign).get("/readyz"));

  for (const [name, given] of Object.entries({
    good: space.certificate("dana"),
    foreign,
    expired,
    nameless: certify(space, ca, "/O=dev"),
  })) {
    for (const token of ["alice-token", "nonsense"])
      await seeName(
        t,
        `${name} certificate and ${token}`,
        t.presenting(given).with({ authorization: `Bearer ${token}` }),
      );
  }
}
