// Packs the project, installs it in empty folders as a user would, and tries it there. It needs the npm registry.
// usage: node scripts/check-package.mjs [--git] [OTHER NODE.JS…]
// --git also installs it from a git URL. Each other Node.js tries the installed tarball too.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { devNull, homedir, tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { parseArgs } from "node:util";

const ROOT = resolve(fileURLToPath(new URL("..", import.meta.url)));
const SHIPPED = /^(package\.json|README\.md|LICENSE|dist\/[\w/.-]+\.(js|d\.ts|json|html|licenses\.txt|bytecode))$/;
const EXAMPLE = /^examples(\/\w[\w.-]*)+\.(ya?ml|mjs|go|mod|md|cfg|env|service)$/;
const RESOLUTIONS = { nodenext: "nodenext", bundler: "preserve" };

const { values, positionals } = parseArgs({ options: { git: { type: "boolean" } }, allowPositionals: true });
const scratch = mkdtempSync(join(tmpdir(), "kubevouch-package-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

function run(cwd, [command, ...args], env = process.env) {
  execFileSync(command, args, { cwd, env, stdio: ["ignore", "inherit", "inherit"], timeout: 600_000 });
}

function step(name, work) {
  const began = performance.now();
  const result = work();
  console.log(`ok: ${name} (${((performance.now() - began) / 1000).toFixed(1)} s)`);
  return result;
}

function pack() {
  run(ROOT, ["npm", "pack", "--loglevel=error", `--pack-destination=${scratch}`]);
  return join(scratch, readdirSync(scratch)[0]);
}

/** A repository of its own, since the checkout may have none, or one that git distrusts for its owner. */
function commitSources() {
  const repository = join(scratch, "kubevouch.git");
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: devNull, GIT_DIR: repository };
  const git = (...args) => run(ROOT, ["git", "-c", "user.name=test", "-c", "user.email=", ...args], env);
  git("init", "--quiet", "--bare", "--initial-branch=main");
  git("--work-tree=.", "add", "--all");
  git("--work-tree=.", "commit", "--quiet", "--message=sources");
  return `git+${pathToFileURL(repository)}`;
}

function install(name, ...args) {
  const folder = join(scratch, name);
  mkdirSync(folder);
  writeFileSync(join(folder, "package.json"), '{ "private": true }');
  run(folder, ["npm", "install", "--loglevel=error", "--no-audit", "--no-fund", "--prefer-offline", ...args]);
  cpSync(join(ROOT, "scripts", "package"), folder, { recursive: true });
  cpSync(join(folder, "node_modules", "kubevouch", "examples", "cluster"), join(folder, "cluster"), {
    recursive: true,
  });
  return folder;
}

function checkFiles(folder) {
  const installed = join(folder, "node_modules", "kubevouch");
  const names = readdirSync(installed, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name).slice(installed.length + 1))
    .filter((name) => !name.startsWith("node_modules"));
  // The checkout, npm's own clone of a git URL, and the data of the server that a build runs.
  const localPaths = [
    ...readdirSync(ROOT).map((name) => join(ROOT, name)),
    join(homedir(), ".npm"),
    join(tmpdir(), "kubevouch-"),
  ];
  for (const name of names) {
    assert.ok(SHIPPED.test(name) || EXAMPLE.test(name), `${name} does not belong in the package`);
    const text = readFileSync(join(installed, name), "latin1");
    const found = localPaths.find((path) => text.includes(path));
    assert.equal(found, undefined, `${name} holds the path ${found}`);
  }
}

function checkTypes(folder) {
  const compiler = [process.execPath, join(ROOT, "node_modules", "typescript", "bin", "tsc")];
  const strict = ["--noEmit", "--strict", "--skipLibCheck", "false", "--target", "es2022", "--types", "node"];
  for (const [resolution, module] of Object.entries(RESOLUTIONS))
    run(folder, [...compiler, ...strict, "--module", module, "--moduleResolution", resolution, "types.mts"]);
}

/** The commands find their Node.js on PATH, as a user's do. */
function tryOut(folder, node) {
  const PATH = [dirname(node), join(folder, "node_modules", ".bin"), process.env.PATH].join(delimiter);
  const env = { ...process.env, PATH, KUBECONFIG: join(folder, "none"), NODE_OPTIONS: "--throw-deprecation" };
  run(folder, [node, "try-commands.mjs"], env);
  run(folder, [node, "try-library.mjs"], env);
}

function followGuides(folder) {
  const vitest = [process.execPath, join(ROOT, "node_modules", "vitest", "vitest.mjs"), "run"];
  const env = { ...process.env, KUBEVOUCH_INSTALLED: folder };
  run(ROOT, [...vitest, "test/docs/commands.test.ts", "--testNamePattern=docs/guides"], env);
}

const tarball = step("npm pack", pack);
const fromTarball = step("install the tarball, running no scripts", () =>
  install("tarball", "--ignore-scripts", tarball),
);
step("its files", () => checkFiles(fromTarball));
step("its types", () => checkTypes(fromTarball));
step("the guides, on its examples", () => followGuides(fromTarball));
for (const node of [process.execPath, ...positionals.map((path) => resolve(path))]) {
  const version = execFileSync(node, ["--version"], { encoding: "utf8" }).trim();
  step(`its commands and libraries on Node.js ${version}`, () => tryOut(fromTarball, node));
}
if (values.git) {
  const fromGit = step("install from a git URL", () => install("git", commitSources()));
  step("its files", () => checkFiles(fromGit));
  step("its commands and libraries", () => tryOut(fromGit, process.execPath));
}
