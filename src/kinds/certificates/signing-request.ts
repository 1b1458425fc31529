// The strategy of CertificateSigningRequests.
// Upstream: k8s.io/kubernetes/pkg/registry/certificates/certificates/strategy.go.
import type { RevokedUsers } from "../../authn/revocation-users.ts";
import { type Clock, timestamp } from "../../base/clock.ts";
import { cloneJson } from "../../base/json.ts";
import { messageOf } from "../../base/usage-error.ts";
import { type Causes, duplicate, invalidValue, notSupported, required } from "../../model/causes.ts";
import { dnsLabel, dnsSubdomain, pathSegment } from "../../model/names.ts";
import type { SigningRequest, SigningRequestSpec } from "../../model/types/certificates.ts";
import type { UserInfo } from "../../model/users.ts";
import { parseSigningRequest } from "../../pki/signing-request.ts";
import { atMost } from "../../registry/bounds.ts";
import type { Strategy } from "../../registry/strategy.ts";
import { weighValue } from "../../wire/weight.ts";
import { refuseIfRevoked, setIssuance } from "./signing-request-issuance.ts";
import { fillConditionTimes, keepDecisions, validateCsrStatus } from "./signing-request-status.ts";

const USAGES = [
  ...["signing", "digital signature", "content commitment", "key encipherment", "key agreement", "data encipherment"],
  ...["cert sign", "crl sign", "encipher only", "decipher only", "any", "server auth", "client auth", "code signing"],
  ...["email protection", "s/mime", "ipsec end system", "ipsec tunnel", "ipsec user", "timestamping", "ocsp signing"],
  ...["microsoft sgc", "netscape sgc"],
];
const MIN_EXPIRATION_SECONDS = 600;
const MAX_SIGNER_NAME_LENGTH = 571;
/** A create consults the Revocations, so it ends on the thread that decides, and any node may send one. */
const SIZE = atMost(20_000, "values in the whole object", "spec", (object) =>
  Math.floor(weighValue(object, Number.POSITIVE_INFINITY)),
);

export function csrStrategy(clock: Clock, revoked: RevokedUsers): Strategy<SigningRequest> {
  return {
    name: pathSegment,
    finalizersNeedDomain: true,
    fields: { "spec.signerName": ({ spec }) => spec?.signerName ?? "" },
    subresources: {
      approval: {
        take(result, sent) {
          result.status = { ...result.status, conditions: sent.status?.conditions };
        },
      },
    },
    authorizeWrite(object, old, { subresource }) {
      if (old && subresource) refuseIfRevoked(object, old, revoked);
    },
    prepare(object, old, ctx) {
      const { caller, subresource } = ctx;
      object.spec = old ? cloneJson(old.spec) : withRequester(object.spec, caller.user);
      setIssuance(object, old, ctx, revoked);
      if (old && subresource === "status") keepDecisions(object, old);
      if (old && subresource) fillConditionTimes(object, old, timestamp(clock.now()));
    },
    bounds: [SIZE],
    validate: (object, old, subresource) =>
      old ? validateCsrStatus(object, old, subresource) : validateSpec(object.spec ?? {}),
  };
}

/** Approvers decide by these fields, so none of them comes from the body. */
function withRequester(spec: SigningRequestSpec | undefined, user: UserInfo): SigningRequestSpec {
  const { username, uid, groups, extra, ...asked } = spec ?? {};
  return {
    ...asked,
    ...(user.username && { username: user.username }),
    ...(user.uid && { uid: user.uid }),
    ...(user.groups.length > 0 && { groups: [...user.groups] }),
    ...(Object.keys(user.extra ?? {}).length > 0 && { extra: cloneJson(user.extra) }),
  };
}

function* validateSpec({ request, signerName, usages = [], expirationSeconds }: SigningRequestSpec): Causes {
  const unreadable = requestProblem(request);
  if (unreadable) yield invalidValue("spec.request", undefined, unreadable);
  yield* validateUsages(usages);
  const nameProblem = signerName && signerNameProblem(signerName);
  if (!signerName) yield required("spec.signerName");
  if (nameProblem) yield invalidValue("spec.signerName", signerName, nameProblem);
  if (expirationSeconds !== undefined && expirationSeconds < MIN_EXPIRATION_SECONDS)
    yield invalidValue("spec.expirationSeconds", expirationSeconds, `must be at least ${MIN_EXPIRATION_SECONDS}`);
}

function requestProblem(request: SigningRequestSpec["request"]): string | undefined {
  try {
    if (parseSigningRequest(request).hasGoodSignature()) return undefined;
    return "its signature is wrong, or its key is not RSA of at least 1024 bits, ECDSA on a NIST curve or Ed25519";
  } catch (thrown) {
    return messageOf(thrown);
  }
}

function* validateUsages(usages: readonly string[]): Causes {
  if (usages.length === 0) yield required("spec.usages");
  const seen = new Set<string>();
  for (const [i, usage] of usages.entries()) {
    if (!USAGES.includes(usage)) yield notSupported(`spec.usages[${i}]`, usage, USAGES);
    if (seen.has(usage)) yield duplicate(`spec.usages[${i}]`, usage);
    seen.add(usage);
  }
}

function signerNameProblem(name: string): string | undefined {
  if (name === "kubernetes.io/legacy-unknown") return "this signer takes no new requests";
  if (name.length > MAX_SIGNER_NAME_LENGTH) return `must have at most ${MAX_SIGNER_NAME_LENGTH} characters`;
  const [domain = "", path = "", ...rest] = name.split("/");
  const isDomain = domain.includes(".") && !dnsSubdomain(domain) && !domain.split(".").some(dnsLabel);
  if (isDomain && rest.length === 0 && !path.split(".").some(dnsSubdomain)) return undefined;
  return "must be a lower-case domain with a dot, a slash and a name, such as example.com/signer";
}
