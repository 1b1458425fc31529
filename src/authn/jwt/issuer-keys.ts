import { type Clock, MINUTE, SECOND } from "../../base/clock.ts";
import type { Log } from "../../base/log.ts";
import { messageOf } from "../../base/usage-error.ts";
import type { Jwt } from "../../tokens/jwt.ts";
import { hasSigned, type VerifyingKey } from "../../tokens/key-ring.ts";
import { fetchKeys, fetchKeysUrl } from "./discovery.ts";
import type { IssuerLocation } from "./issuer.ts";

const AFTER_FAILURE = 10 * SECOND;
/** So that a key which the issuer has withdrawn stops counting, although no token asks for a new one. */
const AFTER_SUCCESS = 5 * MINUTE;
/** Anybody can send a token with an unknown key. */
const BETWEEN_DEMANDS = SECOND;
const LONGEST_COMPLAINT = 300;

/** The keys that an issuer last published. They are fetched from now until `stop`, one request at a time. */
export class IssuerKeys {
  readonly #location: IssuerLocation;
  readonly #clock: Clock;
  readonly #log: Log;
  #keys: readonly VerifyingKey[] | undefined;
  #keysUrl: string | undefined;
  #discovered = 0;
  #fetching: Promise<void> | undefined;
  #lastDemand = Number.NEGATIVE_INFINITY;
  #complaint: string | undefined;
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

  /** A fetch to wait for, if the rate allows one. It never rejects. Nobody waits for an issuer that was never reached. */
  demand(): Promise<void> | undefined {
    if (!this.areKnown) return this.#complaint === undefined ? this.#fetching : undefined;
    if (this.#fetching || Math.abs(this.#clock.now() - this.#lastDemand) < BETWEEN_DEMANDS) return this.#fetching;
    this.#lastDemand = this.#clock.now();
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
      (thrown) => this.#complain(messageOf(thrown).slice(0, LONGEST_COMPLAINT)),
    );
    return this.#fetching;
  }

  async #download(): Promise<VerifyingKey[]> {
    // Each demand puts the schedule off, so steady demands would otherwise hide that the keys have moved.
    if (this.#keysUrl === undefined || Math.abs(this.#clock.now() - this.#discovered) >= AFTER_SUCCESS) {
      this.#keysUrl = await fetchKeysUrl(this.#location, this.#clock);
      this.#discovered = this.#clock.now();
    }
    return fetchKeys(this.#keysUrl, this.#location.ca, this.#clock);
  }

  #use(keys: readonly VerifyingKey[]): void {
    if (this.#stopped) return;
    if (!this.areKnown || this.#complaint !== undefined)
      this.#log.info("an issuer's keys are fetched", { issuer: this.#location.url, keys: keys.length });
    this.#keys = keys;
    this.#complaint = undefined;
    this.#fetchAfter(AFTER_SUCCESS);
  }

  #complain(error: string): void {
    if (this.#stopped) return;
    if (error !== this.#complaint)
      this.#log.warn("an issuer's keys could not be fetched", { issuer: this.#location.url, error });
    this.#complaint = error;
    this.#fetchAfter(AFTER_FAILURE);
  }

  #fetchAfter(milliseconds: number): void {
    this.#fetching = undefined;
    this.#cancel = this.#clock.after(milliseconds, () => this.#fetchOnSchedule());
  }
}
