// Gets a client certificate through a CertificateSigningRequest, which the administrator creates and approves.
// A replica needs this, because its data directory lacks the CA's key.
// Upstream: k8s.io/client-go/util/certificate/csr/csr.go.
import { X509Certificate } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { MINUTE, SECOND } from "../../../base/clock.ts";
import { UsageError } from "../../../base/usage-error.ts";
import type { KubeObject } from "../../../model/objects.ts";
import { StatusError } from "../../../model/status.ts";
import type { Condition } from "../../../model/types/core.ts";
import { MASTERS, type UserInfo } from "../../../model/users.ts";
import type { Endpoint } from "../../../outbound/endpoint.ts";
import { ExchangeError } from "../../../outbound/endpoint.ts";
import { requestJson } from "../../../outbound/request.ts";
import { createClientSigningRequest, generateKey, type KeyPair } from "../../../pki/issue.ts";

interface CertificateSigningRequest extends KubeObject {
  status?: { certificate?: string; conditions?: Condition[] };
}

const CSR_PATH = "/apis/certificates.k8s.io/v1/certificatesigningrequests";
const APPROVED = { type: "Approved", status: "True", reason: "KubevouchKubeconfig" };
const MIN_CERTIFICATE_LIFETIME_MS = 10 * MINUTE;
const MAX_EXPIRATION_SECONDS = 2 ** 31 - 1;
/** Outlasts the default leader-election lease, during which a dead leader signs nothing. */
const SIGNING_TIMEOUT_MS = 30 * SECOND;
const POLL_INTERVAL_MS = 100;
const WHY_SERVER_SIGNS = "where the data directory has no ca.key, as on a replica, the server signs";

/** The key never leaves this process. The server may grant less time than was asked for. */
export async function requestCertificate(
  endpoint: Endpoint,
  ca: X509Certificate,
  user: UserInfo,
  lifetime: number,
): Promise<KeyPair> {
  if (lifetime < MIN_CERTIFICATE_LIFETIME_MS)
    throw new UsageError(`--duration must be at least 10m: ${WHY_SERVER_SIGNS}`);
  if (user.groups.includes(MASTERS))
    throw new UsageError(
      `${WHY_SERVER_SIGNS}, and never for ${MASTERS}: bind the role cluster-admin to the user instead`,
    );
  const key = generateKey();
  const cert = await submitAndApprove(endpoint, await buildCsr(user, key, lifetime));
  if (!new X509Certificate(cert).verify(ca.publicKey))
    throw new UsageError(
      "the server signed with a CA that it does not trust for clients: see its --cluster-signing-* flags",
    );
  return { cert, key };
}

async function buildCsr(user: UserInfo, key: string, lifetime: number): Promise<object> {
  const spec = {
    signerName: "kubernetes.io/kube-apiserver-client",
    expirationSeconds: Math.min(Math.floor(lifetime / SECOND), MAX_EXPIRATION_SECONDS),
    ...(await createClientSigningRequest(user, key)),
  };
  const metadata = { generateName: "kubeconfig-" };
  return { apiVersion: "certificates.k8s.io/v1", kind: "CertificateSigningRequest", metadata, spec };
}

async function submitAndApprove(endpoint: Endpoint, body: object): Promise<string> {
  try {
    const created = (await requestJson(endpoint, {
      method: "POST",
      path: CSR_PATH,
      body,
    })) as CertificateSigningRequest;
    const path = `${CSR_PATH}/${created.metadata.name}`;
    const approved = { ...created, status: { conditions: [APPROVED] } };
    await requestJson(endpoint, { method: "PUT", path: `${path}/approval`, body: approved });
    return await waitForCertificate(endpoint, path);
  } catch (thrown) {
    if (thrown instanceof StatusError || thrown instanceof ExchangeError)
      throw new UsageError(`no certificate: ${WHY_SERVER_SIGNS}, and ${thrown.message}`);
    throw thrown;
  }
}

async function waitForCertificate(endpoint: Endpoint, path: string): Promise<string> {
  for (let waited = 0; waited < SIGNING_TIMEOUT_MS; waited += POLL_INTERVAL_MS) {
    const { status } = (await requestJson(endpoint, { method: "GET", path })) as CertificateSigningRequest;
    if (status?.certificate) return atob(status.certificate);
    const failure = status?.conditions?.find(({ type }) => type === "Failed");
    if (failure) throw new UsageError(`the server did not sign: ${failure.message}`);
    await sleep(POLL_INTERVAL_MS);
  }
  throw new UsageError(`${path} is approved but not signed: see the log of the replica that runs the controllers`);
}
