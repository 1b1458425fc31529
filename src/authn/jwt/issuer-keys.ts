// Fetches and refreshes the JSON Web Key Set of one external issuer.
import { type Clock, MINUTE, SECOND } from "../../base/clock.ts";
import type { Log } from "../../base/log.ts";
import { messageOf } from "../../base/usage-error.ts";
import type { Jwt } from "../../tokens/jwt.ts";
import { hasSigned, type VerifyingKey } from "../../tokens/key-ring.ts";
import { fetchKeys, fetchKeysUrl } from "./discovery.ts";
import type { IssuerLocation } from "./issuer.ts";

const RETRY_INTERVAL_MS = 10 * SECOND;
/** Periodic refreshes drop a key that the issuer has withdrawn, even if no token forces a refresh. */
const REFRESH_INTERVAL_MS = 5 * MINUTE;
/** Anybody can force a refresh with a token that names an unknown key, so the rate is limited. */
const MIN_FORCED_REFRESH_INTERVAL_MS = SECOND;
const MAX_ERROR_LENGTH = 300;

/** The keys that an issuer last published. They are fetched from now until `stop`, one request at a time. */
export class IssuerKeys {
  readonly #location: IssuerLocation;
  readonly #clock: Clock;
  readonly #log: Log;
  #keys: readonly VerifyingKey[] | undefined;
  #keysUrl: string | undefined;
  #discoveredAt = 0;
  #fetching: Promise<void> | undefined;
  #lastForcedRefresh = Number.NEGATIVE_INFINITY;
  #lastError: string | undefined;
  #cancel = (): void => {};
  #stopped = false;

  constructor(location: IssuerLocation, clock: Clock, log: Log) {
    this.#location = location;
    this.#clock = clock;
    this.#log = log;
    this.#fetchOnSchedule();
  }

  get areKnown(): boolean {
    return this.#keys !== undefined;
  }

  /** Each fetch makes new objects, so what was checked against an earlier set is checked again. */
  holds(key: VerifyingKey): boolean {
    return this.#keys?.includes(key) === true;
  }

  signerOf(jwt: Jwt): VerifyingKey | undefined {
    return this.#keys?.find((key) => (jwt.keyId === "" || jwt.keyId === key.id) && hasSigned(key, jwt));
  }

  /** A fetch to wait for, which never rejects. Undefined if rate-limited, or if every fetch so far has failed. */
  refresh(): Promise<void> | undefined {
    if (!this.areKnown) return this.#lastError === undefined ? this.#fetching : undefined;
    if (this.#fetching || Math.abs(this.#clock.now() - this.#lastForcedRefresh) < MIN_FORCED_REFRESH_INTERVAL_MS)
      return this.#fetching;
    this.#lastForcedRefresh = this.#clock.now();
    return this.#fetch();
  }

  stop(): void {
    this.#stopped = true;
    this.#cancel();
    this.#keys = undefined;
  }

  #fetchOnSchedule(): void {
    this.#keysUrl = undefined;
    void this.#fetch();
  }

  #fetch(): Promise<void> {
    this.#cancel();
    this.#fetching = this.#download().then(
      (keys) => this.#use(keys),
      (thrown) => this.#recordFailure(messageOf(thrown).slice(0, MAX_ERROR_LENGTH)),
    );
    return this.#fetching;
  }

  async #download(): Promise<VerifyingKey[]> {
    // A forced refresh postpones the periodic one, so a stream of them would otherwise hide a changed jwks_uri.
    if (this.#keysUrl === undefined || Math.abs(this.#clock.now() - this.#discoveredAt) >= REFRESH_INTERVAL_MS) {
      this.#keysUrl = await fetchKeysUrl(this.#location, this.#clock);
      this.#discoveredAt = this.#clock.now();
    }
    return fetchKeys(this.#keysUrl, this.#location.ca, this.#clock);
  }

  #use(keys: readonly VerifyingKey[]): void {
    if (this.#stopped) return;
    if (!this.areKnown || this.#lastError !== undefined)
      this.#log.info("an issuer's keys are fetched", { issuer: this.#location.url, keys: keys.length });
    this.#keys = keys;
    this.#lastError = undefined;
    this.#fetchAfter(REFRESH_INTERVAL_MS);
  }

  #recordFailure(error: string): void {
    if (this.#stopped) return;
    if (error !== this.#lastError)
      this.#log.warn("an issuer's keys could not be fetched", { issuer: this.#location.url, error });
    this.#lastError = error;
    this.#fetchAfter(RETRY_INTERVAL_MS);
  }

  #fetchAfter(milliseconds: number): void {
    this.#fetching = undefined;
    this.#cancel = this.#clock.after(milliseconds, () => this.#fetchOnSchedule());
  }
}
