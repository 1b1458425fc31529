// One fault, round after round under load, and then the verdict on what the clients saw.
import { type Violation, violationsIn } from "./checker/check.ts";
import { type Counts, countsOf, shortfallsIn } from "./checker/counts.ts";
import { Load } from "./clients/load.ts";
import type { History } from "./history.ts";
import { Site } from "./site.ts";

/** Causes the fault and takes it away again. Throws if the servers do not behave as they must meanwhile. */
export type Strike = (load: Load, round: number) => Promise<void>;

/** Starts the servers. */
export type Fault = (site: Site) => Promise<Strike>;

export interface Plan {
  readonly seed: number;
  readonly rounds: number;
  /** Gets the number of each round that has ended well. */
  onRound?(round: number): void;
}

export interface Result {
  readonly counts: Counts;
  readonly violations: readonly Violation[];
  readonly history: History;
}

export async function runFault(fault: Fault, plan: Plan): Promise<Result> {
  const site = new Site();
  try {
    const strike = await fault(site);
    const load = new Load(site.replicas, plan.seed);
    await load.start();
    const { done, problems } = await play(strike, load, plan).finally(() => load.stop());
    const { history, failures } = load.session;
    const counts = { rounds: done, "requests failed": failures, ...countsOf(history) };
    const hangs = site.replicas.flatMap(({ hung }) => hung).map((detail) => ({ check: "request hung", detail }));
    const violations = [...problems, ...hangs, ...violationsIn(history), ...shortfallsIn(counts, done)];
    return { counts, history, violations };
  } finally {
    await site.close();
  }
}

async function play(
  strike: Strike,
  load: Load,
  { rounds, onRound }: Plan,
): Promise<{ done: number; problems: Violation[] }> {
  for (let round = 0; round < rounds; round++) {
    try {
      await load.advance();
      await strike(load, round);
      await load.recovered();
      onRound?.(round + 1);
    } catch (thrown) {
      return { done: round, problems: [{ check: "round failed", detail: `round ${round + 1}: ${thrown.message}` }] };
    }
  }
  return { done: rounds, problems: [] };
}
