// The CA, certificates and token keys that a server generates when no flag supplies them.
import { createPrivateKey, X509Certificate } from "node:crypto";
import { isIP } from "node:net";
import { type Clock, DAY } from "../base/clock.ts";
import { messageOf, UsageError } from "../base/usage-error.ts";
import { MASTERS } from "../model/users.ts";
import { isValidAt, validityOf } from "./certificate.ts";
import { readText } from "./files.ts";
import { createAuthority, issueClientCertificate, issueServingCertificate, type KeyPair, startingBy } from "./issue.ts";
import { AUTHORITY, CA_CERT_FILE, CA_KEY_FILE, KeyFolder, standaloneFileError, TOKEN_KEYS_FILE } from "./key-folder.ts";
import { certifyKubeletServingKey, deriveKubeletServingKey } from "./kubelet-serving-authority.ts";
import type { SecretText, SharedTexts } from "./secret-text.ts";
import { loadSharedAuthority } from "./shared-authority.ts";

const RENEW_BEFORE_END = 365 * DAY;
const KUBELET_SERVING_CA_FILE = "kubelet-serving-ca.crt";
const ADMINISTRATOR = { username: "admin", groups: [MASTERS] };

/**
 * Each key is made on first use. Those that replicas share are kept in etcd, and the others in the directory, if
 * there is one. Credentials depend on the CA, so its key is never replaced.
 */
export class GeneratedKeys {
  readonly #folder: KeyFolder;
  readonly #shared: SharedTexts | undefined;
  readonly clock: Clock;
  #authority: Promise<KeyPair> | undefined;
  #serving: KeyPair | undefined;
  #administrator: KeyPair | undefined;
  #tokenKeys: SecretText | undefined;

  constructor(directory: string | undefined, clock: Clock, shared?: SharedTexts) {
    this.#folder = new KeyFolder(directory);
    this.#shared = shared;
    this.clock = clock;
    if (shared) refuseOwnKeys(this.#folder);
  }

  authority(): Promise<KeyPair> {
    this.#authority ??= this.#loadAuthority();
    return this.#authority;
  }

  /** Made again when the one at hand is damaged, from another authority, near its end, or lacks a host. */
  async serving(hosts: readonly string[]): Promise<KeyPair> {
    const ca = await this.authority();
    const known = this.#serving ?? this.#stored("serving");
    const now = this.clock.now();
    this.#serving =
      known && isStillUsable(known, ca, hosts, now)
        ? known
        : this.#folder.keepPair("serving", await issueServingCertificate(ca, hosts, now));
    return this.#serving;
  }

  /** The client certificate of the first administrator, made again as the serving one is. */
  async administrator(): Promise<KeyPair> {
    const ca = await this.authority();
    const known = this.#administrator ?? this.#stored("admin");
    const now = this.clock.now();
    this.#administrator =
      known && isStillUsable(known, ca, [], now)
        ? known
        : this.#folder.keepPair("admin", await issueClientCertificate(ca, ADMINISTRATOR, 2 * RENEW_BEFORE_END, now));
    return this.#administrator;
  }

  /** The CA of kubelets' serving certificates. Its certificate is left in the directory, for the kubelets' clients. */
  async kubeletServingAuthority(): Promise<KeyPair> {
    const ca = await this.authority();
    const key = deriveKubeletServingKey(ca);
    const known = this.#storedCertificate(KUBELET_SERVING_CA_FILE, key);
    return { key, cert: known ?? this.#folder.keep(KUBELET_SERVING_CA_FILE, await certifyKubeletServingKey(key, ca)) };
  }

  /** Where the keys that sign tokens are kept. */
  tokenKeys(): SecretText {
    this.#tokenKeys ??= this.#shared?.tokenKeys() ?? this.#folder.text(TOKEN_KEYS_FILE);
    return this.#tokenKeys;
  }

  async #loadAuthority(): Promise<KeyPair> {
    if (this.#shared) {
      const authority = await loadSharedAuthority(this.#shared.authority(), this.clock);
      this.#folder.keep(CA_CERT_FILE, authority.cert);
      return authority;
    }
    if (!this.#folder.has(CA_CERT_FILE) && !this.#folder.has(CA_KEY_FILE))
      return this.#folder.keepFirstPair(AUTHORITY, await createAuthority(this.clock.now()));
    this.#folder.finishFirstPair(AUTHORITY);
    const stored = withRestoreAdvice(() => this.#folder.readPair(AUTHORITY));
    const authority = await startingBy(stored, this.clock.now());
    if (authority !== stored) this.#folder.keep(CA_CERT_FILE, authority.cert);
    return authority;
  }

  /** Undefined if the file is missing, damaged, for another key or not yet valid. */
  #storedCertificate(name: string, key: string): string | undefined {
    try {
      const cert = this.#folder.has(name) ? new X509Certificate(readText(this.#folder.path(name))) : undefined;
      if (!cert || validityOf(cert).notBefore > this.clock.now()) return undefined;
      return cert.checkPrivateKey(createPrivateKey(key)) && cert.verify(cert.publicKey) ? cert.toString() : undefined;
    } catch {
      return undefined;
    }
  }

  #stored(name: string): KeyPair | undefined {
    try {
      return this.#folder.has(`${name}.crt`) ? this.#folder.readPair(name) : undefined;
    } catch {
      return undefined;
    }
  }
}

/** A replica refuses a standalone server's keys: it would overwrite their certificates and invalidate their tokens. */
function refuseOwnKeys(folder: KeyFolder): void {
  const name = [CA_KEY_FILE, TOKEN_KEYS_FILE].find((each) => folder.has(each));
  if (name) throw standaloneFileError(folder.path(name));
}

function isStillUsable(pair: KeyPair, ca: KeyPair, hosts: readonly string[], now: number): boolean {
  const certificate = new X509Certificate(pair.cert);
  const authority = new X509Certificate(ca.cert);
  const validity = validityOf(certificate);
  return (
    certificate.verify(authority.publicKey) &&
    isValidAt(validity, now) &&
    // Renewal is of no use near the CA's own end, since no certificate works beyond that.
    validity.notAfter >= Math.min(now + RENEW_BEFORE_END, validityOf(authority).notAfter) &&
    hosts.every((host) => (isIP(host) ? certificate.checkIP(host) : certificate.checkHost(host, { subject: "never" })))
  );
}

function withRestoreAdvice<T>(read: () => T): T {
  try {
    return read();
  } catch (thrown) {
    const advice =
      "restore it from a backup, or remove ca.crt and ca.key to start afresh, which ends every certificate issued so far";
    throw new UsageError(`${messageOf(thrown)}; ${advice}`);
  }
}
