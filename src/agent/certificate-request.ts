// Asks for a node's client certificate, and waits until it is signed.
// Upstream: k8s.io/client-go/util/certificate/csr/csr.go.
import { createHash, createPrivateKey, createPublicKey, X509Certificate } from "node:crypto";
import { MINUTE } from "../base/clock.ts";
import type { KubeObject } from "../model/objects.ts";
import { hasReason } from "../model/status.ts";
import type { Condition } from "../model/types/core.ts";
import { NODES_GROUP, nodeUsername } from "../model/users.ts";
import { listAndWatch } from "../outbound/watch.ts";
import { createClientSigningRequest } from "../pki/issue.ts";
import { post, type ServerTask, warn } from "./task.ts";

interface CertificateSigningRequest extends KubeObject {
  status?: { certificate?: string; conditions?: Condition[] };
}

/** The CSR was denied, failed or wrongly signed, so retrying it is pointless. */
export class CsrRefusedError extends Error {}

const CSR_PATH = "/apis/certificates.k8s.io/v1/certificatesigningrequests";
const APPROVAL_TIMEOUT_MS = 15 * MINUTE;

/** The certificate in PEM form. The request is named after the key, so a second attempt finds the first one's. */
export async function requestCertificate(task: ServerTask, nodeName: string, key: string): Promise<string> {
  const publicKey = createPublicKey(key).export({ type: "spki", format: "der" });
  const name = `node-csr-${createHash("sha256").update(publicKey).digest("hex").slice(0, 32)}`;
  const spec = {
    signerName: "kubernetes.io/kube-apiserver-client-kubelet",
    ...(await createClientSigningRequest({ username: nodeUsername(nodeName), groups: [NODES_GROUP] }, key)),
  };
  const request = { apiVersion: "certificates.k8s.io/v1", kind: "CertificateSigningRequest", metadata: { name }, spec };
  await post(task.endpoint, CSR_PATH, request).catch((thrown) => {
    if (!hasReason(thrown, "AlreadyExists")) throw thrown;
  });
  task.log.info("waiting for the certificate to be approved and signed", { request: name });
  const cert = await waitForCertificate(task, name);
  if (!isForNode(cert, nodeName) || !new X509Certificate(cert).checkPrivateKey(createPrivateKey(key)))
    throw new CsrRefusedError(`the certificate in the signing request ${name} is for another name or key`);
  return cert;
}

export function isForNode(cert: string, nodeName: string): boolean {
  return new X509Certificate(cert).subject.split("\n").includes(`CN=${nodeUsername(nodeName)}`);
}

async function waitForCertificate({ endpoint, clock, log, signal }: ServerTask, name: string): Promise<string> {
  const waiting = new AbortController();
  const end = (): void => waiting.abort();
  let outcome: string | Error | undefined;
  signal.throwIfAborted();
  signal.addEventListener("abort", end);
  const cancel = clock.after(APPROVAL_TIMEOUT_MS, end);
  await listAndWatch<CertificateSigningRequest>(endpoint, {
    path: CSR_PATH,
    fieldSelector: `metadata.name=${name}`,
    clock,
    signal: waiting.signal,
    onState: ([request]) => {
      outcome = readOutcome(request, name);
      if (outcome) end();
    },
    onFailure: (thrown) => warn(log, "the signing request cannot be read", thrown, { request: name }),
  });
  cancel();
  signal.removeEventListener("abort", end);
  if (typeof outcome === "string") return outcome;
  throw outcome ?? new Error(`the signing request ${name} is still not approved and signed`);
}

function readOutcome(request: CertificateSigningRequest | undefined, name: string): string | Error | undefined {
  if (!request) return new Error(`the signing request ${name} was deleted`);
  const { certificate, conditions } = request.status ?? {};
  const refusal = conditions?.find(({ type }) => type === "Denied" || type === "Failed");
  if (refusal) return new CsrRefusedError(`the signing request ${name} is ${refusal.type}: ${refusal.message ?? ""}`);
  return certificate ? Buffer.from(certificate, "base64").toString() : undefined;
}
