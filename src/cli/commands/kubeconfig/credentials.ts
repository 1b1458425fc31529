// The credentials that `kubevouch kubeconfig` prints: tokens are from the server, and certificates are signed
// here if the data directory has the CA's key.
import { X509Certificate } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Clock, MINUTE, SECOND, timestamp } from "../../../base/clock.ts";
import { isJsonObject } from "../../../base/json.ts";
import { UsageError } from "../../../base/usage-error.ts";
import { StatusError } from "../../../model/status.ts";
import { serviceAccountUsername, type UserInfo } from "../../../model/users.ts";
import type { Endpoint } from "../../../outbound/endpoint.ts";
import { ExchangeError } from "../../../outbound/endpoint.ts";
import { readUserKubeconfig } from "../../../outbound/kubeconfig.ts";
import { ADMIN_KUBECONFIG, type KubeconfigParts, kubeconfigText } from "../../../outbound/kubeconfig-text.ts";
import { requestJson } from "../../../outbound/request.ts";
import { certificateId, validityOf } from "../../../pki/certificate.ts";
import { readCertificates, readKeyPair } from "../../../pki/files.ts";
import { issueClientCertificate } from "../../../pki/issue.ts";
import { CA_CERT_FILE, CA_KEY_FILE } from "../../../pki/key-folder.ts";
import { tokenId } from "../../../tokens/claims.ts";
import { parseJwt } from "../../../tokens/jwt.ts";
import { connectAsAdmin } from "../../shared/connection.ts";
import { requestCertificate } from "./signing.ts";

export interface ServiceAccountName {
  readonly namespace: string;
  readonly name: string;
}

export interface Credential {
  readonly kubeconfig: string;
  readonly username: string;
  /** As the server reports it in the user's extra. Tokens of older clusters have none. */
  readonly id: string | undefined;
  readonly expires: number;
}

const MIN_TOKEN_LIFETIME_MS = 10 * MINUTE;

export interface DataDir {
  readonly path: string;
  /** False for the default, which may have come with a cloned repository. */
  readonly isNamed: boolean;
}

function readAdminEndpoint(dataDir: DataDir): Promise<Endpoint> {
  const path = join(dataDir.path, ADMIN_KUBECONFIG);
  if (existsSync(path)) return connectAsAdmin(dataDir.isNamed ? dataDir.path : undefined);
  throw new UsageError(
    `${path} does not exist: run "kubevouch serve" first, or name its --data-dir. A server that last ran with --client-ca-file writes none and trusts that CA alone: get certificates from that CA, and tokens with --service-account and --kubeconfig FILE`,
  );
}

export async function issueCertificate(
  user: UserInfo,
  lifetime: number,
  folder: DataDir,
  clock: Clock,
): Promise<Credential> {
  // The administrator's kubeconfig also shows that the server trusts the directory's CA.
  const endpoint = await readAdminEndpoint(folder);
  const dataDir = folder.path;
  const [cert, key, now] = [join(dataDir, CA_CERT_FILE), join(dataDir, CA_KEY_FILE), clock.now()];
  if (!existsSync(cert))
    throw new UsageError(`${dataDir} has no CA: name the --data-dir of a "kubevouch serve" without --in-memory`);
  const ca = readCaValidUntil(cert, now + lifetime);
  const pair = existsSync(key)
    ? await issueClientCertificate(readKeyPair(cert, key), user, lifetime, now)
    : await requestCertificate(endpoint, ca, user, lifetime);
  const certificate = new X509Certificate(pair.cert);
  return {
    kubeconfig: buildKubeconfig(endpoint, { name: user.username, ...pair }),
    username: user.username,
    id: certificateId(certificate),
    expires: validityOf(certificate).notAfter,
  };
}

function readCaValidUntil(cert: string, neededUntil: number): X509Certificate {
  const [ca] = readCertificates(cert);
  const { notAfter } = validityOf(ca);
  if (notAfter < neededUntil)
    throw new UsageError(`--duration reaches past ${timestamp(notAfter)}, when the CA in ${cert} expires`);
  return ca;
}

/** `source` is the path of a kubeconfig, or a data directory. */
export async function issueToken(
  serviceAccount: ServiceAccountName,
  lifetime: number,
  source: string | DataDir,
): Promise<Credential> {
  if (lifetime < MIN_TOKEN_LIFETIME_MS) throw new UsageError("--duration must be at least 10m for a token");
  const endpoint = typeof source === "string" ? readUserKubeconfig([source]).endpoint : await readAdminEndpoint(source);
  if (!endpoint.server.startsWith("https:"))
    throw new UsageError(`${source}: server must be an https:// URL, since clients send no token to any other`);
  const { token, expires } = parseTokenStatus(await requestToken(endpoint, serviceAccount, lifetime));
  const username = serviceAccountUsername(serviceAccount.namespace, serviceAccount.name);
  const jti = parseJwt(token)?.payload.jti;
  return {
    kubeconfig: buildKubeconfig(endpoint, { name: username, token }, serviceAccount.namespace),
    username,
    id: typeof jti === "string" ? tokenId(jti) : undefined,
    expires,
  };
}

async function requestToken(
  endpoint: Endpoint,
  { namespace, name }: ServiceAccountName,
  lifetime: number,
): Promise<unknown> {
  const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${name}/token`;
  const spec = { expirationSeconds: Math.floor(lifetime / SECOND) };
  const body = { apiVersion: "authentication.k8s.io/v1", kind: "TokenRequest", spec };
  try {
    return await requestJson(endpoint, { method: "POST", path, body });
  } catch (thrown) {
    if (thrown instanceof StatusError) throw new UsageError(`no token for ${namespace}/${name}: ${thrown.message}`);
    if (thrown instanceof ExchangeError) throw new UsageError(`a token needs a running server, and ${thrown.message}`);
    throw thrown;
  }
}

/** The server may grant less time than was asked for. */
function parseTokenStatus(answer: unknown): { token: string; expires: number } {
  const { token, expirationTimestamp } = isJsonObject(answer) && isJsonObject(answer.status) ? answer.status : {};
  const expires = typeof expirationTimestamp === "string" ? Date.parse(expirationTimestamp) : Number.NaN;
  if (typeof token !== "string" || token === "" || Number.isNaN(expires))
    throw new UsageError("the server's answer lacks a token or its expiry");
  return { token, expires };
}

/** The kubeconfig has the endpoint's address and TLS settings, and none of the endpoint's credentials. */
function buildKubeconfig(
  { server, ca, serverName, proxyUrl, unsafeUnverified }: Endpoint,
  user: KubeconfigParts["user"],
  namespace?: string,
): string {
  return kubeconfigText({ server, serverName, proxyUrl, unsafeUnverified, ca, user, namespace });
}
