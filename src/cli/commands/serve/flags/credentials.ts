// The flags of `kubevouch serve` for the credentials that it issues: tokens and certificates.
import { InvalidArgumentError } from "commander";
import { HOUR, SECOND } from "../../../../base/clock.ts";
import type { Flag, FlagGroups } from "../../../shared/flag-values.ts";
import { commaList, parseBoolean, parseDuration, parsePeriod, repeated } from "../../../shared/flag-values.ts";

export const CREDENTIAL_FLAGS: FlagGroups = {
  "Service account tokens": [
    [
      "--service-account-issuer <url>",
      "the issuer of tokens (repeatable: the first signs, all are accepted)",
      repeated,
    ],
    ["--service-account-signing-key-file <file>", "the RSA or EC key that signs, in place of a generated one"],
    ["--service-account-key-file <file>", "the keys that verify (repeatable); without it, the signing key", repeated],
    [
      "--service-account-jwks-uri <url>",
      "where discovery says that the keys are; without it, on this server",
      parseHttpsUrl,
    ],
    ["--public-issuer-discovery [bool]", "let anybody read OpenID discovery and the public keys", parseBoolean],
    ["--api-audiences <audiences>", "the audiences that mean this server; without it, the issuers", commaList],
    [
      "--service-account-max-token-expiration <duration>",
      "the longest lifetime that a request gets",
      parseMaxTokenExpiration,
    ],
    [
      "--service-account-extend-token-expiration [bool]",
      "make automounted tokens last a year, for clients that never reread them",
      parseBoolean,
    ],
  ],
  "Legacy tokens": [
    ["--service-account-lookup [bool]", "accept a legacy token only while its Secret and account exist", parseBoolean],
    ["--service-account-private-key-file <file>", "the key that signs legacy tokens; without it, the signing key"],
    [
      "--legacy-service-account-token-clean-up-period <duration>",
      "how long an automatic token goes unused before it is invalidated, and again before it is deleted",
      parsePeriod,
    ],
  ],
  Joining: [
    [
      "--enable-bootstrap-token-auth [bool]",
      "accept bootstrap tokens, delete expired ones and sign cluster-info",
      parseBoolean,
    ],
    ["--cluster-signing-duration <duration>", "the longest lifetime of a requested certificate", parsePeriod],
    ["--cluster-signing-cert-file <file>", "the CA that signs approved requests, in place of the generated one"],
    ["--cluster-signing-key-file <file>", "the key of that CA"],
    ...["kube-apiserver-client", "kubelet-client", "kubelet-serving"].flatMap((signer): Flag[] => [
      [`--cluster-signing-${signer}-cert-file <file>`, `a CA for ${signer} certificates alone`],
      [`--cluster-signing-${signer}-key-file <file>`, "the key of that CA"],
    ]),
  ],
};

function parseHttpsUrl(text: string): string {
  if (!URL.canParse(text) || new URL(text).protocol !== "https:") throw new InvalidArgumentError("Give an https URL.");
  return text;
}

function parseMaxTokenExpiration(text: string): number {
  const milliseconds = parseDuration(text);
  if (milliseconds !== 0 && (milliseconds < HOUR || milliseconds > 2 ** 32 * SECOND)) {
    throw new InvalidArgumentError("Give at least 1h and at most 2^32 seconds.");
  }
  return milliseconds;
}
