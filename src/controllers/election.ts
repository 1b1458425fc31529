// Leader election: decides which replica runs the controllers.
// Upstream: k8s.io/client-go/tools/leaderelection.
import type { Clock } from "../base/clock.ts";
import type { Log } from "../base/log.ts";
import { messageOf } from "../base/usage-error.ts";
import type { Lease } from "../store/etcd/lease.ts";
import type { Leadership } from "./controllers.ts";

export interface ElectionOptions {
  readonly lease: Pick<Lease, "identity" | "duration" | "claim" | "release" | "watch">;
  readonly clock: Clock;
  readonly log: Log;
  /** Throws unless this replica's view is current. One that has fallen behind leaves the lease to another. */
  catchUp(): Promise<void>;
}

/** The last third is left for writes that are under way, and for clocks that run at different rates. */
const RENEW_DEADLINE_FRACTION = 2 / 3;
const RETRIES_PER_LEASE_DURATION = 7.5;

export class LeaderElection implements Leadership {
  readonly #options: ElectionOptions;
  readonly #listeners: (() => void)[] = [];
  #term: { readonly from: number; readonly until: number } | undefined;
  #holder: string | undefined;
  #rounds: Promise<void> = Promise.resolve();
  #roundIsDue = false;
  #stopped = false;
  #failure: string | undefined;
  #cancelRound = (): void => {};
  #cancelEnd = (): void => {};
  #cancelWatch = (): void => {};

  constructor(options: ElectionOptions) {
    this.#options = options;
  }

  /** The time is read too, because a process that was suspended may come to a write before its timers run. */
  get isHeld(): boolean {
    const now = this.#options.clock.now();
    return this.#term !== undefined && now >= this.#term.from && now < this.#term.until;
  }

  onAcquired(listener: () => void): void {
    this.#listeners.push(listener);
  }

  /** Resolves after the first round, whatever came of it. */
  start(): Promise<void> {
    this.#cancelWatch = this.#options.lease.watch(() => void this.#scheduleRound());
    return this.#scheduleRound();
  }

  /** Call it once the controllers have stopped. */
  async stop(): Promise<void> {
    const { lease, log } = this.#options;
    this.#stopped = true;
    this.#term = undefined;
    for (const cancel of [this.#cancelWatch, this.#cancelRound, this.#cancelEnd]) cancel();
    await this.#rounds;
    await lease.release().catch((thrown) => {
      log.warn("the controllers' lease could not be given up, and will run out", { error: messageOf(thrown) });
    });
  }

  /** Rounds never overlap, and at most one waits. */
  #scheduleRound(): Promise<void> {
    if (!this.#roundIsDue) this.#rounds = this.#rounds.then(() => this.#tryAcquireOrRenew());
    this.#roundIsDue = true;
    return this.#rounds;
  }

  async #tryAcquireOrRenew(): Promise<void> {
    const { lease, clock, log } = this.#options;
    this.#roundIsDue = false;
    if (this.#stopped) return;
    this.#cancelRound();
    this.#cancelRound = clock.after(lease.duration / RETRIES_PER_LEASE_DURATION, () => void this.#scheduleRound());
    try {
      await this.#options.catchUp();
      await this.#claim();
      this.#failure = undefined;
    } catch (thrown) {
      const error = messageOf(thrown);
      if (this.#failure === undefined) log.warn("the controllers' lease could not be checked", { error });
      this.#failure = error;
    }
  }

  /** A term counts from before the request, since etcd may have started its own count at any moment after that. */
  async #claim(): Promise<void> {
    const { lease, clock, log } = this.#options;
    const from = clock.now();
    const until = from + lease.duration * RENEW_DEADLINE_FRACTION;
    const holder = await lease.claim();
    if (this.#stopped) return;
    if (holder === lease.identity) return this.#beginTerm(from, until);
    this.#endTerm("it is no longer in etcd");
    if (holder !== undefined && holder !== this.#holder) log.info("another replica runs the controllers", { holder });
    this.#holder = holder;
  }

  #beginTerm(from: number, until: number): void {
    const { lease, clock, log } = this.#options;
    const now = clock.now();
    if (now < from || now >= until) return;
    const isNew = !this.isHeld;
    this.#term = { from, until };
    this.#holder = lease.identity;
    // A timer is not fooled by a clock that is set back.
    this.#cancelEnd();
    this.#cancelEnd = clock.after(until - now, () => this.#endTerm("it was not renewed in time"));
    if (!isNew) return;
    log.info("this replica runs the controllers", { identity: lease.identity });
    for (const listener of this.#listeners) listener();
  }

  #endTerm(reason: string): void {
    if (!this.#term) return;
    this.#term = undefined;
    this.#cancelEnd();
    this.#options.log.warn("this replica has lost the controllers' lease, and stands by", { reason });
  }
}
