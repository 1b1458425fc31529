// Checks the direction of imports between folders, that they form no cycle, and that the engine can run in a browser.
// usage: node scripts/check-imports.mjs [PROJECT FOLDER]
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join, posix, sep } from "node:path";
import { readImports } from "./read-imports.mjs";

/** A folder imports only from rows above its own. */
const ROWS = [
  ["src/base"],
  ["src/model"],
  ["src/wire", "src/cel", "src/pki"],
  ["src/outbound"],
  ["src/store"],
  ["src/tokens", "src/authz"],
  ["src/authn", "src/admission", "src/backup"],
  ["src/registry"],
  ["src/crd"],
  ["src/kinds"],
  ["src/controllers", "src/audit"],
  ["src/sources"],
  ["src/server", "src/analysis"],
  ["src/client", "src/library", "src/testing", "src/agent"],
  ["src/cli", "web"],
];
/** A service that uses the client library loads nothing of the server. */
const ONLY = new Map([["src/client", ["src/base", "src/model", "src/outbound"]]]);
const BROWSER_FOLDERS = ["src/base", "src/model", "src/analysis", "src/authz/rbac", "src/authz/node", "web"];
/** Packages are not searched for `node:` modules: those named here are known to have a browser build. */
const BROWSER_PACKAGES = [
  "@bufbuild/protobuf",
  "@dagrejs/dagre",
  "@exodus/bytes",
  "ipaddr.js",
  "@marcbachmann/cel-js",
  "lru-cache",
  "preact",
  "re2js",
  "sorted-btree",
];
/** scripts/bundle-page.mjs puts other text in the place of these. */
const REPLACED_IN_BROWSER = ["src/cel/library/re2.ts"];

const root = process.argv[2] ?? ".";
const within = (path, folder) => `${path}/`.startsWith(`${folder}/`);
const folderOf = (path) => ROWS.flat().find((folder) => within(path, folder));
const rowOf = (folder) => ROWS.findIndex((row) => row.includes(folder));

function sourceFiles() {
  return ["src", "web"]
    .filter((top) => existsSync(join(root, top)))
    .flatMap((top) => readdirSync(join(root, top), { recursive: true }).map((path) => join(top, path)))
    .map((path) => path.replaceAll(sep, "/"))
    .filter((path) => /\.[cm]?[jt]sx?$/.test(path))
    .sort();
}

/** A relative import also gets its `target`, as a path from the project's root. */
function importsOf(file) {
  try {
    return readImports(file, readFileSync(join(root, file), "utf8")).map(({ specifier, line }) => ({
      specifier,
      place: `${file}:${line}`,
      target: specifier?.startsWith(".") ? posix.join(posix.dirname(file), specifier) : undefined,
    }));
  } catch (cause) {
    throw new Error(`cannot read ${file}: ${cause.message}`, { cause });
  }
}

function directionProblem(from, { specifier, target }) {
  if (specifier === undefined) return "a computed import cannot be checked; name the module";
  if (within(specifier, "kubevouch") || /^(\/|#|file:)/.test(specifier))
    return `import ${specifier} by a relative path`;
  if (target === undefined || target === "package.json") return undefined;
  const to = folderOf(target);
  if (to === undefined) return `${target} is in none of the known folders`;
  if (to === from) return undefined;
  if (ONLY.get(from)?.includes(to) === false) return `${from} imports only ${ONLY.get(from).join(", ")}, not ${to}`;
  return rowOf(to) < rowOf(from) ? undefined : `${from} may not import ${to}, which is not in a row above it`;
}

function* directionProblems(graph) {
  for (const [file, imports] of graph) {
    const from = folderOf(file);
    if (from === undefined) yield `${file}: its folder has no row in scripts/check-imports.mjs`;
    for (const entry of from ? imports : []) {
      const problem = directionProblem(from, entry);
      if (problem) yield `${entry.place}: ${problem}`;
    }
  }
}

function browserProblem(specifier) {
  if (specifier.startsWith("node:") || isBuiltin(specifier)) return `${specifier} does not exist in a browser`;
  if (BROWSER_PACKAGES.some((name) => within(specifier, name))) return undefined;
  return `${specifier} is not among BROWSER_PACKAGES in scripts/check-imports.mjs`;
}

function* browserProblems(graph) {
  const starts = [...graph.keys()].filter((file) => BROWSER_FOLDERS.some((folder) => within(file, folder)));
  // The loop also visits what it adds, so each file is reported once, with a shortest chain.
  const chains = new Map(starts.map((file) => [file, [file]]));
  for (const [file, chain] of chains) {
    if (REPLACED_IN_BROWSER.includes(file)) continue;
    for (const { specifier, target, place } of graph.get(file) ?? []) {
      const next = target?.replace(/\.js$/, ".ts");
      if (next && !chains.has(next)) chains.set(next, [...chain, next]);
      const problem = specifier && !target && browserProblem(specifier);
      if (problem) yield `${place}: ${problem}, and ${chain.join(" → ")} has to run in one`;
    }
  }
}

/** Type-only and lazy imports count too, since a reader has to follow them all the same. */
function* cycleProblems(graph) {
  const finished = new Set();
  function* visit(file, chain) {
    if (chain.includes(file)) yield `${file}: import cycle: ${[...chain.slice(chain.indexOf(file)), file].join(" → ")}`;
    else if (!finished.has(file)) {
      for (const { target } of graph.get(file) ?? []) if (target) yield* visit(target, [...chain, file]);
      finished.add(file);
    }
  }
  for (const file of graph.keys()) yield* visit(file, []);
}

const graph = new Map(sourceFiles().map((file) => [file, importsOf(file)]));
const problems = [...directionProblems(graph), ...cycleProblems(graph), ...browserProblems(graph)];
if (graph.size === 0) problems.push(`${root} has no source files`);
for (const problem of problems) console.error(problem);
if (problems.length > 0) process.exitCode = 1;
else console.log(`The imports of ${graph.size} files keep to the rules.`);
