// `npm run test:faults`. Exits with 1 if a promise was broken, and with 2 if the run could not be made.
import { randomInt } from "node:crypto";
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command, InvalidArgumentError, Option } from "commander";
import { groupBy } from "./checker/sightings.ts";
import { FAULTS } from "./faults/index.ts";
import { type Result, runFault } from "./run.ts";

const SHOWN = 5;

function positive(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError("It must be a whole number from 1 to 999999999.");
  return Number(text);
}

function print(name: string, { counts, violations, history }: Result): void {
  for (const [what, count] of Object.entries({ ...counts, violations: violations.length })) {
    console.log(`${String(count).padStart(9)}  ${what}`);
  }
  if (violations.length === 0) return;
  for (const [check, found] of groupBy(violations, ({ check }) => check)) {
    for (const { detail } of found.slice(0, SHOWN)) console.log(`FAILED ${check}: ${detail}`);
  }
  const path = join(mkdtempSync(join(tmpdir(), "kubevouch-faults-")), `${name}.json`);
  writeFileSync(path, JSON.stringify(history));
  console.log(`The history is in ${path}`);
}

async function main({ seed = randomInt(1, 1e9), rounds, fault }: { seed?: number; rounds?: number; fault?: string[] }) {
  for (const name of fault ?? Object.keys(FAULTS)) {
    const { needs, ...entry } = FAULTS[name];
    if (needs && !needs.isThere()) {
      if (fault) throw new Error(`${name} needs ${needs.what}`);
      console.log(`SKIPPED ${name}: needs ${needs.what}`);
      continue;
    }
    console.log(`${name}, seed ${seed}`);
    const onRound = (round: number) => console.error(`round ${round} ended at ${Math.round(process.uptime())} s`);
    const result = await runFault(entry.fault, { seed, rounds: rounds ?? entry.rounds, onRound });
    print(name, result);
    if (result.violations.length > 0) process.exitCode = 1;
  }
}

await new Command("npm run test:faults --")
  .addOption(new Option("--fault <name...>", "the faults to run (default: all)").choices(Object.keys(FAULTS)))
  .option("--rounds <n>", "how often each fault strikes (default: the long form, with 100 kills)", positive)
  .option("--seed <n>", "seeds the clients' choices (default: a random one)", positive)
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .action(main)
  .parseAsync()
  .catch((thrown) => {
    console.error(thrown);
    process.exitCode = 2;
  });
