// The worker threads, which all servers of the process share. They start on first use and end when idle. Users take
// turns, and a thread does one job at a time, so a job that ends its thread fails alone.
import { once } from "node:events";
import { createRequire } from "node:module";
import { availableParallelism } from "node:os";
import { dirname, join } from "node:path";
import { Worker } from "node:worker_threads";
import { type Clock, SECOND, systemClock } from "../../../base/clock.ts";
import { tooLarge } from "../../../model/status.ts";
import { Seats } from "../flow-control/in-flight.ts";

export interface PoolOptions {
  /** Answers each message with one message. */
  readonly script: string;
  /** One user gets half of them at most. */
  readonly threads: number;
  readonly heapMebibytes: number;
  readonly clock: Clock;
}

/** A thread's heap is given back after this long without work. */
const IDLE_TIMEOUT = 10 * SECOND;
const JOB_TIMEOUT = 60 * SECOND;

export class ThreadPool {
  readonly #options: PoolOptions;
  readonly #turns: Seats;
  /** The thread that worked last is used first, so that the others can end. */
  readonly #idle: { readonly worker: Worker; readonly keep: () => void }[] = [];

  constructor(options: PoolOptions) {
    this.#options = options;
    this.#turns = new Seats("large requests", options.threads, options.clock);
  }

  /** Throws a 429 after too long a wait, and a 413 for a job that takes too much memory or time. */
  run<Answer>(user: string, message: () => unknown): Promise<Answer> {
    return this.#turns.hold(user, () => this.#run(message()));
  }

  async #run<Answer>(message: unknown): Promise<Answer> {
    const { clock, heapMebibytes } = this.#options;
    const worker = this.#take();
    const ended = new AbortController();
    const onExit = (): void => ended.abort(new Error("a worker thread ended before its job did"));
    const cancel = clock.after(JOB_TIMEOUT, () =>
      ended.abort(tooLarge(`the request takes over ${JOB_TIMEOUT / SECOND} s to work on`)),
    );
    worker.once("exit", onExit);
    try {
      worker.postMessage(message);
      const [answer] = await once(worker, "message", { signal: ended.signal });
      this.#rest(worker);
      return answer;
    } catch (thrown) {
      void worker.terminate();
      if ((thrown as NodeJS.ErrnoException).code === "ERR_WORKER_OUT_OF_MEMORY")
        throw tooLarge(`the request takes over ${heapMebibytes} MiB of memory to work on`);
      throw ended.signal.reason ?? thrown;
    } finally {
      cancel();
      worker.off("exit", onExit);
    }
  }

  #take(): Worker {
    const idle = this.#idle.pop();
    idle?.keep();
    idle?.worker.ref();
    return idle?.worker ?? this.#start();
  }

  #start(): Worker {
    const { script, heapMebibytes } = this.#options;
    const worker = new Worker(script, { execArgv: [], resourceLimits: { maxOldGenerationSizeMb: heapMebibytes } });
    // A job hears of its own thread's error. One between jobs must not end the process.
    return worker.on("error", () => this.#end(worker)).on("exit", () => this.#end(worker));
  }

  #rest(worker: Worker): void {
    worker.unref();
    this.#idle.push({ worker, keep: this.#options.clock.after(IDLE_TIMEOUT, () => this.#end(worker)) });
  }

  #end(worker: Worker): void {
    const index = this.#idle.findIndex((each) => each.worker === worker);
    if (index >= 0) this.#idle.splice(index, 1)[0]?.keep();
    void worker.terminate();
  }
}

let shared: ThreadPool | undefined;

export function sharedPool(): ThreadPool {
  // The script is found from the package's root, since this file also runs as a part of the bundled command.
  shared ??= new ThreadPool({
    script: join(
      dirname(createRequire(import.meta.url).resolve("kubevouch/package.json")),
      "dist/server/api/workers/worker.js",
    ),
    threads: Math.min(Math.max(availableParallelism() - 1, 2), 4),
    // Enough for the densest 3 MiB of YAML that is valid.
    heapMebibytes: 768,
    clock: systemClock,
  });
  return shared;
}
