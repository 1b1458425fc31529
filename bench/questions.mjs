#!/usr/bin/env node
// Times the questions as whole processes: a small manifest, and dumps of growing size.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { productCommand } from "../test/parity/lib/servers.mjs";
import { dump, dumpWithEscalations } from "./dump.mjs";

const text = (fallback) => ({ type: "string", default: fallback });
const { values: options } = parseArgs({
  options: {
    pods: text("30000"),
    bindings: text("10000"),
    runs: text("3"),
    // The multiples of that size at which `check` is compared with `who-can`. 10 takes several GiB of memory.
    "check-sizes": text("1"),
    "check-only": { type: "boolean" },
    json: { type: "boolean" },
  },
});
const ISTIO = resolve(process.env.KUBEVOUCH_SAMPLES ?? "../shared/samples", "istio");
const [COMMAND, ...FIRST_ARGUMENTS] = productCommand();

/** Makes the command write the CPU time of all its threads, in microseconds, to file descriptor 3. */
const REPORT_CPU = `import { writeSync } from "node:fs";
process.on("exit", () => writeSync(3, String(process.cpuUsage().user + process.cpuUsage().system)));`;
const NODE_OPTIONS = `--max-old-space-size=12288 --import=data:text/javascript,${encodeURIComponent(REPORT_CPU)}`;

/** The medians of the elapsed time and of the CPU time, in seconds. A wrong answer is no result. */
function time(runs, args, expected, exitCode = 0) {
  const results = Array.from({ length: runs }, () => {
    const start = performance.now();
    const { status, stdout, stderr, output } = spawnSync(COMMAND, [...FIRST_ARGUMENTS, ...args], {
      maxBuffer: 2 ** 30,
      env: { ...process.env, NODE_OPTIONS },
      stdio: ["ignore", "pipe", "pipe", "pipe"],
    });
    const seconds = (performance.now() - start) / 1000;
    if (status !== exitCode || stderr.includes("warning") || !stdout.includes(expected))
      throw new Error(`${args.join(" ")} ended with ${status}: ${stderr.toString().slice(0, 1000)}`);
    return { seconds, cpuSeconds: Number(output[3]) / 1e6 };
  });
  const median = (field) =>
    Number(results.toSorted((a, b) => a[field] - b[field])[Math.floor(runs / 2)][field].toFixed(3));
  return { seconds: median("seconds"), cpuSeconds: median("cpuSeconds") };
}

function canI() {
  const args = ["can-i", "list", "secrets", "--as", "system:serviceaccount:istio-system:istiod", "-f", ISTIO];
  return { question: "can-i", source: "the Istio sample", ...time(11, args, "yes"), target: 0.3 };
}

function whoCan(folder, share) {
  const [pods, bindings] = [options.pods, options.bindings].map((count) => Math.round(count * share));
  const file = join(folder, "dump.json");
  writeFileSync(file, JSON.stringify(dump({ pods, bindings })));
  const args = ["who-can", "get", "secrets/app-0", "-n", "team-0", "-f", file, "-o", "json"];
  const source = `${pods} pods, ${bindings} bindings, ${Math.round(statSync(file).size / 2 ** 20)} MiB`;
  return { question: "who-can", source, ...time(Number(options.runs), args, "node-0"), target: 5 };
}

/** On the dump that `whoCan` wrote last. */
function explore(folder) {
  const args = ["explore", "-f", join(folder, "dump.json"), "--out", "-"];
  return { question: "explore", source: "the same", ...time(Number(options.runs), args, "node-0") };
}

/** On a cluster with ways up. A large one is split over several files, since one string could not hold it. */
function checkBesideWhoCan(parent, size) {
  const [pods, bindings] = [options.pods, options.bindings].map((count) => Math.round(count * size));
  const folder = join(parent, `escalations-${size}`);
  mkdirSync(folder);
  const { items, ...list } = dumpWithEscalations({ pods, bindings });
  for (let file = 0; items.length > 0; file++)
    writeFileSync(join(folder, `${file}.json`), JSON.stringify({ ...list, items: items.splice(0, 50_000) }));
  const source = `${pods} pods, ${bindings} bindings, with ways up`;
  const [runs, flags] = [size > 1 ? 1 : Number(options.runs), ["-f", folder, "-o", "json"]];
  const baseline = time(runs, ["who-can", "get", "secrets/app-0", "-n", "team-0", ...flags], "node-0");
  return [
    { question: "who-can", source, ...baseline },
    {
      question: "check",
      source: "the same",
      ...time(runs, ["check", ...flags], "container-escape", 1),
      target: Number((3 * baseline.seconds).toFixed(3)),
    },
  ];
}

function otherQuestions(folder) {
  if (!existsSync(ISTIO)) console.error(`${ISTIO} does not exist, so can-i is not measured; set KUBEVOUCH_SAMPLES`);
  const results = [...(existsSync(ISTIO) ? [canI()] : []), ...[0.25, 0.5, 1].map((share) => whoCan(folder, share))];
  return [...results, explore(folder)];
}

const folder = mkdtempSync(join(tmpdir(), "kubevouch-bench-"));
try {
  const results = options["check-only"] ? [] : otherQuestions(folder);
  for (const size of options["check-sizes"].split(",")) results.push(...checkBesideWhoCan(folder, Number(size)));
  if (options.json) console.log(JSON.stringify(results, undefined, 2));
  else console.table(results);
} finally {
  rmSync(folder, { recursive: true });
}
