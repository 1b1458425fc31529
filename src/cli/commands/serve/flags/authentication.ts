// The authentication flags of `kubevouch serve`.
// Upstream: k8s.io/kubernetes/pkg/kubeapiserver/options/authentication.go.
import { InvalidArgumentError } from "commander";
import { SIGNING_ALGORITHMS } from "../../../../authn/jwt/issuer.ts";
import type { FlagGroups } from "../../../shared/flag-values.ts";
import { commaList, commaListOf, oneOf, parseBoolean, parseDuration } from "../../../shared/flag-values.ts";

type RequiredClaim = readonly [claim: string, value: string];

export const AUTHENTICATION_FLAGS: FlagGroups = {
  Authentication: [
    ["--client-ca-file <file>", "the only CAs trusted for client certificates; no admin kubeconfig is written"],
    ["--token-auth-file <file>", 'static tokens, as CSV: token,user,uid,"group,group"'],
    ["--anonymous-auth [bool]", "treat requests without credentials as system:anonymous (default: true)", parseBoolean],
    ["--authentication-config <file>", "an AuthenticationConfiguration: JWT issuers, and anonymous access by path"],
    ["--authentication-token-webhook-config-file <file>", "the kubeconfig of a server that reviews unknown tokens"],
    [
      "--authentication-token-webhook-version <version>",
      "of its TokenReviews: v1 or v1beta1 (default: v1beta1)",
      oneOf(["v1", "v1beta1"]),
    ],
    [
      "--authentication-token-webhook-cache-ttl <duration>",
      "how long its answers are kept (default: 2m)",
      parseDuration,
    ],
  ],
  "Front proxy": [
    ["--requestheader-client-ca-file <file>", "the CAs of proxies that name the user in headers"],
    ["--requestheader-allowed-names <names>", "the common names of those proxies (default: any)", parseAllowedNames],
    ["--requestheader-username-headers <headers>", "where the name is, usually X-Remote-User", commaList],
    ["--requestheader-uid-headers <headers>", "where the uid is; must include X-Remote-Uid", commaList],
    ["--requestheader-group-headers <headers>", "where the groups are, usually X-Remote-Group", commaList],
    ["--requestheader-extra-headers-prefix <prefixes>", "where extras are, usually X-Remote-Extra-", commaList],
  ],
  "One JWT issuer, in place of --authentication-config": [
    ["--oidc-issuer-url <url>", "the issuer, exactly as its tokens name it; https only"],
    ["--oidc-client-id <id>", "the audience that its tokens must have"],
    ["--oidc-ca-file <file>", "the CAs of its certificate (default: the system's)"],
    ["--oidc-username-claim <claim>", "the claim with the user's name (default: sub)"],
    ["--oidc-username-prefix <prefix>", "put before the name; - is none (default: ISSUER#, or none for email)", String],
    ["--oidc-groups-claim <claim>", "the claim with the user's groups", String],
    ["--oidc-groups-prefix <prefix>", "put before each group", String],
    ["--oidc-required-claim <claim=value>", "a claim that tokens must have; can be repeated", parseRequiredClaim],
    ["--oidc-signing-algs <algorithms>", "the accepted ones (default: RS256)", commaListOf(SIGNING_ALGORITHMS)],
  ],
};

/** An empty value allows every name, as upstream. A value such as "," is a mistake, and must not do the same. */
function parseAllowedNames(text: string, earlier: readonly string[] = []): string[] {
  if (text !== "" && commaList(text).length === 0) throw new InvalidArgumentError("Give names, separated by commas.");
  return commaList(text, earlier);
}

function parseRequiredClaim(text: string, earlier: readonly RequiredClaim[] = []): RequiredClaim[] {
  const [claim = "", ...value] = text.split("=");
  if (claim.trim() === "" || value.length === 0) throw new InvalidArgumentError("Give CLAIM=VALUE.");
  return [...earlier, [claim.trim(), value.join("=").trim()]];
}
