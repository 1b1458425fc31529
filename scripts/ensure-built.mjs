// Installs and builds whatever is missing or stale; `--force` builds regardless.
// It runs before anything is installed, so it imports only Node.js' own modules. It prints to standard error alone.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import {
  chmodSync,
  existsSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";

const STAMP = join("dist", ".fingerprint");
const BUNDLER = join("scripts", "bundle-command.mjs");
const PAGE_BUNDLER = join("scripts", "bundle-page.mjs");
const BUNDLING = [BUNDLER, PAGE_BUNDLER, join("scripts", "keep-bytecode.mjs"), join("scripts", "licences.mjs")];
const isGlobal = process.env.npm_config_global === "true";
const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));

function run(doing, [command, ...args]) {
  console.error(`${doing}…`);
  const { status, error } = spawnSync(command, args, { stdio: ["ignore", 2, 2] });
  if (status === 0) return;
  console.error(`${doing} failed${error ? `: ${error.message}` : ""}`);
  process.exit(1);
}

/** Compares the lock file with npm's own record of what it installed. Optional packages are for other platforms too. */
function isInstalled() {
  const record = join("node_modules", ".package-lock.json");
  if (!existsSync(record)) return false;
  const installed = readJson(record).packages;
  return Object.entries(readJson("package-lock.json").packages)
    .filter(([path, wanted]) => path !== "" && (installed[path] || !wanted.optional))
    .every(([path, wanted]) => installed[path]?.version === wanted.version && existsSync(path));
}

/**
 * npm runs `prepare` to pack the project or install it from git, and also after the project's own `npm ci`. That one
 * may have left out the compiler, or been started by this script, so it only installs.
 */
function followsOwnInstall() {
  const { npm_lifecycle_event: event, npm_command: command, npm_config_local_prefix: prefix = "." } = process.env;
  const isOwn = !isGlobal && realpathSync(prefix) === process.cwd();
  return event === "prepare" && ["ci", "install"].includes(command) && isOwn;
}

/**
 * npm prepares its clone of a git URL with a second `npm install`, which inherits `--global`. That one links the clone
 * into the place of the package, and the clone is then deleted. `--install-links` makes it a copy.
 */
function refuseLinkToClone() {
  const { _PACOTE_NO_PREPARE_: isClone, npm_config_install_links: copies } = process.env;
  if (!isGlobal || !isClone || copies === "true") return;
  console.error("To install a git URL with --global, add --install-links.");
  process.exit(1);
}

function install() {
  const launcher = process.env.npm_execpath ?? "";
  const npm = basename(launcher) === "npm-cli.js" ? [process.execPath, launcher] : ["npm"];
  const flags = ["--include=dev", "--include=optional", "--global=false", "--no-audit", "--no-fund"];
  run("Installing dependencies", [...npm, "ci", ...flags]);
}

function filesIn(folder) {
  const paths = readdirSync(folder, { recursive: true }).map((path) => join(folder, path));
  return paths.filter((path) => path !== STAMP && statSync(path).isFile()).sort();
}

/** By content, since a checkout or a copy makes modification times lie. */
function digest(paths) {
  const hash = createHash("sha256");
  for (const path of paths) hash.update(`${path}\0`).update(readFileSync(path)).update("\0");
  return hash.digest("hex");
}

const inputs = () =>
  digest(["package.json", "package-lock.json", "tsconfig.json", ...BUNDLING, ...["src", "web"].flatMap(filesIn)]);
const outputs = () => digest(filesIn("dist"));
const isBuilt = () => existsSync(STAMP) && readFileSync(STAMP, "utf8") === `${inputs()} ${outputs()}`;

function build() {
  // Taken first, so that an edit made during the build counts as stale.
  const builtFrom = inputs();
  rmSync("dist", { recursive: true, force: true });
  run("Building", [process.execPath, join("node_modules", "typescript", "bin", "tsc")]);
  run("Bundling the command", [process.execPath, BUNDLER]);
  run("Bundling the page", [process.execPath, PAGE_BUNDLER]);
  for (const bin of Object.values(readJson("package.json").bin).filter(existsSync)) chmodSync(bin, 0o755);
  writeFileSync(STAMP, `${builtFrom} ${outputs()}`);
}

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
refuseLinkToClone();
if (followsOwnInstall()) process.exit(0);
if (!isInstalled()) install();
if (process.argv.includes("--force") || !isBuilt()) build();
