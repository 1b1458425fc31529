// The keys and certificates that a server runs with: those that flags name, and generated ones for the rest.
import { createPrivateKey, createPublicKey, X509Certificate } from "node:crypto";
import { UsageError } from "../model/usage-error.ts";
import { readCertificates, readKeyPair, readText } from "../pki/files.ts";
import type { GeneratedKeys } from "../pki/generated.ts";
import type { KeyPair } from "../pki/issue.ts";
import { KeyRing, readSigningKey, readVerifyingKeys } from "../tokens/key-ring.ts";
import type { ServerOptions } from "./options.ts";

export interface ServerKeys {
  readonly serving: KeyPair;
  /** What clients verify the server with, in PEM form. */
  readonly rootCa: string;
  readonly clientAuthorities: readonly X509Certificate[];
  /** Absent where clients are trusted through a CA that is not the server's own. */
  readonly administrator: KeyPair | undefined;
  readonly tokenKeys: KeyRing;
}

const LOCAL_NAMES = [
  "localhost",
  "127.0.0.1",
  "::1",
  "kubernetes",
  "kubernetes.default",
  "kubernetes.default.svc",
  "kubernetes.default.svc.cluster.local",
];

/** The host under which clients reach the server. */
export function advertisedHost({ externalHostname, bindAddress }: ServerOptions): string {
  return externalHostname ?? (bindAddress === "0.0.0.0" || bindAddress === "::" ? "127.0.0.1" : bindAddress);
}

export async function loadKeys(options: ServerOptions, generated: GeneratedKeys): Promise<ServerKeys> {
  const { clientCaFile, rootCaFile, serviceAccountSigningKeyFile: signingFile } = options;
  const given = givenServingPair(options);
  const verifying = options.serviceAccountKeyFile.flatMap(readVerifyingKeys);
  const signing = signingFile ? readSigningKey(signingFile) : createPrivateKey(await generated.signingKey());
  const clientAuthorities = clientCaFile
    ? readCertificates(clientCaFile)
    : [new X509Certificate((await generated.authority()).cert)];
  const servingRoot = given ? rootOf(given, clientAuthorities) : (await generated.authority()).cert;
  if (rootCaFile) readCertificates(rootCaFile);
  return {
    serving: given ?? (await generated.serving([...new Set([...LOCAL_NAMES, advertisedHost(options)])])),
    rootCa: rootCaFile ? readText(rootCaFile) : servingRoot,
    clientAuthorities,
    administrator: clientCaFile ? undefined : await generated.administrator(),
    // Nobody can list a generated key in a flag, and its tokens must still be accepted.
    tokenKeys: new KeyRing({ signing, verifying: signingFile ? verifying : [createPublicKey(signing), ...verifying] }),
  };
}

function givenServingPair({ tlsCertFile, tlsPrivateKeyFile }: ServerOptions): KeyPair | undefined {
  if (tlsCertFile && tlsPrivateKeyFile) return readKeyPair(tlsCertFile, tlsPrivateKeyFile);
  if (!tlsCertFile && !tlsPrivateKeyFile) return undefined;
  throw new UsageError(
    "--tls-cert-file and --tls-private-key-file go together: pass both, or neither for a generated pair",
  );
}

/** The known CA that issued the serving chain, or else the top of that chain. */
function rootOf(serving: KeyPair, known: readonly X509Certificate[]): string {
  const top = new X509Certificate(serving.cert.slice(serving.cert.lastIndexOf("-----BEGIN")));
  return (known.find((authority) => top.checkIssued(authority) && top.verify(authority.publicKey)) ?? top).toString();
}
