// Asks one question of manifests and one of a server, all in this process, and keeps the bytecode of all that has run
// of the bundle.
import { randomUUID } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { get } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import v8 from "node:v8";
import { loadBundle } from "../dist/cli/bundle.js";

const folder = mkdtempSync(join(tmpdir(), "kubevouch-build-"));
const [data, tokens, token] = [join(folder, "data"), join(folder, "tokens.csv"), randomUUID()];
writeFileSync(tokens, `${token},builder,1\n`, { mode: 0o600 });
const flags = [`--data-dir=${data}`, `--token-auth-file=${tokens}`, "--bind-address=127.0.0.1", "--secure-port=0"];

// V8 takes bytecode only under the flags that it was kept under, and the command loads it before it sets any.
v8.setFlagsFromString = () => {};

const { runProgram, script, bytecodeFile } = loadBundle();
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));

process.stdout.write = () => true;
await run("who-can", "get", "secrets", "-f", "examples/cluster");

process.stdout.write = (announcement) => {
  // With a client certificate, the bytecode also covers the ASN.1 library, which an administrator's first request needs.
  const [ca, cert, key] = ["ca.crt", "admin.crt", "admin.key"].map((name) => readFileSync(join(data, name)));
  const options = { ca, cert, key, headers: { authorization: `Bearer ${token}` } };
  get(`${/https:\S+/.exec(announcement)[0]}/readyz`, options, () => {
    writeFileSync(bytecodeFile, script.createCachedData());
    process.exit(0);
  });
};
await run("serve", ...flags);

function run(...args) {
  process.argv = [...process.argv.slice(0, 2), ...args];
  return runProgram();
}
