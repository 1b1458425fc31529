// The AuthenticationConfiguration with which a kube-apiserver verifies kubevouch's tokens as a JWT issuer's.

import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { decodeText } from "../../../base/text.ts";
import { messageOf, UsageError } from "../../../base/usage-error.ts";
import { DISCOVERY_PATH } from "../../../server/api/discovery/issuer-discovery.ts";
import { NAME_PREFIX } from "../../../server/api/webhooks/names.ts";
import { DEFAULT_OPTIONS } from "../../../server/config/options.ts";
import { commentedYaml } from "./parts.ts";

export interface IssuerFlags {
  readonly issuer?: string;
  readonly audience?: string;
  readonly caFile?: string;
  readonly server?: string;
}

const INSTRUCTIONS = [
  "For kube-apiserver 1.34 or later: give this file as --authentication-config.",
  "Start kubevouch with --public-issuer-discovery, and with this issuer as its first --service-account-issuer.",
  `Users and groups arrive with the prefix "${NAME_PREFIX}".`,
  "The cluster never learns of a deleted pod or account, so it takes only tokens that last an hour or less.",
];
const SERVICE_ACCOUNTS_GROUP = `${NAME_PREFIX}system:serviceaccounts`;
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g;

export function issuerConfigText(flags: IssuerFlags): string {
  return commentedYaml(INSTRUCTIONS, {
    apiVersion: "apiserver.config.k8s.io/v1",
    kind: "AuthenticationConfiguration",
    jwt: [
      {
        issuer: buildIssuer(flags),
        claimValidationRules: [
          { expression: "claims.exp - claims.iat <= 3600.0", message: "the token must last an hour or less" },
        ],
        claimMappings: {
          username: { claim: "sub", prefix: NAME_PREFIX },
          groups: {
            expression: `['${SERVICE_ACCOUNTS_GROUP}', '${SERVICE_ACCOUNTS_GROUP}:' + claims['kubernetes.io']['namespace']]`,
          },
          uid: { expression: "claims['kubernetes.io'].serviceaccount.uid" },
        },
      },
    ],
  });
}

function buildIssuer({ issuer, audience, caFile, server }: IssuerFlags): object {
  if (issuer === undefined) throw new UsageError("give --issuer URL: kubevouch's first --service-account-issuer");
  if (audience === undefined) throw new UsageError("give --audience NAME: one that means this cluster alone");
  if ([issuer, ...DEFAULT_OPTIONS.serviceAccountIssuer].includes(audience))
    throw new UsageError("tokens that are meant for kubevouch have this --audience: give the cluster one of its own");
  return {
    url: issuer,
    ...(server && { discoveryURL: server.replace(/\/$/, "") + DISCOVERY_PATH }),
    ...(caFile && { certificateAuthority: readCaBundle(caFile) }),
    audiences: [audience],
  };
}

/** A key in the same file is never printed. */
function readCaBundle(path: string): string {
  try {
    const blocks = decodeText(readFileSync(path), { fatal: false }).match(CERTIFICATE);
    if (!blocks) throw new Error("it holds no PEM certificate");
    return blocks.map((block) => new X509Certificate(block).toString()).join("");
  } catch (thrown) {
    throw new UsageError(`--ca-file ${path} cannot be used: ${messageOf(thrown)}`);
  }
}
