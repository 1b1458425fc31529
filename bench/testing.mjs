#!/usr/bin/env node
// Times `startTestServer()`, and reports what importing `kubevouch/client` loads. See docs/libraries/testing.md.
import { execFileSync } from "node:child_process";
import { get } from "node:https";
import { fileURLToPath } from "node:url";
import { readRuns } from "./options.mjs";

const { runs: RUNS, json } = readRuns(40);
const WARM_UPS = 10;
const TARGET_MILLISECONDS = 50;
const CLIENT_FOLDERS = ["base", "client", "model", "outbound"];

const rounded = (milliseconds) => Number(milliseconds.toFixed(1));
const quantile = (times, part) => rounded(times.toSorted((a, b) => a - b)[Math.floor(times.length * part)]);

/** With the import, the first time. A server that does not answer is no result. */
async function timeStart() {
  const start = performance.now();
  const server = await (await import("kubevouch/testing")).startTestServer();
  const elapsed = performance.now() - start;
  const { statusCode } = await new Promise((resolve, reject) =>
    get(`${server.url}/readyz`, { ca: server.ca }, (answer) => resolve(answer.resume())).on("error", reject),
  );
  await server.stop();
  if (statusCode !== 200) throw new Error(`/readyz answered with ${statusCode}`);
  return elapsed;
}

async function starts() {
  const times = [];
  while (times.length < WARM_UPS + RUNS) times.push(await timeStart());
  const warm = times.slice(WARM_UPS);
  return { first: rounded(times[0]), second: rounded(times[1]), median: quantile(warm, 0.5), p90: quantile(warm, 0.9) };
}

function clientImport() {
  const script = fileURLToPath(new URL("import-report.mjs", import.meta.url));
  const { milliseconds, files, native } = JSON.parse(execFileSync(process.execPath, [script, "kubevouch/client"]));
  const dist = new URL("../dist/", import.meta.url).href;
  const own = files.filter((url) => url.startsWith(dist)).map((url) => url.slice(dist.length));
  if (!own.includes("client/index.js")) throw new Error("the list of loaded files lacks the client itself");
  const packages = new Set(files.flatMap((url) => /.*\/node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(url)?.[1] ?? []));
  const serverCode = own.filter((path) => !CLIENT_FOLDERS.includes(path.split("/")[0]));
  return { milliseconds: rounded(milliseconds), files: files.length, packages: [...packages], serverCode, native };
}

const [start, client] = [await starts(), clientImport()];
const listed = (names) => names.join(", ") || "none";
const text = `startTestServer()
  first, with its import  ${start.first} ms
  second                  ${start.second} ms
  ${`after ${WARM_UPS} starts`.padEnd(22)}  ${start.median} ms in the median of ${RUNS} (target: under ${TARGET_MILLISECONDS}), ${start.p90} ms at p90
import "kubevouch/client"
  time                    ${client.milliseconds} ms for ${client.files} files
  packages                ${listed(client.packages)}
  server code             ${listed(client.serverCode)}
  native modules          ${listed(client.native)}`;
console.log(json ? JSON.stringify({ start, client }, undefined, 2) : text);
if (start.median >= TARGET_MILLISECONDS || client.serverCode.length + client.native.length > 0) process.exitCode = 1;
