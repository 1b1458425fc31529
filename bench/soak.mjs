#!/usr/bin/env node
// Keeps one server under steady churn, and says whether what it holds levels off. See docs/reference/performance.md.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { Cluster } from "./cluster/cluster.mjs";
import { CONTENDERS } from "./cluster/contenders.mjs";
import { cpuMeter } from "./load/cores.mjs";
import { anonymousMegabytes } from "./load/process.mjs";
import { positive } from "./options.mjs";
import { CHURN, groundwork } from "./soak/churn.mjs";
import { levelling } from "./soak/levelling.mjs";

/** History takes five minutes to fill, and that has to fit in the first third. */
const SHORTEST_TELLING_MINUTES = 15;
const READINGS = 180;
const READINGS_PER_LINE = 6;

const megabytes = (path) => (statSync(path, { throwIfNoEntry: false })?.size ?? 0) / 2 ** 20;
const folderMegabytes = (dir) => readdirSync(dir).reduce((sum, name) => sum + megabytes(join(dir, name)), 0);
const tenths = (value) => Number(value.toFixed(1));

const GAUGES = {
  "memory, MB": { slack: 2, read: ({ server }) => anonymousMegabytes(server.pids[0]) },
  "store.mdb, MB": { slack: 0.5, read: ({ space }) => megabytes(space.path("data/store.mdb")) },
  "data directory, MB": { slack: 0.5, read: ({ space }) => folderMegabytes(space.path("data")) },
  "open files": { slack: 10, read: ({ server }) => readdirSync(`/proc/${server.pids[0]}/fd`).length },
  "lines of metrics": {
    slack: 50,
    read: async ({ t, admin }) => (await t.must(admin.get("/metrics"))).split("\n").length,
  },
};

/** Calls `work` every `seconds` until the end, and gives the number of rounds. One that is late is not made up for. */
async function repeat(work, seconds, end) {
  let round = 0;
  while (performance.now() < end) {
    await Promise.all([work(round++), sleep(Math.min(seconds * 1000, end - performance.now()))]);
  }
  return round;
}

async function soak(cluster, minutes) {
  await cluster.t.create(groundwork());
  const readings = Object.fromEntries(Object.keys(GAUGES).map((name) => [name, []]));
  const [began, share] = [performance.now(), cpuMeter([process.pid, ...cluster.server.pids])];
  const end = began + minutes * 60_000;
  const read = async (round) => {
    for (const [name, gauge] of Object.entries(GAUGES)) readings[name].push(tenths(await gauge.read(cluster)));
    if (round % READINGS_PER_LINE !== 0) return;
    const latest = Object.entries(readings).map(([name, values]) => `${name}: ${values.at(-1)}`);
    console.error(`minute ${tenths((performance.now() - began) / 60_000)}; ${latest.join("; ")}`);
  };
  const churn = async ([work, seconds]) =>
    `${await repeat((round) => work(cluster.t, round), seconds, end)} ${work.name}`;
  const [, ...rounds] = await Promise.all([repeat(read, (minutes * 60) / READINGS, end), ...CHURN.map(churn)]);
  console.log(`Rounds: ${rounds.join(", ")}. Server and load used ${Math.round(share() * 100)}% of one core.`);
  return readings;
}

const { values } = parseArgs({ options: { minutes: { type: "string", default: "30" } } });
const minutes = positive("minutes", values.minutes);
const unpinned = () => ({ prefix: [] });
const readings = await Cluster.using(CONTENDERS.kubevouch, {}, (cluster) => soak(cluster, minutes), unpinned);
const rows = Object.entries(GAUGES).map(([name, { slack }]) => {
  const { middle, last, level } = levelling(readings[name], slack);
  return [name, { "middle third": middle, "last third": last, peak: Math.max(...readings[name]), level }];
});
console.table(Object.fromEntries(rows));
const growing = rows.filter(([, row]) => !row.level).map(([name]) => name.split(",")[0]);
if (minutes < SHORTEST_TELLING_MINUTES) {
  console.log(`Too short to tell: that takes ${SHORTEST_TELLING_MINUTES} minutes.`);
} else if (growing.length > 0) {
  console.log(`Still growing: ${growing.join(", ")}.`);
  process.exitCode = 1;
} else {
  console.log("Everything levels off.");
}
