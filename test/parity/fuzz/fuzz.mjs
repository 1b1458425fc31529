#!/usr/bin/env node
// Gives random clusters and questions to upstream Kubernetes and to kubevouch. See docs/testing.md.
import { randomInt } from "node:crypto";
import { parseArgs } from "node:util";
import { installTools } from "../lib/tools.mjs";
import { Workspace } from "../lib/workspace.mjs";
import { Cluster } from "./cluster.mjs";
import { differs } from "./differences.mjs";
import { Pair } from "./pair.mjs";
import { randomQuestions } from "./questions.mjs";
import { rbacSlots } from "./rbac.mjs";
import { shrink } from "./shrink.mjs";
import { Tally } from "./tally.mjs";
import { tieSlots } from "./ties.mjs";
import { dice } from "./words.mjs";

const USAGE = "usage: npm run parity:fuzz -- [--seed N] [--questions N]";
/** The share of a cluster's names that is written before each of its rounds. */
const ROUNDS = [0.85, 0.35, 0.35, 0.35, 0.35];
const QUESTIONS_A_ROUND = 1000;

function readOptions() {
  const options = {
    seed: { type: "string", default: `${randomInt(1, 1e9)}` },
    questions: { type: "string", default: "100000" },
  };
  const { values } = parseArgs({ options });
  const wrong = Object.keys(options).find((name) => !/^[1-9]\d{0,8}$/.test(values[name]));
  if (wrong) throw new Error(`--${wrong} must be a whole number from 1 to 999999999\n${USAGE}`);
  return { seed: Number(values.seed), total: Number(values.questions) };
}

/** The first difference in one cluster's life, if there is one. */
async function tryCluster(pair, random, tally, total) {
  const cluster = new Cluster(random, [...rbacSlots(random), ...tieSlots(random)]);
  const writes = [];
  await pair.reset();
  for (const share of ROUNDS) {
    if (tally.asked === total) break;
    const changes = cluster.mutate(share);
    const questions = randomQuestions(random, cluster.objects, Math.min(QUESTIONS_A_ROUND, total - tally.asked));
    requireStored(await pair.write(changes));
    writes.push(...changes);
    const answers = await pair.ask(questions.map(({ request }) => request));
    const index = questions.findIndex(({ request }, at) => differs(request, answers[at]));
    if (index >= 0) return { writes, request: questions[index].request, answers: answers[index] };
    tally.add(questions, answers);
  }
}

function requireStored(results) {
  const failed = results.find(({ ours, theirs }) => ours.code >= 300 || theirs.code >= 300);
  if (failed) throw new Error(`a write that builds the cluster failed: ${JSON.stringify(failed)}`);
}

const line = ({ as, method, path, body }) =>
  `  ${[method, path, JSON.stringify(body), as && `as ${JSON.stringify(as)}`].filter(Boolean).join(" ")}`;

/** The question comes first, since shrinking takes a while. */
async function report(pair, found) {
  const said = ({ outcome, detail }) => (detail ? `${outcome} (${detail})` : outcome);
  const { request, answers } = found;
  console.log(`${line(request)}\nupstream:  ${said(answers.theirs)}\nkubevouch: ${said(answers.ours)}`);
  console.log(`shrinking ${found.writes.length} writes…`);
  const writes = await shrink(pair, found);
  console.log([`writes needed after the fixtures: ${writes.length}`, ...writes.map(line)].join("\n"));
}

async function main() {
  const { seed, total } = readOptions();
  installTools();
  const space = new Workspace();
  process.on("exit", () => space.remove());
  const [pair, random, tally] = [new Pair(space), dice(seed), new Tally()];
  console.log(`seed ${seed}`);
  while (tally.asked < total) {
    const found = await tryCluster(pair, random, tally, total);
    if (found) {
      console.log(`seed ${seed}: the servers differ on`);
      await report(pair, found);
      return 1;
    }
    console.error(`${tally.asked} of ${total}`);
  }
  console.log(`${tally}\nseed ${seed}: ${total} questions, no undocumented difference`);
  return 0;
}

try {
  process.exit(await main());
} catch (error) {
  console.error(error.message);
  process.exit(2);
}
