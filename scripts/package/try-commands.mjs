// Runs where the package is installed, with its commands on PATH.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { tryRequests } from "./requests.mjs";

const WARNING = /^\(node:\d+\)/m;
const QUESTION = "can-i get secrets/web-secret --as-group system:nodes --as";
const folder = mkdtempSync("run-");

function said(line, code = 0) {
  const [command, ...args] = line.split(" ");
  const { status, stdout, stderr, error } = spawnSync(command, args, { encoding: "utf8", timeout: 60_000 });
  assert.equal(status, code, `${line}: ${error ?? stderr}`);
  assert.doesNotMatch(stderr, WARNING);
  return stdout;
}

/** Gives `use` the URL that the command prints, and then stops the command. */
async function whileServing(line, use) {
  const [command, ...args] = line.split(" ");
  const child = spawn(command, args, { timeout: 120_000 });
  const closed = once(child, "close");
  let output = "";
  const announced = new Promise((resolve) => {
    for (const stream of [child.stdout, child.stderr])
      stream.on("data", (chunk) => {
        output += chunk;
        const url = /https?:\/\/127\.0\.0\.1:\d+(\/\S*)?/.exec(output)?.[0];
        if (url) resolve(url);
      });
  });
  try {
    await use(await Promise.race([announced, closed.then(() => assert.fail(`${line}: ${output}`))]));
  } finally {
    child.kill();
  }
  assert.deepEqual(await closed, [0, null], `${line}: ${output}`);
  assert.doesNotMatch(output, WARNING);
}

assert.match(said(`kubevouch ${QUESTION} system:node:node-a -f cluster`), /^yes\n/);
assert.match(said(`kubectl-vouch ${QUESTION} system:node:node-b -f cluster`, 1), /^no\n/);
assert.match(said("kubectl-vouch --help"), /^Usage: kubectl vouch /);

const [data, tokens, token] = [join(folder, "data"), join(folder, "tokens.csv"), randomUUID()];
writeFileSync(tokens, `${token},ada,1,system:masters\n`, { mode: 0o600 });
const storage = `--data-dir=${data} --token-auth-file=${tokens}`;
await whileServing(`kubevouch serve -f cluster --bind-address=127.0.0.1 --secure-port=0 ${storage}`, async (url) => {
  await tryRequests(url, { ca: readFileSync(join(data, "ca.crt")), headers: { authorization: `Bearer ${token}` } });
  assert.match(said(`kubevouch ${QUESTION} system:node:node-a --kubeconfig ${data}/admin.kubeconfig`), /^yes\n/);
});

const report = join(folder, "report.html");
said(`kubevouch explore -f cluster --out ${report}`);
assert.match(readFileSync(report, "utf8"), /^<!doctype html>.*web-secret/is);
await whileServing("kubevouch explore -f cluster --no-open", async (url) => {
  assert.match(await (await fetch(url)).text(), /^<!doctype html>.*web-secret/is);
});

// The stand-in for etcd runs from files of its own, beside the bundle.
const assets = said(`kubevouch envtest --bin-dir=${folder}`).trim();
assert.match(spawnSync(join(assets, "etcd"), { encoding: "utf8" }).stderr, /^kubevouch: .* give --data-dir/);
