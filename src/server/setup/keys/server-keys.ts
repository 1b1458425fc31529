// The keys and certificates that a server runs with: those that flags name, and generated ones for the rest.
import { X509Certificate } from "node:crypto";
import { createSecureContext } from "node:tls";
import { messageOf, UsageError } from "../../../base/usage-error.ts";
import type { SigningAuthorities } from "../../../controllers/certificates/signer.ts";
import { firstServiceIp } from "../../../kinds/core/service/ranges.ts";
import { readCertificates, readKeyPair, readText } from "../../../pki/files.ts";
import type { GeneratedKeys } from "../../../pki/generated.ts";
import type { KeyPair } from "../../../pki/issue.ts";
import { Reloadable } from "../../../pki/reloadable.ts";
import type { ServerOptions } from "../../config/options.ts";
import { findServingFiles, type ServingFiles } from "./cert-dir.ts";
import { loadSigningAuthorities } from "./signing-authorities.ts";
import { loadTokenKeys, type TokenKeys } from "./token-keys.ts";

/** The certificates change while the server runs: read them at each use, or follow `onChange`. */
export interface ServerKeys extends TokenKeys {
  readonly serving: KeyPair;
  /** The top of the serving chain, in PEM form. */
  readonly servingRoot: string;
  /** What clients verify the server with, in PEM form. */
  readonly rootCa: string;
  readonly clientAuthorities: readonly X509Certificate[];
  /** The CAs of front proxies' client certificates. */
  readonly proxyAuthorities: readonly X509Certificate[];
  /** Absent where clients are trusted through a CA that is not the server's own. */
  readonly administrator: KeyPair | undefined;
  readonly signingAuthorities: SigningAuthorities;
  /** Replaces the generated certificates that are near their end. */
  renew(): Promise<void>;
  /** The listener is called after each change of a certificate, and must not throw. */
  onChange(listener: () => void): void;
}

interface Current<T> {
  readonly current: T;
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
export function advertisedHost({ externalHostname, bindAddress, advertiseAddress }: ServerOptions): string {
  const named = [bindAddress, advertiseAddress].find((address) => address !== "0.0.0.0" && address !== "::");
  return externalHostname ?? named ?? "127.0.0.1";
}

export async function loadKeys(options: ServerOptions, generated: GeneratedKeys): Promise<ServerKeys> {
  const listeners: (() => void)[] = [];
  const changed = (): void => {
    for (const listener of listeners) listener();
  };
  const forPods = [firstServiceIp(options), options.advertiseAddress ?? []].flat();
  const hosts = [...new Set([...LOCAL_NAMES, advertisedHost(options), ...forPods])];
  const givenPair = loadServingPair(await findServingFiles(options, generated, hosts));
  const givenClients = reloadableFile(options.clientCaFile, readCertificates);
  const givenProxies = reloadableFile(options.requestheaderClientCaFile, readCertificates);
  const givenRoot = reloadableFile(options.rootCaFile, readRootCaBundle);
  const files = [givenRoot, givenClients, givenProxies, givenPair].filter((file) => file !== undefined);
  for (const file of files) file.onChange(changed);
  const tokens = await loadTokenKeys(options, generated);
  const signing = await loadSigningAuthorities(options, generated);

  const renewals: (() => Promise<void>)[] = [];
  const renewed = async (obtain: () => Promise<KeyPair>): Promise<Current<KeyPair>> => {
    const pair = { current: await obtain() };
    renewals.push(async () => {
      const before = pair.current;
      pair.current = await obtain();
      if (pair.current.cert !== before.cert) changed();
    });
    return pair;
  };
  const own = givenPair && givenClients ? [] : [new X509Certificate((await generated.authority()).cert)];
  const serving = givenPair ?? (await renewed(() => generated.serving(hosts)));
  const administrator = givenClients ? undefined : await renewed(() => generated.administrator());
  const currentRoot = (): string => findServingRoot(serving.current, [...own, ...(givenClients?.current ?? [])]);
  let servingRoot = currentRoot();
  listeners.push(() => {
    servingRoot = currentRoot();
  });
  return {
    ...tokens,
    files: [...files, ...tokens.files, ...signing.files],
    signingAuthorities: signing.authorities,
    get serving() {
      return serving.current;
    },
    get servingRoot() {
      return servingRoot;
    },
    get rootCa() {
      return givenRoot?.current ?? servingRoot;
    },
    get clientAuthorities() {
      return givenClients?.current ?? own;
    },
    get proxyAuthorities() {
      return givenProxies?.current ?? [];
    },
    get administrator() {
      return administrator?.current;
    },
    async renew() {
      for (const renewal of renewals) await renewal();
    },
    onChange: (listener) => void listeners.push(listener),
  };
}

function reloadableFile<T>(path: string | undefined, read: (path: string) => T): Reloadable<T> | undefined {
  return path ? new Reloadable([path], () => read(path)) : undefined;
}

function loadServingPair({ tlsCertFile: cert, tlsPrivateKeyFile: key }: ServingFiles): Reloadable<KeyPair> | undefined {
  if (cert && key) return new Reloadable([cert, key], () => readServingPair(cert, key));
  if (!cert && !key) return undefined;
  throw new UsageError(
    "--tls-cert-file and --tls-private-key-file go together: pass both, or neither for a generated pair",
  );
}

function readServingPair(certPath: string, keyPath: string): KeyPair {
  const pair = readKeyPair(certPath, keyPath);
  try {
    createSecureContext(pair);
  } catch (thrown) {
    throw new UsageError(`the certificate in ${certPath} cannot serve TLS: ${messageOf(thrown)}`);
  }
  return pair;
}

/** The whole file is published to every namespace, so it must hold no private key. */
function readRootCaBundle(path: string): string {
  readCertificates(path);
  const text = readText(path);
  if (text.includes("PRIVATE KEY-----"))
    throw new UsageError(
      `${path} holds a private key, and --root-ca-file is given to every namespace: take the key out`,
    );
  return text;
}

/** The known CA that issued the serving chain, or else the top of that chain. */
function findServingRoot(serving: KeyPair, known: readonly X509Certificate[]): string {
  const top = new X509Certificate(serving.cert.slice(serving.cert.lastIndexOf("-----BEGIN")));
  return (known.find((authority) => top.checkIssued(authority) && top.verify(authority.publicKey)) ?? top).toString();
}
