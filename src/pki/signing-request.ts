import { messageOf } from "../model/usage-error.ts";
import { membersOf, soleElement } from "./der.ts";
import { pemBlocks } from "./pem.ts";
import { parseSubject } from "./subject.ts";

/** Who a PKCS#10 request asks to be. Only the first PEM block counts, and its signature is not checked. */
export async function parseSigningRequest(pem: string): Promise<{ commonName: string; organizations: string[] }> {
  const [block] = pemBlocks(pem);
  if (block?.label !== "CERTIFICATE REQUEST") throw new Error("not a PEM block of type CERTIFICATE REQUEST");
  const { Pkcs10CertificateRequest } = await import("@peculiar/x509");
  try {
    const request = new Pkcs10CertificateRequest(Buffer.from(block.body, "base64"));
    const [info] = membersOf(soleElement(Buffer.from(request.rawData)));
    const { commonName, organizations } = parseSubject(membersOf(info)[1]);
    return { commonName, organizations };
  } catch (thrown) {
    throw new Error(`the certificate request is malformed: ${messageOf(thrown)}`);
  }
}
