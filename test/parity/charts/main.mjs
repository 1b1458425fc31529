#!/usr/bin/env node
// Tries preflight's roles for generated installs on upstream Kubernetes. See CONTRIBUTING.md.
import { randomInt } from "node:crypto";
import { parseArgs } from "node:util";
import { installTools } from "../lib/tools.mjs";
import { startCluster } from "./cluster.mjs";
import { generateInstall } from "./generator.mjs";
import { readInstalls } from "./manifests.mjs";
import { judgeRoles, judgeVerb, judgeWithHelm, withoutEachVerb } from "./oracle.mjs";
import { runTrial } from "./trial.mjs";

const USAGE =
  "usage: npm run parity:charts -- [--seed N] [--count N] [--jobs N] [--each-verb] [--helm3 PROGRAM] [FOLDER…]";

function readOptions() {
  const numbers = {
    seed: { type: "string", default: `${randomInt(1, 1e9)}` },
    count: { type: "string", default: "100" },
    jobs: { type: "string", default: "2" },
  };
  const options = { ...numbers, "each-verb": { type: "boolean" }, helm3: { type: "string" } };
  const { values, positionals: folders } = parseArgs({ options, allowPositionals: true });
  const wrong = Object.keys(numbers).find((name) => !/^[1-9]\d{0,8}$/.test(values[name]));
  if (wrong) throw new Error(`--${wrong} must be a whole number from 1 to 999999999\n${USAGE}`);
  return {
    seed: +values.seed,
    count: +values.count,
    jobs: +values.jobs,
    eachVerb: values["each-verb"],
    helm3: values.helm3,
    folders,
  };
}

const add = (counts, key) => counts.set(key, (counts.get(key) ?? 0) + 1);
const listed = (counts) => [...counts].map(([key, count]) => `${count} ${key}`).join(", ");

/** Real manifests have names of their own, so their trials cannot share a server. */
async function runTrialAlone(install, roles) {
  const cluster = await startCluster();
  return runTrial(cluster, install, roles).finally(cluster.stop);
}

async function judge(attempt, install, { eachVerb, helm3 }, counts) {
  const { name, method, flags, from } = install;
  const report = (tally, how, { verdict, detail }) => {
    add(tally, verdict);
    console.log(`${name} (${how}): ${verdict}${detail ? `: ${detail}` : ""}`);
  };
  const answer = await judgeRoles(attempt, install);
  report(counts.installs, [method, ...flags, ...(from ? ["--upgrade-from"] : [])].join(" "), answer);
  if (answer.verdict !== "installs") return;
  const older = helm3 && method === "helm" && (await judgeWithHelm(attempt, install, helm3, answer.roles));
  if (older) report(counts.helm3, "Helm 3", older);
  if (!eachVerb) return;
  const own = new Map();
  for (const { verb, roles } of withoutEachVerb(answer.roles)) {
    let verdict = await judgeVerb(attempt, install, roles, answer.reference);
    if (verdict !== "needed" && older?.verdict === "installs") {
      const olderVerdict = await judgeVerb(attempt, { ...install, program: helm3 }, roles, older.reference);
      if (olderVerdict === "needed") verdict = "needed by Helm 3";
    }
    for (const tally of [own, counts.verbs]) add(tally, verdict);
    if (verdict !== "needed") console.log(`${name}: ${verb} is ${verdict}`);
  }
  console.log(`${name}, verbs: ${listed(own)}`);
}

async function main() {
  const options = readOptions();
  const { seed, count, jobs, folders } = options;
  installTools();
  const cluster = folders.length === 0 ? await startCluster() : undefined;
  const attempt = cluster ? (install, roles) => runTrial(cluster, install, roles) : runTrialAlone;
  const generated = (_, index) => ({ name: `seed ${seed + index}`, ...generateInstall(seed + index) });
  // The jobs share this iterator.
  const queue = (cluster ? Array.from({ length: count }, generated) : folders.flatMap(readInstalls)).values();
  const counts = { installs: new Map(), helm3: new Map(), verbs: new Map() };
  const work = async () => {
    for (const install of queue) await judge(attempt, install, options, counts);
  };
  await Promise.all(Array.from({ length: jobs }, work)).finally(cluster?.stop);
  for (const [name, tally] of Object.entries(counts)) if (tally.size > 0) console.log(`${name}: ${listed(tally)}`);
  return counts.installs.has("wrong") || counts.helm3.has("wrong") ? 1 : 0;
}

try {
  process.exit(await main());
} catch (error) {
  console.error(error.message);
  process.exit(2);
}
