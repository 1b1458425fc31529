// Finds the credentials in the input of `kubevouch revoke`. Any of it may be a secret, even a file's name, so no error
// quotes it.

import { X509Certificate } from "node:crypto";
import { createReadStream } from "node:fs";
import { equivalentCertificateIds } from "../../../authn/revocation-forms.ts";
import { SECOND, timestamp } from "../../../base/clock.ts";
import { decodeText } from "../../../base/text.ts";
import { UsageError } from "../../../base/usage-error.ts";
import { REVOCATION_LEEWAY } from "../../../model/types/kubevouch.ts";
import { KubeconfigSection } from "../../../outbound/kubeconfig-section.ts";
import { parseCertificate, validityOf } from "../../../pki/certificate.ts";
import { pemBlocks } from "../../../pki/pem.ts";
import { LEGACY_ISSUER, tokenId } from "../../../tokens/claims.ts";
import { holdsJwt, parseJwt } from "../../../tokens/jwt.ts";
import { diagnoseMangledJwt, unwrapToken } from "../../shared/token-input.ts";

export interface RevocableCredential {
  readonly description: string;
  readonly ids: readonly string[];
  readonly expires?: number;
  readonly certificate?: string;
  readonly token?: { readonly text: string; readonly audiences: readonly string[] };
  readonly warning?: string;
}

/** A credential to revoke, or why it cannot be. */
type CredentialOrReason = RevocableCredential | string;

const MAX_INPUT_BYTES = 4 * 1024 * 1024;
const ECDSA_SECOND_ID_WARNING =
  "a certificate signed with ECDSA has a second id, which cannot be worked out from the first. kubevouch refuses both, but a cluster that asks its webhook does not: revoke the certificate itself with --file";
const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;
const ODD_JTI_WARNING =
  "the jti of a service account token is a UUID in lower case, and this is not. Ids are compared exactly, so one that was copied with quotes or cut short revokes nothing";
const CA_WARNING = "this is the certificate of a CA, and those that it has signed stay valid";

export function parseCredentialId(text: string): RevocableCredential {
  const jti = /^JTI=(.+)$/i.exec(text)?.[1];
  if (jti && !holdsJwt(jti))
    return { description: "the token", ids: [tokenId(jti)], warning: UUID.test(jti) ? undefined : ODD_JTI_WARNING };
  const hash = /^X509SHA256=(.*)$/i.exec(text)?.[1]?.replaceAll(":", "").toLowerCase();
  if (hash && /^[0-9a-f]{64}$/.test(hash))
    return { description: "the certificate", ids: [`X509SHA256=${hash}`], warning: ECDSA_SECOND_ID_WARNING };
  throw new UsageError(
    "the argument must be JTI= and a token's jti claim, or X509SHA256= and 64 hexadecimal digits. Give a file with --file, and a token on standard input with --file -, since other users can read a command's arguments",
  );
}

export async function readCredentials(file: string, now: number): Promise<CredentialOrReason[]> {
  const source = file === "-" ? "standard input" : file;
  const text = (await readInput(file)).trim();
  if (text === "") throw new UsageError(`${source} is empty`);
  return parseCredentials(text, source).map((found) => rejectIfExpired(found, now));
}

function parseCredentials(text: string, source: string): CredentialOrReason[] {
  if (/^-----BEGIN /m.test(text)) return [fromCertificate(text)];
  const token = unwrapToken(text);
  if (/^[^\s{]+$/.test(token)) return [fromToken(token)];
  if (text.includes("current-context")) return fromKubeconfig(KubeconfigSection.parse(source, text));
  throw new UsageError(
    `${source} must hold one token, a certificate in PEM form, or a kubeconfig with a current context`,
  );
}

async function readInput(file: string): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of file === "-" ? process.stdin : createReadStream(file)) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > MAX_INPUT_BYTES) break;
    }
  } catch (thrown) {
    throw new UsageError(`the file that --file names cannot be read (${(thrown as NodeJS.ErrnoException).code})`);
  }
  if (size > MAX_INPUT_BYTES) throw new UsageError("the input is larger than 4 MiB, so it is not a credential");
  return decodeText(Buffer.concat(chunks), { fatal: false });
}

function fromKubeconfig(file: KubeconfigSection): CredentialOrReason[] {
  const context = file.entry("context", file.required("current-context"));
  const user = file.entry("user", context.required("user"));
  const certificate = user.pem("client-certificate");
  const tokens = new Set([user.text("token")?.trim(), user.has("tokenFile") ? user.file("tokenFile").trim() : ""]);
  const found = [
    ...(certificate ? [fromCertificate(certificate)] : []),
    ...[...tokens].flatMap((token) => (token ? [fromToken(token)] : [])),
  ];
  if (found.length > 0) return found;
  throw user.problem("it holds no token and no client certificate. If a plug-in fetches one, pipe that to --file -");
}

function fromCertificate(pem: string): CredentialOrReason {
  const [leaf, ...rest] = pemBlocks(pem).filter(({ label }) => label === "CERTIFICATE");
  if (!leaf) return "the PEM text holds no certificate, and a key alone has no credential id";
  try {
    const x509 = new X509Certificate(leaf.text);
    const issuers = rest.map(({ text }) => new X509Certificate(text));
    if (!issuers.every((issuer) => issuer.ca || [x509, ...issuers].some((each) => each.checkIssued(issuer))))
      return "the PEM text must hold one certificate, followed by nothing but its issuers: revoke each by itself";
    return {
      description: `the certificate of ${JSON.stringify(parseCertificate(x509).subject.commonName)}`,
      ids: equivalentCertificateIds(x509, issuers),
      expires: validityOf(x509).notAfter,
      certificate: x509.toString(),
      warning: x509.ca ? CA_WARNING : undefined,
    };
  } catch {
    return "the certificate is damaged";
  }
}

function fromToken(text: string): CredentialOrReason {
  const payload = parseJwt(text)?.payload;
  if (!payload)
    return (
      diagnoseMangledJwt(text) ??
      "the token is not a JWT, so it has no credential id. Remove a static token from --token-auth-file and restart the server; for a bootstrap token, delete its Secret"
    );
  const { jti, exp, sub, aud, iss } = payload;
  if (typeof jti !== "string" || jti === "")
    return iss === LEGACY_ISSUER
      ? "a legacy service account token has no credential id: delete the Secret that holds it, or revoke its --service-account"
      : "the token has no jti claim, so it has no credential id: delete the object that it is bound to, or its account";
  return {
    description: typeof sub === "string" ? `the token of ${JSON.stringify(sub)}` : "the token",
    ids: [tokenId(jti)],
    expires: typeof exp === "number" ? Math.max(exp, 0) * SECOND : undefined,
    token: { text, audiences: [aud].flat().filter((each) => typeof each === "string") },
  };
}

function rejectIfExpired(found: CredentialOrReason, now: number): CredentialOrReason {
  if (typeof found === "string" || found.expires === undefined || found.expires + REVOCATION_LEEWAY > now) return found;
  return `${found.description} expired at ${timestamp(found.expires)}. To revoke it all the same, give its id: ${found.ids[0]}`;
}
