#!/usr/bin/env node
// Looks for loads with which one tenant holds up everybody else. See docs/reference/performance.md.
import { randomInt } from "node:crypto";
import { parseArgs } from "node:util";
import { CONTENDERS } from "./cluster/contenders.mjs";
import { chosen, positive } from "./options.mjs";
import { choicesOf, describe, loadOf } from "./tenant/generate.mjs";
import { LOADS } from "./tenant/loads.mjs";
import { codesOf, faultsOf, measure } from "./tenant/measure.mjs";

const text = { type: "string" };
const { values } = parseArgs({ options: { minutes: text, seed: text, loads: text, profile: { type: "boolean" } } });

function named() {
  if (values.seed || values.minutes) throw new Error("--loads goes with neither --seed nor --minutes");
  const names = values.loads === "all" ? Object.keys(LOADS) : chosen("loads", values.loads, Object.keys(LOADS));
  return names.map((name) => ({ title: name, flag: `--loads ${name}`, load: LOADS[name] }));
}

/** A seed without minutes runs alone. With them it is the first of a row. */
function* generated() {
  let seed = values.seed ? positive("seed", values.seed) : randomInt(1, 1e9);
  const minutes = values.seed && !values.minutes ? 0 : positive("minutes", values.minutes ?? "10");
  const end = performance.now() + minutes * 60_000;
  do {
    const choices = choicesOf(seed);
    yield { title: `seed ${seed}: ${describe(choices)}`, flag: `--seed ${seed++}`, load: loadOf(choices) };
  } while (performance.now() < end);
}

/** Generated loads are cut short sooner, so that more of them run. */
const patience = values.loads ? 60 : 20;
const total = { loads: 0, failed: 0, refused: 0, stall: 0, growth: 0 };

/** Prints what the load did, and gives its faults. */
async function attempt(load) {
  const result = await measure(CONTENDERS.kubevouch, load, { patience, profile: values.profile });
  const { stall, growth, answers, setUp, frames } = result;
  const refusal = setUp.refusal ?? answers.refusal;
  console.log(`  stall ${Math.round(stall)} ms, growth ${Math.round(growth)} MB, answers ${codesOf(result)}`);
  if (refusal) console.log(`  first refusal: ${refusal}`);
  if (frames) console.log(`  ${frames}`);
  if (result.finished && !answers.codes.some((code) => code < 300)) total.refused++;
  Object.assign(total, { stall: Math.max(total.stall, stall), growth: Math.max(total.growth, growth) });
  return faultsOf(result);
}

for (const { title, flag, load } of values.loads ? named() : generated()) {
  console.log(title);
  const faults = await attempt(load).catch((error) => [`the load broke off (${error.message})`]);
  total.loads++;
  if (faults.length === 0) continue;
  total.failed++;
  console.log(`  FAILED with ${faults.join(" and ")}. To repeat it: npm run bench:stalls -- ${flag} --profile`);
}
console.log(
  `${total.loads} loads: ${total.failed} failed, ${total.refused} wholly refused. ` +
    `The longest stall was ${Math.round(total.stall)} ms, and the most growth ${Math.round(total.growth)} MB.`,
);
process.exit(total.failed > 0 ? 1 : 0);
