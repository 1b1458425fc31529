import { X509Certificate } from "node:crypto";
import { lstatSync, mkdirSync } from "node:fs";
import { isIP } from "node:net";
import { dirname, join } from "node:path";
import { type Clock, DAY } from "../model/clock.ts";
import { messageOf, UsageError } from "../model/usage-error.ts";
import { MASTERS } from "../model/users.ts";
import { isValidAt, validityOf } from "./certificate.ts";
import { privateKeyPem, readKeyPair, readPrivateKey } from "./files.ts";
import {
  createAuthority,
  generateKey,
  issueClientCertificate,
  issueServingCertificate,
  type KeyPair,
} from "./issue.ts";
import { writePrivateFile } from "./private-file.ts";

const RENEW_BEFORE_END = 365 * DAY;
const ADMINISTRATOR = { username: "admin", groups: [MASTERS] };

/**
 * The keys that a server makes for itself, each on first use. They are kept in the directory, if there is one.
 * Credentials depend on the authority and the signing key, so these two are never replaced.
 */
export class GeneratedKeys {
  readonly #directory: string | undefined;
  readonly #clock: Clock;
  #authority: Promise<KeyPair> | undefined;
  #serving: KeyPair | undefined;
  #signingKey: string | undefined;

  constructor(directory: string | undefined, clock: Clock) {
    this.#directory = directory;
    this.#clock = clock;
  }

  authority(): Promise<KeyPair> {
    this.#authority ??= this.#loadAuthority();
    return this.#authority;
  }

  /** Made again when the one at hand is damaged, from another authority, near its end, or lacks a host. */
  async serving(hosts: readonly string[]): Promise<KeyPair> {
    const ca = await this.authority();
    const known = this.#serving ?? this.#stored("serving");
    const now = this.#clock.now();
    this.#serving =
      known && stillServes(known, ca, hosts, now)
        ? known
        : this.#keepPair("serving", await issueServingCertificate(ca, hosts, now));
    return this.#serving;
  }

  /** The client certificate of the first administrator, made again as the serving one is. */
  async administrator(): Promise<KeyPair> {
    const ca = await this.authority();
    const known = this.#stored("admin");
    const now = this.#clock.now();
    if (known && stillServes(known, ca, [], now)) return known;
    return this.#keepPair("admin", await issueClientCertificate(ca, ADMINISTRATOR, 2 * RENEW_BEFORE_END, now));
  }

  /** The ES256 key for service account tokens, in PEM form. */
  async signingKey(): Promise<string> {
    const name = "service-account.key";
    this.#signingKey ??= this.#has(name)
      ? irreplaceable(() => privateKeyPem(readPrivateKey(this.#path(name))), `remove ${name}`, "token")
      : this.#keep(name, generateKey());
    return this.#signingKey;
  }

  async #loadAuthority(): Promise<KeyPair> {
    if (!this.#has("ca.crt") && !this.#has("ca.key"))
      return this.#keepPair("ca", await createAuthority(this.#clock.now()));
    return irreplaceable(() => this.#readPair("ca"), "remove ca.crt and ca.key", "certificate");
  }

  #stored(name: string): KeyPair | undefined {
    try {
      return this.#has(`${name}.crt`) ? this.#readPair(name) : undefined;
    } catch {
      return undefined;
    }
  }

  #readPair(name: string): KeyPair {
    return readKeyPair(this.#path(`${name}.crt`), this.#path(`${name}.key`));
  }

  #keepPair(name: string, pair: KeyPair): KeyPair {
    return { key: this.#keep(`${name}.key`, pair.key), cert: this.#keep(`${name}.crt`, pair.cert) };
  }

  #keep(name: string, text: string): string {
    if (this.#directory === undefined) return text;
    const path = this.#path(name);
    inDirectory(path, () => mkdirSync(dirname(path), { recursive: true, mode: 0o700 }));
    writePrivateFile(path, text);
    return text;
  }

  /** A link to a missing file counts: its key may be on a volume that is not mounted yet. */
  #has(name: string): boolean {
    if (this.#directory === undefined) return false;
    const path = this.#path(name);
    return inDirectory(path, () => lstatSync(path, { throwIfNoEntry: false })) !== undefined;
  }

  #path(name: string): string {
    return join(this.#directory ?? "", name);
  }
}

function stillServes(pair: KeyPair, ca: KeyPair, hosts: readonly string[], now: number): boolean {
  const certificate = new X509Certificate(pair.cert);
  const validity = validityOf(certificate);
  return (
    certificate.verify(new X509Certificate(ca.cert).publicKey) &&
    isValidAt(validity, now) &&
    isValidAt(validity, now + RENEW_BEFORE_END) &&
    hosts.every((host) => (isIP(host) ? certificate.checkIP(host) : certificate.checkHost(host, { subject: "never" })))
  );
}

function irreplaceable<T>(read: () => T, removal: string, credential: string): T {
  try {
    return read();
  } catch (thrown) {
    const advice = `restore it from a backup, or ${removal} to start afresh, which ends every ${credential} issued so far`;
    throw new UsageError(`${messageOf(thrown)}; ${advice}`);
  }
}

function inDirectory<T>(path: string, action: () => T): T {
  try {
    return action();
  } catch (thrown) {
    throw new UsageError(`cannot keep keys in ${dirname(path)}: ${messageOf(thrown)}`);
  }
}
