#!/usr/bin/env node
// Times how long envtest's steps take until the API server is ready, with the stand-ins and with the real programs.
// See docs/libraries/testing.md.
import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { ControlPlane } from "../test/parity/lib/envtest.mjs";
import { productCommand } from "../test/parity/lib/servers.mjs";
import { tool } from "../test/parity/lib/tools.mjs";
import { Workspace } from "../test/parity/lib/workspace.mjs";
import { readRuns } from "./options.mjs";

const { runs: RUNS, json } = readRuns(7);
const TARGET_RATIO = 0.2;

function realAssets(space) {
  const folder = space.path("real");
  mkdirSync(folder);
  for (const name of ["etcd", "kube-apiserver"]) symlinkSync(tool(name), join(folder, name));
  return folder;
}

function standIns(space) {
  const [command, ...args] = [...productCommand(), "envtest", `--bin-dir=${space.dir}`];
  return execFileSync(command, args, { encoding: "utf8" }).trim();
}

/** A server that does not answer its administrator is no result. */
async function timeStart(assets, space) {
  const plane = new ControlPlane(assets, space);
  try {
    const start = performance.now();
    // Without an address kube-apiserver looks for a default route, which a sealed machine lacks.
    await plane.start({ "advertise-address": "127.0.0.1" });
    const elapsed = performance.now() - start;
    const { code } = await plane.addUser("admin", ["system:masters"]).get("/api/v1/namespaces/kube-system");
    if (code !== 200) throw new Error(`the server of ${assets} answered with ${code}`);
    return elapsed;
  } finally {
    await plane.stop();
  }
}

const median = (times) => Math.round(times.toSorted((a, b) => a - b)[Math.floor(times.length / 2)]);

const space = new Workspace();
try {
  const contenders = [realAssets(space), standIns(space)].map((assets) => ({ assets, times: [] }));
  for (let run = 0; run < RUNS; run++)
    for (const { assets, times } of contenders) times.push(await timeStart(assets, space));
  const [upstream, kubevouch] = contenders.map(({ times }) => median(times));
  const ratio = Number((kubevouch / upstream).toFixed(3));
  const text = `envtest's start, in the median of ${RUNS}
  kube-apiserver and etcd  ${upstream} ms
  kubevouch envtest        ${kubevouch} ms
  ratio                    ${ratio} (target: at most ${TARGET_RATIO})`;
  console.log(json ? JSON.stringify({ upstream, kubevouch, ratio }) : text);
  if (ratio > TARGET_RATIO) process.exitCode = 1;
} finally {
  space.remove();
}
