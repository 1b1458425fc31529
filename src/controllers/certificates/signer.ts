// Issues the certificates of approved requests to the built-in signers.
import { X509Certificate } from "node:crypto";
import { HOUR, SECOND, timestamp } from "../../base/clock.ts";
import { isTrue } from "../../model/conditions.ts";
import { SIGNING_REQUESTS, type SigningRequest } from "../../model/types/certificates.ts";
import { certificateId, type Validity, validityOf } from "../../pki/certificate.ts";
import { CLOCK_SKEW, issueRequested, type KeyPair } from "../../pki/issue.ts";
import { parseSigningRequest } from "../../pki/signing-request.ts";
import type { ControllerContext } from "../controllers.ts";
import { type BuiltInSigner, isBuiltInSigner, objectionOf } from "./signer-rules.ts";

/** A signer without an authority leaves its requests to a program outside. */
export type SigningAuthorities = ReadonlyMap<BuiltInSigner, { readonly current: KeyPair }>;

const SHORT_LIFETIME = 8 * HOUR;
const NO_AUTHORITY =
  "an approved request is not signed: with --client-ca-file, pass --cluster-signing-cert-file and --cluster-signing-key-file, or run a signer of your own";

export function requestSigner(context: ControllerContext, authorities: SigningAuthorities, longest: number): void {
  const { store, log, queue, requireLease } = context;
  const requests = queue(async (name) => {
    const request = store.get(SIGNING_REQUESTS, "", name);
    const signer = request?.spec?.signerName;
    if (!request || !isBuiltInSigner(signer) || !awaitsCertificate(request)) return;
    requireLease();
    const ca = authorities.get(signer)?.current;
    if (ca) await answer(context, request, { signer, ca, longest });
    else log.warn(NO_AUTHORITY, { request: name, signer });
  });
  store.follow(SIGNING_REQUESTS, ({ name, after }) => {
    if (after && awaitsCertificate(after)) requests.add(name);
  });
}

function awaitsCertificate({ status: { conditions, certificate } = {} }: SigningRequest): boolean {
  return isTrue(conditions, "Approved") && !isTrue(conditions, "Failed") && !certificate;
}

/** The write names the version that was judged, so a certificate never lands on another request of the same name. */
async function answer(
  { client, clock, log }: ControllerContext,
  request: SigningRequest,
  { signer, ca, longest }: { signer: BuiltInSigner; ca: KeyPair; longest: number },
): Promise<void> {
  const { request: pem, usages = [], expirationSeconds = Number.POSITIVE_INFINITY } = request.spec ?? {};
  const requested = parseSigningRequest(pem);
  const objection = objectionOf(signer, requested, usages);
  if (objection) return void (await client.update(SIGNING_REQUESTS, failed(request, objection), "status"));
  const validity = validityUnder(ca, Math.min(expirationSeconds * SECOND, longest), clock.now());
  const issued = await issueRequested(ca, requested, usages, validity);
  const status = { ...request.status, certificate: Buffer.from(issued).toString("base64") };
  await client.update(SIGNING_REQUESTS, { ...request, status }, "status");
  const certificate = new X509Certificate(issued);
  log.info("a certificate was issued", {
    request: request.metadata.name,
    signer,
    commonName: requested.commonName,
    alternativeNames: certificate.subjectAltName,
    credentialId: certificateId(certificate),
    expires: timestamp(validity.notAfter),
  });
}

function failed(request: SigningRequest, message: string): SigningRequest {
  const failure = { type: "Failed", status: "True", reason: "SignerValidationFailure", message };
  return { ...request, status: { conditions: [...(request.status?.conditions ?? []), failure] } };
}

/** The early start is not taken from a short lifetime, of which it would be a large part. */
function validityUnder(ca: KeyPair, lifetime: number, now: number): Validity {
  const end = validityOf(new X509Certificate(ca.cert)).notAfter;
  if (end <= now) throw new Error(`the signer's certificate authority expired at ${timestamp(end)}`);
  const notBefore = now - CLOCK_SKEW;
  return { notBefore, notAfter: Math.min((lifetime < SHORT_LIFETIME ? now : notBefore) + lifetime, end) };
}
