// A replica's directory lacks the CA's key, so the server signs: the administrator asks for a certificate and approves it.
import { X509Certificate } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { MINUTE, SECOND } from "../../../base/clock.ts";
import { UsageError } from "../../../base/usage-error.ts";
import type { KubeObject } from "../../../model/objects.ts";
import { StatusError } from "../../../model/status.ts";
import type { Condition } from "../../../model/types/core.ts";
import { MASTERS, type UserInfo } from "../../../model/users.ts";
import type { Endpoint } from "../../../outbound/endpoint.ts";
import { ExchangeError } from "../../../outbound/exchange-error.ts";
import { requestJson } from "../../../outbound/request.ts";
import { clientRequest } from "../../../pki/client-request.ts";
import { generateKey, type KeyPair } from "../../../pki/issue.ts";

interface SigningRequest extends KubeObject {
  status?: { certificate?: string; conditions?: Condition[] };
}

const REQUESTS = "/apis/certificates.k8s.io/v1/certificatesigningrequests";
const APPROVED = { type: "Approved", status: "True", reason: "KubevouchKubeconfig" };
const SHORTEST_CERTIFICATE = 10 * MINUTE;
const MOST_SECONDS = 2 ** 31 - 1;
/** Longer than the controllers pause by default when their replica dies. */
const PATIENCE = 30 * SECOND;
const INTERVAL = 100;
const WHY = "where the data directory has no ca.key, as on a replica, the server signs";

/** The key never leaves this process. The server may grant less time than was asked for. */
export async function signedByServer(
  endpoint: Endpoint,
  authority: X509Certificate,
  user: UserInfo,
  lifetime: number,
): Promise<KeyPair> {
  if (lifetime < SHORTEST_CERTIFICATE) throw new UsageError(`--duration must be at least 10m: ${WHY}`);
  if (user.groups.includes(MASTERS))
    throw new UsageError(`${WHY}, and never for ${MASTERS}: bind the role cluster-admin to the user instead`);
  const key = generateKey();
  const cert = await obtain(endpoint, await requestFor(user, key, lifetime));
  if (!new X509Certificate(cert).verify(authority.publicKey))
    throw new UsageError(
      "the server signed with a CA that it does not trust for clients: see its --cluster-signing-* flags",
    );
  return { cert, key };
}

async function requestFor(user: UserInfo, key: string, lifetime: number): Promise<object> {
  const spec = {
    signerName: "kubernetes.io/kube-apiserver-client",
    expirationSeconds: Math.min(Math.floor(lifetime / SECOND), MOST_SECONDS),
    ...(await clientRequest(user, key)),
  };
  const metadata = { generateName: "kubeconfig-" };
  return { apiVersion: "certificates.k8s.io/v1", kind: "CertificateSigningRequest", metadata, spec };
}

async function obtain(endpoint: Endpoint, body: object): Promise<string> {
  try {
    const created = (await requestJson(endpoint, { method: "POST", path: REQUESTS, body })) as SigningRequest;
    const path = `${REQUESTS}/${created.metadata.name}`;
    const approved = { ...created, status: { conditions: [APPROVED] } };
    await requestJson(endpoint, { method: "PUT", path: `${path}/approval`, body: approved });
    return await certificateAt(endpoint, path);
  } catch (thrown) {
    if (thrown instanceof StatusError || thrown instanceof ExchangeError)
      throw new UsageError(`no certificate: ${WHY}, and ${thrown.message}`);
    throw thrown;
  }
}

async function certificateAt(endpoint: Endpoint, path: string): Promise<string> {
  for (let waited = 0; waited < PATIENCE; waited += INTERVAL) {
    const { status } = (await requestJson(endpoint, { method: "GET", path })) as SigningRequest;
    if (status?.certificate) return atob(status.certificate);
    const failure = status?.conditions?.find(({ type }) => type === "Failed");
    if (failure) throw new UsageError(`the server did not sign: ${failure.message}`);
    await sleep(INTERVAL);
  }
  throw new UsageError(`${path} is approved but not signed: see the log of the replica that runs the controllers`);
}
