// Reads and validates the AuthenticationConfiguration of --authentication-config.
// Upstream: k8s.io/apiserver/pkg/apis/apiserver/validation/validation.go.
import { X509Certificate } from "node:crypto";
import type { AnonymousAccess } from "../../../authn/chain.ts";
import {
  type IssuerLocation,
  type JwtIssuer,
  SIGNING_ALGORITHMS,
  validateIssuerUrl,
} from "../../../authn/jwt/issuer.ts";
import { pemBlocks } from "../../../pki/pem.ts";
import { readConfigFile } from "../config-file.ts";
import type { ConfigSection } from "../config-section.ts";
import { parseClaimHandling, rejectDuplicates } from "./config-claims.ts";

export interface AuthenticationConfig {
  readonly issuers: readonly JwtIssuer[];
  /** Undefined leaves the decision to --anonymous-auth. */
  readonly anonymous: AnonymousAccess | undefined;
}

const FORMAT = {
  kind: "AuthenticationConfiguration",
  apiVersions: ["v1", "v1beta1", "v1alpha1"].map((version) => `apiserver.config.k8s.io/${version}`),
  fields: ["jwt", "anonymous"],
};
const JWT_FIELDS = ["issuer", "claimValidationRules", "claimMappings", "userValidationRules"];
const ISSUER_FIELDS = [
  "url",
  "discoveryURL",
  "certificateAuthority",
  "audiences",
  "audienceMatchPolicy",
  "egressSelectorType",
];
const MAX_ISSUERS = 64;

export function readAuthenticationConfig(path: string, ownIssuers: readonly string[]): AuthenticationConfig {
  const top = readConfigFile(path, FORMAT);
  const entries = top.sections("jwt", JWT_FIELDS);
  if (entries.length > MAX_ISSUERS) throw top.problem("jwt", `can have ${MAX_ISSUERS} issuers at most`);
  for (const field of ["url", "discoveryURL"]) rejectDuplicates(entries.map(issuerSection), field);
  return {
    issuers: entries.map((entry) => ({
      location: parseIssuerLocation(issuerSection(entry), ownIssuers),
      audiences: parseAudiences(issuerSection(entry)),
      algorithms: SIGNING_ALGORITHMS,
      ...parseClaimHandling(entry),
    })),
    anonymous: parseAnonymous(top.section("anonymous", ["enabled", "conditions"])),
  };
}

function issuerSection(entry: ConfigSection): ConfigSection {
  return entry.section("issuer", ISSUER_FIELDS) ?? entry.missing("issuer");
}

function parseAnonymous(section: ConfigSection | undefined): AnonymousAccess | undefined {
  if (!section) return undefined;
  const enabled = section.flag("enabled") ?? false;
  const paths = section.sections("conditions", ["path"]).map((condition) => condition.required("path"));
  if (paths.length === 0) return enabled;
  if (!enabled) throw section.problem("conditions", "need enabled: true");
  return paths;
}

function parseIssuerLocation(issuer: ConfigSection, ownIssuers: readonly string[]): IssuerLocation {
  const url = parseUrl(issuer, "url") ?? issuer.missing("url");
  const discoveryUrl = parseUrl(issuer, "discoveryURL");
  if (ownIssuers.includes(url)) throw issuer.problem("url", "must not be a --service-account-issuer");
  if (discoveryUrl?.replace(/\/+$/, "") === url.replace(/\/+$/, ""))
    throw issuer.problem("discoveryURL", "must differ from url: it is the address of the document itself");
  if (issuer.text("egressSelectorType"))
    throw issuer.problem("egressSelectorType", "is not supported: issuers are reached directly");
  return { url, discoveryUrl, ca: parseCertificateAuthority(issuer) };
}

function parseUrl(issuer: ConfigSection, field: string): string | undefined {
  const url = issuer.text(field);
  const fault = url && validateIssuerUrl(url);
  if (fault) throw issuer.problem(field, fault);
  return url;
}

function parseCertificateAuthority(issuer: ConfigSection): string | undefined {
  const text = issuer.text("certificateAuthority");
  if (!text) return undefined;
  const blocks = pemBlocks(text).flatMap((block) => (block.label === "CERTIFICATE" ? [block.text] : []));
  if (blocks.length > 0 && blocks.every(isCertificate)) return blocks.join("\n");
  throw issuer.problem("certificateAuthority", "must be certificates in PEM form, and not a path or base64");
}

function isCertificate(pem: string): boolean {
  try {
    return new X509Certificate(pem).raw.length > 0;
  } catch {
    return false;
  }
}

function parseAudiences(issuer: ConfigSection): string[] {
  const audiences = issuer.texts("audiences");
  if (audiences.length === 0) issuer.missing("audiences");
  const bad = audiences.findIndex((audience, index) => audience === "" || audiences.indexOf(audience) < index);
  if (bad >= 0) throw issuer.problem(`audiences[${bad}]`, "is empty or repeats an earlier one");
  issuer.oneOf("audienceMatchPolicy", ["MatchAny"], audiences.length === 1 ? "MatchAny" : undefined);
  return audiences;
}
