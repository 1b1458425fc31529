#!/usr/bin/env node
// Times the questions as whole processes: a small manifest, and dumps of growing size. See docs/sources.md.
import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { productCommand } from "../test/parity/lib/servers.mjs";
import { dump } from "./dump.mjs";

const text = (fallback) => ({ type: "string", default: fallback });
const { values: options } = parseArgs({
  options: { pods: text("30000"), bindings: text("10000"), runs: text("3"), json: { type: "boolean" } },
});
const ISTIO = resolve(process.env.KUBEVOUCH_SAMPLES ?? "../shared/samples", "istio");
const [COMMAND, ...FIRST_ARGUMENTS] = productCommand();

/** The median, in seconds. A wrong answer is no result. */
function time(runs, args, expected) {
  const seconds = Array.from({ length: runs }, () => {
    const start = performance.now();
    const { status, stdout, stderr } = spawnSync(COMMAND, [...FIRST_ARGUMENTS, ...args], { maxBuffer: 2 ** 30 });
    const elapsed = (performance.now() - start) / 1000;
    if (status !== 0 || stderr.includes("warning") || !stdout.includes(expected))
      throw new Error(`${args.join(" ")} ended with ${status}: ${stderr.toString().slice(0, 1000)}`);
    return elapsed;
  });
  return Number(seconds.sort((a, b) => a - b)[Math.floor(runs / 2)].toFixed(3));
}

function canI() {
  const args = ["can-i", "list", "secrets", "--as", "system:serviceaccount:istio-system:istiod", "-f", ISTIO];
  return { question: "can-i", source: "the Istio sample", seconds: time(11, args, "yes"), target: 0.3 };
}

function whoCan(folder, share) {
  const [pods, bindings] = [options.pods, options.bindings].map((count) => Math.round(count * share));
  const file = join(folder, "dump.json");
  writeFileSync(file, JSON.stringify(dump({ pods, bindings })));
  const args = ["who-can", "get", "secrets/app-0", "-n", "team-0", "-f", file, "-o", "json"];
  const source = `${pods} pods, ${bindings} bindings, ${Math.round(statSync(file).size / 2 ** 20)} MiB`;
  return { question: "who-can", source, seconds: time(Number(options.runs), args, "node-0"), target: 5 };
}

/** On the dump that `whoCan` wrote last. */
function explore(folder) {
  const args = ["explore", "-f", join(folder, "dump.json"), "--out", "-"];
  return { question: "explore", source: "the same", seconds: time(Number(options.runs), args, "node-0") };
}

const folder = mkdtempSync(join(tmpdir(), "kubevouch-bench-"));
try {
  if (!existsSync(ISTIO)) console.error(`${ISTIO} does not exist, so can-i is not measured; set KUBEVOUCH_SAMPLES`);
  const results = [...(existsSync(ISTIO) ? [canI()] : []), ...[0.25, 0.5, 1].map((share) => whoCan(folder, share))];
  results.push(explore(folder));
  if (options.json) console.log(JSON.stringify(results, undefined, 2));
  else console.table(results);
} finally {
  rmSync(folder, { recursive: true });
}
