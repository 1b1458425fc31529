import type { Awaitable, KubeObject } from "../../model/objects.ts";
import { messageOf } from "../../model/usage-error.ts";
import { nodeUsername } from "../../model/users.ts";
import { parseSigningRequest } from "../../pki/signing-request.ts";
import { refusal } from "../refusal.ts";
import { type NodeWrite, sentObject } from "./write.ts";

interface SigningRequest extends KubeObject {
  spec?: { signerName?: string; request?: string | null };
}

const KUBELET_SIGNERS = new Set(["kubernetes.io/kubelet-serving", "kubernetes.io/kube-apiserver-client-kubelet"]);

/** A node may not ask the kubelet signers for another node's identity. */
export function admitSigningRequest(write: NodeWrite): Awaitable<void> {
  if (write.request.operation !== "CREATE") return;
  const { signerName = "", request } = sentObject<SigningRequest>(write.request).spec ?? {};
  if (KUBELET_SIGNERS.has(signerName)) return admitSubject(write, Buffer.from(request ?? "", "base64").toString());
}

async function admitSubject({ node, request }: NodeWrite, pem: string): Promise<void> {
  const { commonName } = await parseSigningRequest(pem).catch((thrown: unknown) => {
    throw refusal(request, `spec.request cannot be read: ${messageOf(thrown)}`);
  });
  if (commonName !== nodeUsername(node))
    throw refusal(request, `node "${node}" may ask this signer only for the common name ${nodeUsername(node)}`);
}
