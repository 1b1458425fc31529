// All clients at once, from before the first fault until after the last.
import type { Write } from "../history.ts";
import type { Replica } from "../replica.ts";
import { until, untilCounted } from "../until.ts";
import { GROUNDWORK } from "./access.ts";
import { Granters } from "./granters.ts";
import { Informer } from "./informer.ts";
import { Session } from "./session.ts";
import { Writers } from "./writers.ts";

const WRITERS = 6;
const GRANTERS = 2;

export class Load {
  readonly session: Session;
  readonly #writers: Writers;
  readonly #granters: Granters;
  readonly #informers: Informer[];
  #running: Promise<PromiseSettledResult<void>[]> = Promise.resolve([]);

  constructor(replicas: readonly Replica[], seed: number) {
    this.session = new Session(replicas, seed);
    this.#writers = new Writers(this.session);
    this.#granters = new Granters(this.session);
    this.#informers = [
      ...[25, 100].map((mostEvents) => new Informer(this.session, replicas, mostEvents)),
      // These ask a replica that is back for just the changes that it has missed.
      ...replicas.map((replica) => new Informer(this.session, [replica])),
    ];
  }

  async start(): Promise<void> {
    const { replicas } = this.session;
    await layGroundwork(replicas[0]);
    const homes = (length: number) => Array.from({ length }, (_, index) => replicas[index % replicas.length]);
    const steps = [
      ...homes(WRITERS).map((home) => () => this.#writers.step(home)),
      ...homes(GRANTERS).map((home) => () => this.#granters.step(home)),
      ...this.#informers.map((informer) => () => informer.step()),
    ];
    this.#running = Promise.allSettled(steps.map((step) => this.#repeat(step)));
  }

  /** Waits for some more writes and revocations, so that a slow machine sees as much as a fast one. */
  async advance(): Promise<void> {
    const writes = this.#writers.acknowledged + 40 + this.session.random.next() * 80;
    const revoked = this.#granters.revoked + 4;
    await untilCounted("writes are acknowledged", () => this.#writers.acknowledged, writes);
    await untilCounted("revocations are acknowledged", () => this.#granters.revoked, revoked);
  }

  /** For a store that takes nothing but deletes. */
  async revokeStanding(): Promise<void> {
    const before = this.#granters.revoked;
    await this.#granters.revokeStanding();
    if (this.#granters.revoked === before) throw new Error("there was no grant to revoke");
  }

  /** Records what the replica holds and decides. */
  async inspect(replica: Replica): Promise<void> {
    await until("a list is served", () => this.session.list(replica));
    await until("reviews are answered", () => this.#granters.askAgain(replica));
  }

  /** Waits until every replica is ready and takes a write, and every informer has had it. */
  async recovered(): Promise<void> {
    let last: Write | undefined;
    for (const replica of this.session.replicas) {
      await until("/readyz passes", async () => (await replica.send("GET", "/readyz")).code === 200);
      await this.inspect(replica);
      await until("a write succeeds", async () => {
        last = await this.#writers.create(replica);
        return last.outcome === "ok";
      });
    }
    await until("the informers catch up", () => this.#informers.every(({ through }) => through >= last.version));
  }

  /** The history is whole only after this: a request is recorded when it ends. Rejects if a client broke. */
  async stop(): Promise<void> {
    this.session.stopping.abort();
    const results = await this.#running;
    await this.#granters.answered();
    for (const result of results) if (result.status === "rejected") throw result.reason;
  }

  async #repeat(step: () => Promise<unknown>): Promise<void> {
    while (!this.session.stopping.signal.aborted) await step();
  }
}

export async function layGroundwork(replica: Replica): Promise<void> {
  for (const [path, object] of GROUNDWORK) {
    const { code, body } = await replica.send("POST", path, object);
    if (code !== 201) throw new Error(`POST ${path} gave ${code}: ${body.message}`);
  }
}
