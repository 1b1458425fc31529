#!/usr/bin/env node
import { randomInt } from "node:crypto";
import { parseArgs } from "node:util";
import { CURRENT, installTools, minorOf, OLDER } from "../lib/tools.mjs";
import { Workspace } from "../lib/workspace.mjs";
import { Cluster } from "./cluster.mjs";
import { differs } from "./differences.mjs";
// Gives random clusters and questions to upstream Kubernetes and to kubevouch. See CONTRIBUTING.md.
import { Models } from "./models.mjs";
import { Pair } from "./pair.mjs";
import { randomQuestions } from "./questions.mjs";
import { rbacSlots } from "./rbac.mjs";
import { shrink } from "./shrink.mjs";
import { Tally } from "./tally.mjs";
import { tieSlots } from "./ties.mjs";
import { dice } from "./words.mjs";

const USAGE = "usage: npm run parity:fuzz -- [--seed N] [--questions N] [--kube-version VERSION]";
/** The share of a cluster's names that is written before each of its rounds. */
const ROUNDS = [0.85, 0.35, 0.35, 0.35, 0.35];
const QUESTIONS_A_ROUND = 1000;

function readOptions() {
  const options = {
    seed: { type: "string", default: `${randomInt(1, 1e9)}` },
    questions: { type: "string", default: "100000" },
  };
  const { values } = parseArgs({ options: { ...options, "kube-version": { type: "string" } } });
  const wrong = Object.keys(options).find((name) => !/^[1-9]\d{0,8}$/.test(values[name]));
  if (wrong) throw new Error(`--${wrong} must be a whole number from 1 to 999999999\n${USAGE}`);
  return { seed: Number(values.seed), total: Number(values.questions), release: releaseOf(values["kube-version"]) };
}

function releaseOf(version) {
  const releases = [CURRENT, ...OLDER];
  const release = releases.find((each) => [each, `1.${minorOf(each)}`].includes(version));
  if (version !== undefined && !release) throw new Error(`--kube-version must be one of ${releases.join(", ")}`);
  return release;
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

function printDifference({ request, answers }) {
  const said = ({ outcome, detail }) => (detail ? `${outcome} (${detail})` : outcome);
  console.log(`${line(request)}\nupstream:  ${said(answers.theirs)}\nkubevouch: ${said(answers.ours)}`);
}

/** The question comes first, since shrinking takes a while. */
async function report(pair, found) {
  printDifference(found);
  console.log(`shrinking ${found.writes.length} writes…`);
  const writes = await shrink(pair, found);
  console.log([`writes needed after the fixtures: ${writes.length}`, ...writes.map(line)].join("\n"));
}

/** Both of these return whether they found no difference. */
async function fuzzServer(space, random, tally, { total }) {
  const pair = new Pair(space);
  while (tally.asked < total) {
    const found = await tryCluster(pair, random, tally, total);
    if (found) {
      console.log("the servers differ on");
      await report(pair, found);
      return false;
    }
    console.error(`${tally.asked} of ${total}`);
  }
  return true;
}

async function fuzzQuestions(space, random, tally, { total, release }) {
  const models = new Models(space, release);
  let roles = 0;
  while (tally.asked < total) {
    const cluster = await models.reset(random);
    for (const share of ROUNDS) {
      if (tally.asked === total) break;
      const count = Math.min(QUESTIONS_A_ROUND, total - tally.asked);
      const { difference, ...round } = await models.round(random, cluster, share, count);
      if (difference) {
        console.log(`upstream ${release} and the model of ${difference.source} differ on`);
        printDifference(difference);
        console.log(["the objects:", ...difference.objects.map((each) => JSON.stringify(each))].join("\n"));
        return false;
      }
      tally.add(round.questions, round.answers);
      roles += round.roles;
    }
    console.error(`${tally.asked} of ${total}`);
  }
  console.log(`upstream ${release}; aggregating roles with rules in the files, over all rounds: ${roles}`);
  return true;
}

async function main() {
  const options = readOptions();
  const { seed, total, release } = options;
  installTools();
  if (release) installTools(release);
  const space = new Workspace();
  process.on("exit", () => space.remove());
  const tally = new Tally();
  console.log(`seed ${seed}`);
  if (!(await (release ? fuzzQuestions : fuzzServer)(space, dice(seed), tally, options))) return 1;
  console.log(`${tally}\nseed ${seed}: ${total} questions, no undocumented difference`);
  return 0;
}

try {
  process.exit(await main());
} catch (error) {
  console.error(error.message);
  process.exit(2);
}
