// What each built-in signer is willing to certify.
// Upstream: k8s.io/kubernetes/pkg/apis/certificates/helpers.go.
import { CLIENT_SIGNER, KUBELET_CLIENT_SIGNER, KUBELET_SERVING_SIGNER } from "../../model/types/certificates.ts";
import { NODES_GROUP, nodeNameOf } from "../../model/users.ts";
import { type CertificateRequest, NAME_TAG } from "../../pki/signing-request.ts";

/** Returns why the signer refuses the request, or undefined. */
type Rule = (requested: CertificateRequest, usages: readonly string[]) => string | undefined;

const OPTIONAL_USAGES = ["digital signature", "key encipherment"];

const nodeSubject: Rule = ({ commonName, organizations }) =>
  organizations.length === 1 && nodeNameOf({ username: commonName, groups: organizations }) !== undefined
    ? undefined
    : `the subject must have the one organization ${NODES_GROUP} and the common name system:node:NAME`;

const noNames: Rule = ({ alternativeNames }) =>
  alternativeNames.length === 0 ? undefined : "the request must have no alternative names";

const hostNames: Rule = ({ alternativeNames }) =>
  alternativeNames.length > 0 && alternativeNames.every(({ tag }) => tag === NAME_TAG.dns || tag === NAME_TAG.ip)
    ? undefined
    : "the request must have at least one alternative name, and only DNS names and IP addresses";

function requireUsages(...needed: string[]): Rule {
  return (_, usages) => {
    const missing = needed.find((usage) => !usages.includes(usage));
    const surplus = usages.find((usage) => !needed.includes(usage) && !OPTIONAL_USAGES.includes(usage));
    if (missing) return `spec.usages must hold "${missing}"`;
    return surplus === undefined ? undefined : `spec.usages must not hold "${surplus}"`;
  };
}

const RULES = {
  [CLIENT_SIGNER]: [requireUsages("client auth")],
  [KUBELET_CLIENT_SIGNER]: [nodeSubject, noNames, requireUsages("client auth", "digital signature")],
  [KUBELET_SERVING_SIGNER]: [nodeSubject, hostNames, requireUsages("server auth", "digital signature")],
};

export type BuiltInSigner = keyof typeof RULES;

export function isBuiltInSigner(name: string | undefined): name is BuiltInSigner {
  return Object.hasOwn(RULES, name ?? "");
}

export function validateForSigner(
  signer: BuiltInSigner,
  requested: CertificateRequest,
  usages: readonly string[],
): string | undefined {
  return RULES[signer].map((rule) => rule(requested, usages)).find(Boolean);
}
