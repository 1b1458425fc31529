// CertificateSigningRequests, and the names of the built-in signers.
// Upstream: k8s.io/api/certificates/v1.
import type { KubeObject, ResourceId } from "../objects.ts";
import type { Condition } from "./core.ts";

export const CERTIFICATES_GROUP = "certificates.k8s.io";

export const CLIENT_SIGNER = "kubernetes.io/kube-apiserver-client";
export const KUBELET_CLIENT_SIGNER = "kubernetes.io/kube-apiserver-client-kubelet";
export const KUBELET_SERVING_SIGNER = "kubernetes.io/kubelet-serving";

export interface SigningRequestSpec {
  /** Base64 of PEM. */
  request?: string | null;
  signerName?: string;
  expirationSeconds?: number;
  usages?: string[];
  username?: string;
  uid?: string;
  groups?: readonly string[];
  extra?: Readonly<Record<string, readonly string[]>>;
}

export interface SigningRequest extends KubeObject {
  spec?: SigningRequestSpec;
  status?: {
    conditions?: Condition[];
    /** Base64 of PEM. */
    certificate?: string;
  };
}

export const SIGNING_REQUESTS: ResourceId<SigningRequest> = `certificatesigningrequests.${CERTIFICATES_GROUP}`;
