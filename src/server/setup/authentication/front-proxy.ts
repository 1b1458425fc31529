// Builds the front proxy authenticator from the --requestheader-* flags.
// Upstream: k8s.io/apiserver/pkg/authentication/request/headerrequest.
import type { X509Certificate } from "node:crypto";
import type { Authenticator } from "../../../authn/authenticator.ts";
import { clientCertificateAuthenticator } from "../../../authn/client-certificate.ts";
import { frontProxyAuthenticator, proxyIdentity } from "../../../authn/front-proxy.ts";
import { refusingRevoked } from "../../../authn/revocation.ts";
import type { RevocationIndex } from "../../../authn/revocation-index.ts";
import type { ServerDeps } from "../server-deps.ts";

/** The headers of a proxy whose own certificate is revoked are not trusted. */
export function buildFrontProxyAuthenticator(
  { options, keys, clock, log }: ServerDeps,
  revocations: RevocationIndex,
): Authenticator {
  const { requestheaderAllowedNames: names = [], requestheaderUsernameHeaders: username = [] } = options;
  const authorities = (): readonly X509Certificate[] => keys.proxyAuthorities;
  const shared = authorities().some((ca) =>
    keys.clientAuthorities.some(({ publicKey }) => publicKey.equals(ca.publicKey)),
  );
  if (shared && names.length === 0)
    log.warn("front proxies and clients share a CA, so any client can be any user: set --requestheader-allowed-names");
  if (username.length === 0) log.warn("a front proxy cannot name a user without --requestheader-username-headers");
  const proxies = clientCertificateAuthenticator(authorities, clock, proxyIdentity(names));
  return frontProxyAuthenticator(refusingRevoked(proxies, revocations, authorities), {
    username,
    uid: options.requestheaderUidHeaders ?? [],
    groups: options.requestheaderGroupHeaders ?? [],
    extraPrefixes: options.requestheaderExtraHeadersPrefix ?? [],
  });
}
