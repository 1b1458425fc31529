// Signing requests as a Node.js client would make them.
import { KeyObject, X509Certificate } from "node:crypto";
import { Pkcs10CertificateRequestGenerator, SubjectAlternativeNameExtension } from "@peculiar/x509";

export const REQUESTS = "/apis/certificates.k8s.io/v1/certificatesigningrequests";
export const APPROVAL = { status: { conditions: [{ type: "Approved", status: "True" }] } };
const P256 = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };

/** The object to create and its private key. `signer` is the part after "kubernetes.io/". */
export async function signingRequest(name, signer, subject, { hosts = [], algorithm = P256, ...spec } = {}) {
  const keys = await crypto.subtle.generateKey(algorithm, true, ["sign", "verify"]);
  const names = hosts.map((value) =>
    typeof value === "string" ? { type: "dns", value } : { type: "ip", value: value.ip },
  );
  const extensions = names.length > 0 ? [new SubjectAlternativeNameExtension(names)] : [];
  const made = await Pkcs10CertificateRequestGenerator.create({
    name: subject,
    keys,
    extensions,
    signingAlgorithm: algorithm,
  });
  const usages = ["digital signature", signer === "kubelet-serving" ? "server auth" : "client auth"];
  return {
    key: KeyObject.from(keys.privateKey).export({ type: "pkcs8", format: "pem" }),
    object: {
      apiVersion: "certificates.k8s.io/v1",
      kind: "CertificateSigningRequest",
      metadata: { name },
      spec: { request: btoa(made.toString("pem")), signerName: `kubernetes.io/${signer}`, usages, ...spec },
    },
  };
}

export const certificateIn = ({ status }) => status.certificate && new X509Certificate(atob(status.certificate));
