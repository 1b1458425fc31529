// Issues the certificates of approved requests to the built-in signers.
// Upstream: k8s.io/kubernetes/pkg/controller/certificates/signer.
import { X509Certificate } from "node:crypto";
import type { RevokedUsers } from "../../authn/revocation-users.ts";
import { HOUR, SECOND, timestamp } from "../../base/clock.ts";
import { isRequestRevoked, issuanceOfRequest } from "../../kinds/certificates/signing-request-issuance.ts";
import { KUBELET_SERVING_SIGNER, SIGNING_REQUESTS, type SigningRequest } from "../../model/types/certificates.ts";
import { isConditionTrue } from "../../model/types/core.ts";
import { certificateId, type Validity, validityOf } from "../../pki/certificate.ts";
import { CLOCK_SKEW, issueRequested, type KeyPair } from "../../pki/issue.ts";
import { parseSigningRequest } from "../../pki/signing-request.ts";
import type { ControllerContext } from "../controllers.ts";
import { type BuiltInSigner, isBuiltInSigner, validateForSigner } from "./signer-rules.ts";
import { type ServerIdentity, validateNotServer } from "./signer-server-names.ts";

/** A signer without a CA leaves its requests to an external signer. */
export type SigningAuthorities = ReadonlyMap<BuiltInSigner, { readonly current: KeyPair }>;

const SHORT_LIFETIME = 8 * HOUR;
const NO_AUTHORITY =
  "an approved request is not signed: with --client-ca-file, pass --cluster-signing-cert-file and --cluster-signing-key-file, or run a signer of your own";

export function csrSigner(
  context: ControllerContext,
  keys: ServerIdentity & { readonly signingAuthorities: SigningAuthorities },
  maxLifetime: number,
  revoked: RevokedUsers,
): void {
  const { store, log, queue, requireLease } = context;
  const requests = queue(async (name) => {
    const request = store.get(SIGNING_REQUESTS, "", name);
    const signer = request?.spec?.signerName;
    if (!request || !isBuiltInSigner(signer) || !awaitsCertificate(request) || isRequestRevoked(request, revoked))
      return;
    requireLease();
    const ca = keys.signingAuthorities.get(signer)?.current;
    if (ca) await signOrFail(context, request, { signer, ca, maxLifetime, server: keys });
    else log.warn(NO_AUTHORITY, { request: name, signer });
  });
  store.follow(SIGNING_REQUESTS, ({ name, after }) => {
    if (after && awaitsCertificate(after)) requests.add(name);
  });
}

function awaitsCertificate({ status: { conditions, certificate } = {} }: SigningRequest): boolean {
  return isConditionTrue(conditions, "Approved") && !isConditionTrue(conditions, "Failed") && !certificate;
}

/** The write carries the resourceVersion that was checked, so a certificate never lands on another request of the same name. */
async function signOrFail(
  { client, clock, log }: ControllerContext,
  request: SigningRequest,
  {
    signer,
    ca,
    maxLifetime,
    server,
  }: { signer: BuiltInSigner; ca: KeyPair; maxLifetime: number; server: ServerIdentity },
): Promise<void> {
  const { request: pem, usages = [], expirationSeconds = Number.POSITIVE_INFINITY } = request.spec ?? {};
  const requested = parseSigningRequest(pem);
  const problem = validateForSigner(signer, requested, usages);
  if (problem) return void (await client.update(SIGNING_REQUESTS, withFailure(request, problem), "status"));
  const validity = computeValidity(ca, Math.min(expirationSeconds * SECOND, maxLifetime), clock.now());
  const { after, obtainedBy } = issuanceOfRequest(request);
  const issued = await issueRequested(ca, requested, usages, validity, { after, obtainedBy });
  const certificate = new X509Certificate(issued);
  const danger = signer === KUBELET_SERVING_SIGNER && validateNotServer(certificate, ca, server);
  if (danger) return void (await client.update(SIGNING_REQUESTS, withFailure(request, danger), "status"));
  const status = { ...request.status, certificate: Buffer.from(issued).toString("base64") };
  await client.update(SIGNING_REQUESTS, { ...request, status }, "status");
  log.info("a certificate was issued", {
    request: request.metadata.name,
    signer,
    commonName: requested.commonName,
    alternativeNames: certificate.subjectAltName,
    credentialId: certificateId(certificate),
    expires: timestamp(validity.notAfter),
  });
}

function withFailure(request: SigningRequest, message: string): SigningRequest {
  const failure = { type: "Failed", status: "True", reason: "SignerValidationFailure", message };
  return { ...request, status: { conditions: [...(request.status?.conditions ?? []), failure] } };
}

/** `notBefore` is backdated for clock skew. That counts against the lifetime, unless the lifetime is short. */
function computeValidity(ca: KeyPair, lifetime: number, now: number): Validity {
  const end = validityOf(new X509Certificate(ca.cert)).notAfter;
  if (end <= now) throw new Error(`the signer's certificate authority expired at ${timestamp(end)}`);
  const notBefore = now - CLOCK_SKEW;
  return { notBefore, notAfter: Math.min((lifetime < SHORT_LIFETIME ? now : notBefore) + lifetime, end) };
}
