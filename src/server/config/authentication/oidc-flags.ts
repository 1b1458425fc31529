// The one issuer that the --oidc-* flags describe.
// Upstream: k8s.io/kubernetes/pkg/kubeapiserver/options/authentication.go.
import { type JwtIssuer, validateIssuerUrl } from "../../../authn/jwt/issuer.ts";
import { UsageError } from "../../../base/usage-error.ts";
import { readCertificates } from "../../../pki/files.ts";
import type { ServerOptions } from "../options.ts";

export function buildIssuerFromFlags(options: ServerOptions): JwtIssuer {
  const { oidcIssuerUrl: url = "", oidcClientId = "", oidcCaFile, oidcUsernameClaim: claim = "sub" } = options;
  const fault = options.serviceAccountIssuer.includes(url)
    ? "must not be a --service-account-issuer"
    : validateIssuerUrl(url);
  if (fault) throw new UsageError(`--oidc-issuer-url ${fault}`);
  const prefix = options.oidcUsernamePrefix || (claim === "email" ? "-" : `${url}#`);
  return {
    location: { url, ca: oidcCaFile && readCertificates(oidcCaFile).join("") },
    audiences: [oidcClientId],
    algorithms: options.oidcSigningAlgs?.length ? options.oidcSigningAlgs : ["RS256"],
    claimRules: [...new Map(options.oidcRequiredClaim)].map(([claim, requiredValue]) => ({ claim, requiredValue })),
    username: { claim, prefix: prefix === "-" ? "" : prefix },
    groups: options.oidcGroupsClaim
      ? { claim: options.oidcGroupsClaim, prefix: options.oidcGroupsPrefix ?? "" }
      : undefined,
    extra: new Map(),
    userRules: [],
  };
}
