// npm run test:fuzz. Each target runs in a worker process, which is ended if it stays too long on one input.
import { fork } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command, InvalidArgumentError, Option } from "commander";
import { TARGETS } from "./targets.ts";

const HANG_SECONDS = 60;

const names = Object.keys(TARGETS);
const options = new Command("npm run test:fuzz --")
  .option("--seed <number>", "where the random inputs start (default: a new one)", wholeNumber)
  .option("--seconds <number>", "for each target", wholeNumber, 10)
  .addOption(new Option("--target <names...>", "what to fuzz (default: all)").choices(names))
  .parse()
  .opts();
const seed = options.seed ?? randomInt(2 ** 30);

console.log(`seed ${seed}`);
for (const name of options.target ?? names) {
  if (await passes(name)) continue;
  console.log(`to repeat: npm run test:fuzz -- --target ${name} --seed ${seed} --seconds ${options.seconds}`);
  process.exitCode = 1;
}

async function passes(name) {
  const folder = mkdtempSync(join(tmpdir(), "kubevouch-fuzz-"));
  const current = join(folder, "input");
  writeFileSync(current, "none: the target had not started");
  const worker = fork(new URL("worker.ts", import.meta.url), [name, seed, options.seconds, current]);
  const watch = setInterval(() => {
    if (Date.now() - statSync(current).mtimeMs > HANG_SECONDS * 1000) worker.kill("SIGKILL");
  }, 1000);
  const [code, signal] = await once(worker, "exit");
  clearInterval(watch);
  const ending = worker.killed ? `hung for ${HANG_SECONDS} s` : `died of ${signal}`;
  const [input] = readFileSync(current, "utf8").split("\n");
  if (signal) console.log(`${name}: ${ending} on this input, which is not shrunk:\n${input}`);
  rmSync(folder, { recursive: true });
  return code === 0;
}

function wholeNumber(text) {
  if (!/^\d{1,10}$/.test(text)) throw new InvalidArgumentError("It must be a whole number.");
  return Number(text);
}
