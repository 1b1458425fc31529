// The strategy of Revocations, which Kubernetes does not have.
import { X509Certificate } from "node:crypto";
import { equivalentCertificateIds } from "../../authn/revocation-forms.ts";
import type { RevocationIndex } from "../../authn/revocation-index.ts";
import type { Clock } from "../../base/clock.ts";
import { type Causes, duplicate, forbiddenField, invalidValue, required, tooLong } from "../../model/causes.ts";
import { expiryTimestamp, type Revocation } from "../../model/types/kubevouch.ts";
import { validityOf } from "../../pki/certificate.ts";
import { pemBlocks } from "../../pki/pem.ts";
import type { Strategy } from "../../registry/strategy.ts";
import type { ObjectReader } from "../../store/cluster.ts";
import { holdsJwt } from "../../tokens/jwt.ts";
import { statusAtRevocation, validateUserSpec } from "./user-revocation.ts";

interface CertificateProof {
  readonly ids: readonly string[];
  readonly expires: number;
}

const IDS = "spec.credentialIDs";
const EXCEPT_IDS = "spec.exceptCredentialIDs";
const MAX_IDS = 100;
const MAX_TEXT_LENGTH = 1024;
const MAX_CERTIFICATE_LENGTH = 64 * 1024;

export function revocationStrategy(
  revocations: RevocationIndex,
  objects: ObjectReader,
  clock: Clock,
): Strategy<Revocation> {
  return {
    /** The status decides when the object is removed, so nothing of it comes from a client. */
    prepare(object, old, { caller }): void {
      const { spec } = object;
      if (spec.username) {
        object.status = old ? old.status : statusAtRevocation(spec.username, objects, clock.now());
        return;
      }
      const proof = parseProof(spec.certificate);
      const unlisted = proof?.ids.filter((id) => !spec.credentialIDs?.includes(id)) ?? [];
      if (unlisted.length > 0) spec.credentialIDs = [...(spec.credentialIDs ?? []), ...unlisted];
      const ids = spec.credentialIDs?.slice(0, MAX_IDS) ?? [];
      const confirmed = ids.flatMap((credentialID) => {
        const expires = knownExpiry(credentialID, old, proof, revocations);
        return expires === undefined ? [] : { credentialID, expirationTimestamp: expiryTimestamp(expires) };
      });
      if (confirmed.length > 0) object.status = { confirmed };
      else delete object.status;
      if (!old && ids.some((id) => id.startsWith("X509SHA256=") && !proof?.ids.includes(id)))
        caller.warn("without spec.certificate, the webhook cannot deny the second id of an ECDSA-signed certificate");
    },

    *validate({ metadata, spec }, old): Causes {
      const { username = "", exceptCredentialIDs = [], credentialIDs = [], certificate, reason = "" } = spec;
      if (username) yield* validateUserSpec(spec);
      else if (credentialIDs.length === 0)
        yield required(IDS, "give at least one id, spec.certificate or spec.username");
      if (old && username !== (old.spec.username ?? "")) yield forbiddenField("spec.username", "cannot be changed");
      if (!username && exceptCredentialIDs.length > 0) yield forbiddenField(EXCEPT_IDS, "needs spec.username");
      yield* validateIds(IDS, credentialIDs);
      yield* validateIds(EXCEPT_IDS, exceptCredentialIDs);
      const listed = new Set(credentialIDs);
      if (old?.spec.credentialIDs?.some((id) => !listed.has(id)))
        yield forbiddenField(IDS, "ids can only be added: delete the Revocation to restore its credentials");
      if (certificate && !parseProof(certificate))
        yield invalidValue("spec.certificate", undefined, "must be one certificate in PEM form, without its key");
      if (Buffer.byteLength(reason) > MAX_TEXT_LENGTH) yield tooLong("spec.reason", MAX_TEXT_LENGTH);
      if (metadata.ownerReferences?.length)
        yield forbiddenField("metadata.ownerReferences", "deleting an owner would restore the credentials");
    },
  };
}

function knownExpiry(
  id: string,
  old: Revocation | undefined,
  proof: CertificateProof | undefined,
  revocations: RevocationIndex,
): number | undefined {
  const stored = old?.status?.confirmed?.find(({ credentialID }) => credentialID === id)?.expirationTimestamp;
  const times = [
    stored === undefined ? undefined : Date.parse(stored),
    proof?.ids.includes(id) ? proof.expires : undefined,
    revocations.recordedExpiry(id),
  ].filter((time) => time !== undefined);
  return times.length > 0 ? Math.max(...times) : undefined;
}

/** The id is a hash over the dates, so a certificate needs no trusted issuer to prove the expiry of its own ids. */
function parseProof(pem = ""): CertificateProof | undefined {
  if (pem.length > MAX_CERTIFICATE_LENGTH || pem.split("-----BEGIN ").length !== 2) return undefined;
  try {
    const certificate = new X509Certificate(pemBlocks(pem)[0]?.text ?? "");
    const expires = validityOf(certificate).notAfter;
    return Number.isNaN(expires) ? undefined : { ids: equivalentCertificateIds(certificate), expires };
  } catch {
    return undefined;
  }
}

function* validateIds(field: string, ids: readonly string[]): Causes {
  if (ids.length > MAX_IDS) yield invalidValue(field, ids.length, `must have at most ${MAX_IDS} ids`);
  for (const [index, id] of ids.slice(0, MAX_IDS).entries()) {
    const problem = idProblem(id);
    // What is not an id may be the credential itself, so it is not quoted.
    if (problem) yield invalidValue(`${field}[${index}]`, undefined, problem);
    else if (ids.indexOf(id) < index) yield duplicate(`${field}[${index}]`, id);
  }
}

/** Ids are compared exactly, so one that is nearly right would revoke nothing. */
function idProblem(id: string): string | undefined {
  if (id.length > MAX_TEXT_LENGTH) return `must have at most ${MAX_TEXT_LENGTH} characters`;
  const [, scheme, value] = /^([\w./-]+)=([^\p{Cc}]+)$/u.exec(id) ?? [];
  if (!scheme || !value || value.trim() !== value) return "must be a credential id, such as JTI=… or X509SHA256=…";
  if (/^(jti|x509sha256)$/i.test(scheme) && scheme !== scheme.toUpperCase())
    return `must start with ${scheme.toUpperCase()}=`;
  if (scheme === "X509SHA256" && !/^[0-9a-f]{64}$/.test(value)) return "must end in 64 lower-case hexadecimal digits";
  return holdsJwt(value) ? "must hold the token's jti claim, not the token" : undefined;
}
