// Authenticates X.509 client certificates.
// Upstream: k8s.io/apiserver/pkg/authentication/request/x509/x509.go.
import type { X509Certificate } from "node:crypto";
import type { Clock } from "../base/clock.ts";
import { CREDENTIAL_ID } from "../model/users.ts";
import { type Certificate, certificateId, isValidAt, type Validity } from "../pki/certificate.ts";
import { checkClientChain } from "../pki/chain.ts";
import { type Authentication, type Authenticator, type Credentials, PASSED } from "./authenticator.ts";
import { issuanceOfCertificate } from "./issuance.ts";

/** The result for a connection's chain. With `periods`, it holds only during one of them. */
interface VerifiedChain {
  readonly result: Authentication;
  readonly periods?: readonly Validity[];
}

interface Trust {
  readonly authorities: readonly X509Certificate[];
  readonly connections: WeakMap<readonly X509Certificate[], VerifiedChain>;
}

const OUT_OF_DATE = refused("it or one of its issuers has expired or is not valid yet");

/**
 * TLS has shown that the client holds the leaf's key, and nothing else: the chain is verified here. When `authorities`
 * gives another array, the chains of open connections are verified again.
 */
export function clientCertificateAuthenticator(
  authorities: () => readonly X509Certificate[],
  clock: Clock,
  identify: (leaf: Certificate) => Authentication = userFromSubject,
): Authenticator {
  let trust: Trust | undefined;
  return {
    authenticate({ certificates }: Credentials): Authentication {
      if (certificates.length === 0) return PASSED;
      if (trust?.authorities !== authorities()) trust = { authorities: authorities(), connections: new WeakMap() };
      const { authorities: roots, connections } = trust;
      let verified = connections.get(certificates);
      if (!verified) {
        verified = verifyChain(certificates, roots, identify);
        connections.set(certificates, verified);
      }
      const now = clock.now();
      const inDate = verified.periods?.some((period) => isValidAt(period, now)) ?? true;
      return inDate ? verified.result : OUT_OF_DATE;
    },
  };
}

function verifyChain(
  certificates: readonly X509Certificate[],
  roots: readonly X509Certificate[],
  identify: (leaf: Certificate) => Authentication,
): VerifiedChain {
  const chain = checkClientChain(certificates, roots);
  if (!chain.trusted) return { result: refused(chain.reason) };
  const named = identify(chain.leaf);
  const result = named.outcome === "accepted" ? { ...named, issuance: issuanceOfCertificate(chain.leaf) } : named;
  return { result, periods: chain.periods };
}

function userFromSubject({ subject: { commonName, organizations, uids }, x509 }: Certificate): Authentication {
  if (commonName === "") return PASSED;
  const [uid] = uids;
  if (uids.length > 1 || uid === "") return refused("its subject has an empty uid or more than one");
  const extra = { [CREDENTIAL_ID]: [certificateId(x509)] };
  return { outcome: "accepted", user: { username: commonName, ...(uid && { uid }), groups: organizations, extra } };
}

function refused(cause: string): Authentication {
  return { outcome: "failed", reason: `the client certificate is refused: ${cause}` };
}
