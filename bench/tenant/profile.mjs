// Says what the server's main thread did during a stall.
import { existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const FILE = "main.cpuprofile";
const PROFILER = new URL("./profiler.mjs", import.meta.url);

export const profiledPrefix = (space) => [
  "env",
  `NODE_OPTIONS=--import=${PROFILER}`,
  `PROFILE_FILE=${space.path(FILE)}`,
];

/** Returns a function that ends the profile, and gives the top frames between two moments. */
export async function startProfile({ server, space, t }) {
  process.kill(server.pids[0], "SIGUSR2");
  await sleep(100);
  await t.admin.get("/livez");
  return async (during) => {
    process.kill(server.pids[0], "SIGUSR2");
    await t.until(() => existsSync(space.path(FILE)), 60_000);
    return topFrames(JSON.parse(readFileSync(space.path(FILE), "utf8")), during);
  };
}

function topFrames({ nodes, samples, timeDeltas, startTime }, { from, to }) {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  for (const node of nodes) for (const child of node.children ?? []) byId.get(child).parent = node;
  const [own, within] = [new Map(), new Map()];
  const count = (counts, name) => counts.set(name, (counts.get(name) ?? 0) + 1);
  let [time, total] = [startTime, 0];
  for (const [i, id] of samples.entries()) {
    time += timeDeltas[i];
    if (time < from || time > to) continue;
    const stack = [];
    for (let node = byId.get(id); node.parent; node = node.parent) stack.push(node.callFrame);
    const names = stack.filter(({ functionName }) => functionName).map(({ functionName }) => functionName);
    const ours = stack.filter(({ functionName, url }) => functionName && url && !url.startsWith("node:"));
    total++;
    count(own, names[0] ?? "(anonymous)");
    for (const name of new Set(ours.map(({ functionName }) => functionName).reverse())) count(within, name);
  }
  const top = (counts, most) =>
    [...counts]
      .sort(([, a], [, b]) => b - a)
      .slice(0, most)
      .map(([name, samples]) => `${name} ${Math.round((samples * 100) / total)}%`)
      .join(", ");
  return `in: ${top(own, 5)}\n  under: ${top(within, 14)}`;
}
