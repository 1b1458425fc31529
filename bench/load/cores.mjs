// Who runs on which core, and how much of it they use.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { cpus } from "node:os";

export const SERVER_CORE = ["taskset", "-c", "0"];
export const ALL_CORES = ["taskset", "-c", `0-${cpus().length - 1}`];
const MILLISECONDS_PER_TICK = 10;
const SHORTEST_METERED = 50 * MILLISECONDS_PER_TICK;
let generatorPeak = 0;

/** Moves this process to core 1, and with it the generators that it starts. */
export function pinGenerator() {
  execFileSync("taskset", ["-a", "-p", "-c", "1", String(process.pid)]);
}

/** Of the process and of its children that have ended. */
function cpuMilliseconds(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ");
  return fields.slice(11, 15).reduce((sum, ticks) => sum + ticks * MILLISECONDS_PER_TICK, 0);
}

/** Returns a function that gives the share of one core that the processes have used since. */
export function cpuMeter(pids) {
  const used = () => pids.reduce((sum, pid) => sum + cpuMilliseconds(pid), 0);
  const [before, began] = [used(), performance.now()];
  return () => (used() - before) / (performance.now() - began);
}

/** Notes how busy the load keeps its own core. A generator that has time left is not the limit. */
export async function generating(load) {
  const [share, began] = [cpuMeter([process.pid]), performance.now()];
  const result = await load();
  if (performance.now() - began > SHORTEST_METERED) generatorPeak = Math.max(generatorPeak, share());
  return result;
}

export function takeGeneratorPeak() {
  const peak = generatorPeak;
  generatorPeak = 0;
  return peak;
}
