// Making the signing request with which a client asks a server for its certificate.
import { createPublicKey } from "node:crypto";
import type { UserInfo } from "../model/users.ts";
import { subjectOf } from "./issue.ts";
import { importSigner } from "./signer.ts";

/** The `request` and `usages` of a CertificateSigningRequest's spec. The key is private, in PEM form, and only signs. */
export async function clientRequest(
  { username, groups }: UserInfo,
  key: string,
): Promise<{ request: string; usages: string[] }> {
  const x509 = await import("@peculiar/x509");
  const { signingKey, signingAlgorithm } = await importSigner(key);
  const spki = createPublicKey(key).export({ type: "spki", format: "der" });
  const publicKey = await crypto.subtle.importKey("spki", spki, signingAlgorithm, true, ["verify"]);
  const request = await x509.Pkcs10CertificateRequestGenerator.create({
    name: subjectOf(x509, { commonName: username, organizations: groups }),
    signingAlgorithm,
    keys: { privateKey: signingKey, publicKey },
  });
  return { request: btoa(`${request.toString("pem")}\n`), usages: ["digital signature", "client auth"] };
}
