// Sends mutated objects as dry runs to upstream Kubernetes and to kubevouch, and compares. See CONTRIBUTING.md.
import { randomInt } from "node:crypto";
import { parseArgs } from "node:util";
import { installTools } from "../../lib/tools.mjs";
import { Cases, KINDS } from "./cases.mjs";
import { Comparison } from "./comparison.mjs";
import { readSeeds } from "./seeds.mjs";
import { Servers } from "./servers.mjs";

const USAGE = "usage: npm run parity:validation -- [--seed N] [--count N] [--kind KIND]… [--show N] [FOLDER…]";
const CASES_AT_ONCE = 8;

function readOptions() {
  const numbers = {
    seed: { type: "string", default: `${randomInt(1, 1e9)}` },
    count: { type: "string", default: "20000" },
    show: { type: "string", default: "40" },
  };
  const kind = { type: "string", multiple: true, default: Object.keys(KINDS) };
  const { values, positionals } = parseArgs({ options: { ...numbers, kind }, allowPositionals: true });
  const wrong = Object.keys(numbers).find((name) => !/^[1-9]\d{0,8}$/.test(values[name]));
  if (wrong) throw new Error(`--${wrong} must be a whole number from 1 to 999999999\n${USAGE}`);
  if (!values.kind.every((each) => Object.hasOwn(KINDS, each)))
    throw new Error(`--kind must be one of ${Object.keys(KINDS).join(", ")}`);
  const [seed, count, show] = [values.seed, values.count, values.show].map(Number);
  return { seed, count, show, kinds: [...new Set(values.kind)], folders: positionals };
}

/** Divides the cases among the kinds by their weights, so that the parts add up to `count`. */
function divide(count, kinds) {
  const total = kinds.reduce((sum, kind) => sum + KINDS[kind].weight, 0);
  let before = 0;
  return kinds.map((kind) => {
    const start = Math.round((count * before) / total);
    before += KINDS[kind].weight;
    return [kind, Math.round((count * before) / total) - start];
  });
}

async function main() {
  const { seed, count, show, kinds, folders } = readOptions();
  const cases = new Cases(readSeeds(folders), seed);
  installTools();
  const servers = new Servers();
  const comparison = new Comparison();
  console.log(`seed ${seed}`);
  for (const [kind, share] of divide(count, kinds)) {
    let next = 0;
    const work = async () => {
      while (next < share) {
        const trial = cases.make(kind, next++);
        comparison.add(trial, await servers.ask(trial));
      }
    };
    // Two stored Services could ask for the same address or port.
    await Promise.all(Array.from({ length: kind === "Service" ? 1 : CASES_AT_ONCE }, work));
    console.error(`${kind}: ${share} done`);
  }
  await servers.stop();
  console.log(comparison.describe(show));
  return comparison.passes() ? 0 : 1;
}

try {
  process.exit(await main());
} catch (error) {
  console.error(error.message);
  process.exit(2);
}
