// The built-in signers: the certificates that they issue for approved requests, and the requests that they fail.
import { X509Certificate } from "node:crypto";
import {
  CSRS,
  conditions,
  csr,
  decide,
  seeName,
  signerDone,
  signingRequest,
  unbase64,
} from "./support/credentials.mjs";

const [CLIENT, KUBELET, SERVING] = ["kube-apiserver-client", "kube-apiserver-client-kubelet", "kubelet-serving"].map(
  (name) => `kubernetes.io/${name}`,
);
const NODE = "/O=system:nodes/CN=system:node:node-a";
const [SIGNATURE, ENCIPHERMENT] = ["digital signature", "key encipherment"];
const server = { usages: [SIGNATURE, "server auth"] };

export const prepare = async (space) => ({
  controllerFlags: {
    "cluster-signing-cert-file": space.path("ca.crt"),
    "cluster-signing-key-file": space.path("ca.key"),
    "cluster-signing-duration": "48h",
  },
});

export default async function (t) {
  /** Case to [signer, subject, requested extensions, spec]. */
  const cases = {
    client: [CLIENT, "/O=dev/OU=team/CN=dana"],
    "client for an hour": [CLIENT, "/CN=dana", [], { expirationSeconds: 3600 }],
    "client for 9 hours": [CLIENT, "/CN=dana", [], { expirationSeconds: 9 * 3600 }],
    "client for a week": [CLIENT, "/CN=dana", [], { expirationSeconds: 7 * 86400 }],
    "client with names": [CLIENT, "/CN=dana", ["subjectAltName=DNS:dana.test,email:dana@example.com"]],
    "client that asks to be a CA": [CLIENT, "/CN=dana", ["basicConstraints=CA:TRUE", "extendedKeyUsage=serverAuth"]],
    "client with client auth alone": [CLIENT, "/CN=dana", [], { usages: ["client auth"] }],
    "client without client auth": [CLIENT, "/CN=dana", [], { usages: [SIGNATURE] }],
    "client with server auth too": [CLIENT, "/CN=dana", [], { usages: ["client auth", "server auth"] }],
    kubelet: [KUBELET, NODE],
    "kubelet with key encipherment": [KUBELET, NODE, [], { usages: [SIGNATURE, ENCIPHERMENT, "client auth"] }],
    "kubelet with client auth alone": [KUBELET, NODE, [], { usages: ["client auth"] }],
    "kubelet with a second group": [KUBELET, `/O=dev${NODE}`],
    "kubelet with a user name": [KUBELET, "/O=system:nodes/CN=dana"],
    "kubelet with a DNS name": [KUBELET, NODE, ["subjectAltName=DNS:node-a"]],
    serving: [SERVING, NODE, ["subjectAltName=DNS:node-a,IP:10.0.0.7"], server],
    "serving without names": [SERVING, NODE, [], server],
    "serving with a URI": [SERVING, NODE, ["subjectAltName=DNS:node-a,URI:spiffe://a/b"], server],
    "serving with client auth": [SERVING, NODE, ["subjectAltName=DNS:node-a"]],
  };
  const plain = signingRequest(t.space, "/CN=dana");
  const untouched = {
    pending: [CLIENT],
    denied: [CLIENT, "Denied"],
    "foreign-signer": ["example.com/mesh", "Approved"],
  };
  for (const [name, [signer, decision]] of Object.entries(untouched)) {
    await t.must(t.admin.post(CSRS, csr(name, plain, signer)));
    if (decision) await t.must(decide(t, t.admin, name, decision));
  }

  const ca = new X509Certificate(t.space.ca);
  for (const [index, [name, [signer, subject, extensions, spec]]] of Object.entries(cases).entries()) {
    const request = signingRequest(t.space, subject, extensions);
    await t.must(t.admin.post(CSRS, csr(`case-${index}`, request, signer, spec)));
    if (signer === KUBELET)
      await t.admin.patch(`${CSRS}/case-${index}/approval`, {
        status: { conditions: [{ type: "Approved", status: "True" }] },
      }); // may be approved already
    else await t.must(decide(t, t.admin, `case-${index}`));
    const done = await signerDone(t, `case-${index}`);
    if (!done.status.certificate) {
      await t.see(name, { conditions: conditions(done), reason: done.status.conditions.at(-1).reason });
      t.seen[name].hint = done.status.conditions.at(-1).message;
      continue;
    }
    const cert = unbase64(done.status.certificate);
    const issued = new X509Certificate(cert);
    const minutes = (time) => Math.round((Date.parse(time) - Date.now()) / 60_000);
    await t.see(name, {
      subject: issued.subject.split("\n").sort(),
      names: issued.subjectAltName,
      extendedUsage: issued.keyUsage,
      isCa: issued.ca,
      signedByCa: issued.verify(ca.publicKey),
      minutesFromNow: [minutes(issued.validFrom), minutes(issued.validTo)],
    });
    if (!name.includes(" ")) await seeName(t, `${name}: as a credential`, t.presenting({ cert, key: request.key }));
  }
  for (const name of Object.keys(untouched))
    await t.see(`${name} stays unsigned`, t.admin.get(`${CSRS}/${name}`), (body) => ({
      conditions: conditions(body),
      certificate: body.status.certificate,
    }));
}
