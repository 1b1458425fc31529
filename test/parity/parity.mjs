#!/usr/bin/env node
// Runs scenarios against upstream Kubernetes or kubevouch and compares what they answer. See CONTRIBUTING.md.
import { parseArgs } from "node:util";
import { startProduct, startProductOnEtcd, startReference } from "./lib/servers.mjs";
import { differences, Suite } from "./lib/suite.mjs";
import { findTool, installTools } from "./lib/tools.mjs";
import { Workspace } from "./lib/workspace.mjs";

const USAGE = `usage: npm run parity -- check|recheck|record [PREFIX…] [--suite DIR] [--show N] [--etcd]
       npm run parity -- up
       npm run parity -- install [VERSION…]`;

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: { suite: { type: "string" }, show: { type: "string", default: "15" }, etcd: { type: "boolean" } },
});
const suite = new Suite(options.suite);

function refuse(message) {
  console.error(message);
  process.exit(2);
}

function chosen(prefixes) {
  const unknown = prefixes.find((prefix) => suite.names([prefix]).length === 0);
  if (unknown !== undefined) refuse(`no scenario's name starts with "${unknown}"`);
  return suite.names(prefixes.length > 0 ? prefixes : [""]);
}

async function installUpstream(names) {
  installTools();
  for (const name of names) installTools((await suite.load(name)).upstream);
}

async function compare(names, start) {
  let [passed, failed] = [0, 0];
  for (const name of names) {
    const outcome = await suite.compare(name, start);
    const right = outcome.total - outcome.wrong.length;
    console.log(`${name}: ${right}/${outcome.total}\n${differences(outcome, Number(options.show))}`.trimEnd());
    passed += right;
    failed += Math.max(outcome.wrong.length, outcome.error ? 1 : 0);
  }
  console.log(`parity: ${passed} passed, ${failed} failed`);
  process.exit(failed ? 1 : 0);
}

async function check(prefixes) {
  const names = chosen(prefixes);
  const programs = [...names.flatMap((name) => suite.clients(name)), ...(options.etcd ? ["etcd"] : [])];
  if (programs.some((program) => !findTool(program))) installTools();
  await compare(names, options.etcd ? startProductOnEtcd : startProduct);
}

async function recheck(prefixes) {
  const names = chosen(prefixes);
  await installUpstream(names);
  await compare(names, startReference);
}

async function record(prefixes) {
  const names = chosen(prefixes);
  await installUpstream(names);
  for (const name of names) console.log(`${name}: recorded ${await suite.record(name, startReference)}`);
  process.exit(0);
}

async function up() {
  installTools();
  const space = new Workspace();
  process.on("exit", () => space.remove());
  const server = await startReference(space);
  console.log(`export KUBECONFIG=${space.kubeconfig(server.url, { token: "admin-token" })}`);
  console.log(`# running as process ${process.pid}`);
}

function install(versions) {
  installTools();
  for (const version of versions) installTools(version);
}

const command = new Map(Object.entries({ check, recheck, record, up, install })).get(positionals[0]);
if (!command) refuse(USAGE);
await command(positionals.slice(1));
