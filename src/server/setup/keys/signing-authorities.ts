// Which certificate authority signs for each built-in signer.
// Upstream: k8s.io/kubernetes/cmd/kube-controller-manager/app/certificates.go.
import { X509Certificate } from "node:crypto";
import { UsageError } from "../../../base/usage-error.ts";
import type { SigningAuthorities } from "../../../controllers/certificates/signer.ts";
import type { BuiltInSigner } from "../../../controllers/certificates/signer-rules.ts";
import { CLIENT_SIGNER, KUBELET_CLIENT_SIGNER, KUBELET_SERVING_SIGNER } from "../../../model/types/certificates.ts";
import { parseCertificate } from "../../../pki/certificate.ts";
import { readKeyPair } from "../../../pki/files.ts";
import type { GeneratedKeys } from "../../../pki/generated.ts";
import type { KeyPair } from "../../../pki/issue.ts";
import { Reloadable } from "../../../pki/reloadable.ts";
import { canSignCertificates } from "../../../pki/signer.ts";
import type { ServerOptions } from "../../config/options.ts";
import { toFlagName } from "../../config/options.ts";

const SIGNER_OPTION_PREFIXES = [
  [CLIENT_SIGNER, "clusterSigningKubeApiserverClient"],
  [KUBELET_CLIENT_SIGNER, "clusterSigningKubeletClient"],
  [KUBELET_SERVING_SIGNER, "clusterSigningKubeletServing"],
] as const;

/** Under --client-ca-file the generated CA signs nothing: the server would refuse its certificates. */
export async function loadSigningAuthorities(
  options: ServerOptions,
  generated: GeneratedKeys,
): Promise<{ authorities: SigningAuthorities; files: Reloadable<KeyPair>[] }> {
  const common = loadAuthorityFromFlags(options, "clusterSigning");
  const generate = async (signer: BuiltInSigner): Promise<{ current: KeyPair } | undefined> => {
    if (options.clientCaFile) return undefined;
    return {
      current: await (signer === KUBELET_SERVING_SIGNER ? generated.kubeletServingAuthority() : generated.authority()),
    };
  };
  const authorities = new Map<BuiltInSigner, { readonly current: KeyPair }>();
  const files = common ? [common] : [];
  for (const [signer, prefix] of SIGNER_OPTION_PREFIXES) {
    const own = loadAuthorityFromFlags(options, prefix);
    if (own && common)
      throw new UsageError(`pass either --cluster-signing-cert-file or ${toFlagName(prefix)}-cert-file, not both`);
    if (own) files.push(own);
    const authority = own ?? common ?? (await generate(signer));
    if (authority) authorities.set(signer, authority);
  }
  return { authorities, files };
}

function loadAuthorityFromFlags(
  options: ServerOptions,
  prefix: "clusterSigning" | (typeof SIGNER_OPTION_PREFIXES)[number][1],
): Reloadable<KeyPair> | undefined {
  const [certFile, keyFile] = [options[`${prefix}CertFile`], options[`${prefix}KeyFile`]];
  if (certFile && keyFile) return new Reloadable([certFile, keyFile], () => readAuthority(certFile, keyFile));
  if (!certFile && !keyFile) return undefined;
  throw new UsageError(
    `${toFlagName(prefix)}-cert-file and ${toFlagName(prefix)}-key-file go together: pass both or neither`,
  );
}

function readAuthority(certFile: string, keyFile: string): KeyPair {
  const pair = readKeyPair(certFile, keyFile);
  const certificate = new X509Certificate(pair.cert);
  if (!certificate.ca && parseCertificate(certificate).isVersion3)
    throw new UsageError(`the first certificate in ${certFile} is not that of a certificate authority`);
  if (!canSignCertificates(pair.key))
    throw new UsageError(`the key in ${keyFile} must be RSA, Ed25519, P-256, P-384 or P-521`);
  return pair;
}
