// Sees to it that no server outlives the process that started it.
const running = new Set();
const SIGNALS = ["SIGINT", "SIGTERM"];

function killAll() {
  for (const child of running) child.kill("SIGKILL");
}

function interrupted() {
  killAll();
  process.exit(130);
}

function release(child) {
  running.delete(child);
  if (running.size === 0) for (const signal of SIGNALS) process.off(signal, interrupted);
}

process.on("exit", killAll);

/** Kills the child when this process ends. Signals are handled only while some child runs. */
export function adopt(child) {
  if (running.size === 0) for (const signal of SIGNALS) process.on(signal, interrupted);
  running.add(child);
  return child.on("exit", () => release(child)).on("error", () => release(child));
}

export const isRunning = (child) => running.has(child);
