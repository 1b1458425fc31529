// A test server's CA and certificates, which stay valid however far its clock is advanced.
import { type Clock, DAY, systemClock } from "../base/clock.ts";
import { MASTERS, type UserInfo } from "../model/users.ts";
import { GeneratedKeys } from "../pki/generated.ts";
import { issueClientCertificate, issueServingCertificate, type KeyPair } from "../pki/issue.ts";
import { MAX_ADVANCE_MS } from "./running-clock.ts";

/** A lifetime that no advance of the clock gets past. */
export const MAX_LIFETIME_MS = MAX_ADVANCE_MS + 180 * DAY;

/**
 * Clients check certificates by the real time, and the server by its own. So each starts at the real time, and
 * none is renewed: a successor from the server's future would not be valid yet for any client.
 */
export class LongLivedKeys extends GeneratedKeys {
  #serving: Promise<KeyPair> | undefined;
  #administrator: Promise<KeyPair> | undefined;

  constructor(clock: Clock) {
    super(undefined, clock);
  }

  override serving(hosts: readonly string[]): Promise<KeyPair> {
    this.#serving ??= this.issueServing(hosts);
    return this.#serving;
  }

  override administrator(): Promise<KeyPair> {
    this.#administrator ??= this.issueClient({ username: "admin", groups: [MASTERS] }, MAX_LIFETIME_MS);
    return this.#administrator;
  }

  async issueServing(hosts: readonly string[]): Promise<KeyPair> {
    return issueServingCertificate(await this.authority(), hosts, systemClock.now());
  }

  /** The lifetime counts from the server's time. */
  async issueClient(user: UserInfo, lifetime: number): Promise<KeyPair> {
    const now = systemClock.now();
    return issueClientCertificate(await this.authority(), user, this.clock.now() - now + lifetime, now);
  }
}
