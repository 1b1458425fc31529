// Parses large YAML bodies on one worker thread, which all servers of the process share. Users take turns.
import { once } from "node:events";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { Worker } from "node:worker_threads";
import { SECOND, systemClock } from "../../../base/clock.ts";
import { StatusError, tooLarge } from "../../../model/status.ts";
import type { Decoded } from "../../../wire/decoded.ts";
import { Seats } from "../flow-control/in-flight.ts";
import type { YamlOutcome } from "./yaml-worker.ts";

/** The thread's heap is given back after this long without work. */
const IDLE_TIMEOUT = 10 * SECOND;
/** Enough for the densest 3 MiB that is valid. */
const MAX_HEAP_MEBIBYTES = 768;

const turns = new Seats("large YAML bodies", 1, systemClock);
let idle: { readonly worker: Worker; readonly keep: () => void } | undefined;

export async function parseOnThread(bytes: Uint8Array, user: string): Promise<Decoded> {
  if (!turns.tryAcquire(user)) await turns.waitToAcquire(user);
  try {
    const outcome = await run(bytes);
    if ("code" in outcome) throw new StatusError(outcome.code, outcome.reason, outcome.message);
    return outcome;
  } catch (thrown) {
    if ((thrown as NodeJS.ErrnoException).code !== "ERR_WORKER_OUT_OF_MEMORY") throw thrown;
    throw tooLarge(`the YAML takes over ${MAX_HEAP_MEBIBYTES} MiB to read: send it as JSON`);
  } finally {
    turns.release(user);
  }
}

/** A thread that fails is gone, and the next job starts another. */
async function run(bytes: Uint8Array): Promise<YamlOutcome> {
  idle?.keep();
  const worker = idle?.worker ?? startWorker();
  idle = undefined;
  worker.ref();
  worker.postMessage(bytes);
  const [outcome] = await once(worker, "message");
  worker.unref();
  const end = (): void => {
    idle = undefined;
    void worker.terminate();
  };
  idle = { worker, keep: systemClock.after(IDLE_TIMEOUT, end) };
  return outcome;
}

/** Found from the package's root, since this file also runs as a part of the bundled command. */
function startWorker(): Worker {
  const root = dirname(createRequire(import.meta.url).resolve("kubevouch/package.json"));
  return new Worker(join(root, "dist", "server", "api", "body", "yaml-worker.js"), {
    execArgv: [],
    resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MEBIBYTES },
  });
}
