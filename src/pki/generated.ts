import { X509Certificate } from "node:crypto";
import { lstatSync, mkdirSync } from "node:fs";
import { isIP } from "node:net";
import { dirname, join } from "node:path";
import { type Clock, DAY } from "../model/clock.ts";
import { messageOf, UsageError } from "../model/usage-error.ts";
import { MASTERS } from "../model/users.ts";
import { isValidAt, validityOf } from "./certificate.ts";
import { readKeyPair, readText } from "./files.ts";
import { createAuthority, issueClientCertificate, issueServingCertificate, type KeyPair } from "./issue.ts";
import { removeDrafts, writePrivateFile } from "./private-file.ts";

const RENEW_BEFORE_END = 365 * DAY;
const ADMINISTRATOR = { username: "admin", groups: [MASTERS] };
const TOKEN_KEYS = "service-account-keys.json";

/** A text that holds private keys, wherever it is kept. */
export interface SecretText {
  /** Names it in errors. */
  readonly place: string;
  /** Undefined if it has never been written. */
  read(): Promise<string | undefined>;
  /** Resolves when the text is durable. A crash leaves the old text or the new. */
  write(text: string): Promise<void>;
}

/**
 * The keys that a server makes for itself, each on first use. They are kept in the directory, if there is one.
 * Credentials depend on the authority, so it is never replaced.
 */
export class GeneratedKeys {
  readonly #directory: string | undefined;
  readonly clock: Clock;
  #authority: Promise<KeyPair> | undefined;
  #serving: KeyPair | undefined;
  #administrator: KeyPair | undefined;
  #tokenKeys: string | undefined;

  constructor(directory: string | undefined, clock: Clock) {
    this.#directory = directory;
    this.clock = clock;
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
      known && stillServes(known, ca, hosts, now)
        ? known
        : this.#keepPair("serving", await issueServingCertificate(ca, hosts, now));
    return this.#serving;
  }

  /** The client certificate of the first administrator, made again as the serving one is. */
  async administrator(): Promise<KeyPair> {
    const ca = await this.authority();
    const known = this.#administrator ?? this.#stored("admin");
    const now = this.clock.now();
    this.#administrator =
      known && stillServes(known, ca, [], now)
        ? known
        : this.#keepPair("admin", await issueClientCertificate(ca, ADMINISTRATOR, 2 * RENEW_BEFORE_END, now));
    return this.#administrator;
  }

  /** Where the keys that sign tokens are kept. */
  tokenKeys(): SecretText {
    const place = this.#path(TOKEN_KEYS);
    return {
      place,
      read: async () => {
        if (!this.#has(TOKEN_KEYS)) return this.#tokenKeys;
        inDirectory(place, () => removeDrafts(place));
        return readText(place);
      },
      write: async (text) => {
        this.#tokenKeys = this.#keep(TOKEN_KEYS, text);
      },
    };
  }

  async #loadAuthority(): Promise<KeyPair> {
    if (!this.#has("ca.crt") && !this.#has("ca.key"))
      return this.#keepPair("ca", await createAuthority(this.clock.now()));
    return irreplaceable(() => this.#readPair("ca"));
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
  const authority = new X509Certificate(ca.cert);
  const validity = validityOf(certificate);
  return (
    certificate.verify(authority.publicKey) &&
    isValidAt(validity, now) &&
    // No successor could outlast the authority.
    validity.notAfter >= Math.min(now + RENEW_BEFORE_END, validityOf(authority).notAfter) &&
    hosts.every((host) => (isIP(host) ? certificate.checkIP(host) : certificate.checkHost(host, { subject: "never" })))
  );
}

function irreplaceable<T>(read: () => T): T {
  try {
    return read();
  } catch (thrown) {
    const advice =
      "restore it from a backup, or remove ca.crt and ca.key to start afresh, which ends every certificate issued so far";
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
