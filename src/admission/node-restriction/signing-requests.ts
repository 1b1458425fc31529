import { KUBELET_CLIENT_SIGNER, KUBELET_SERVING_SIGNER, type SigningRequest } from "../../model/types/certificates.ts";
import { nodeUsername } from "../../model/users.ts";
import { requestedIn } from "../certificates.ts";
import { refusal } from "../refusal.ts";
import { type NodeWrite, sentObject } from "./write.ts";

/** A node may not ask the kubelet signers for another node's identity. */
export function admitSigningRequest({ node, request }: NodeWrite): void {
  if (request.operation !== "CREATE") return;
  const { spec } = sentObject<SigningRequest>(request);
  if (spec?.signerName !== KUBELET_CLIENT_SIGNER && spec?.signerName !== KUBELET_SERVING_SIGNER) return;
  if (requestedIn(request).commonName !== nodeUsername(node))
    throw refusal(request, `node "${node}" may ask this signer only for the common name ${nodeUsername(node)}`);
}
