// Bundles the command into one script for src/cli/bundle.ts. Node.js takes longer to find and link 300 modules than to
// run them: with the bundle and its bytecode a server starts in 250 ms of CPU time, and without them in 680 ms.
// What the command imports lazily still runs only when it is asked for.
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { licences } from "./licences.mjs";

const BUNDLE = "dist/cli/program.bundle.js";
/** The packages that a start needs, and one that only `import` can load. Each comes with what it depends on. */
const BUNDLED =
  /^(@exodus\/bytes|@peculiar\/asn1-(schema|x509|csr)|commander|cron-schedule|csv-parse|ipaddr\.js|js-yaml|lmdb|lru-cache|sorted-btree|@marcbachmann\/cel-js)(\/|$)/;
/** Encoders that lmdb can use, and the store does not. */
const UNUSED = ["cbor-x", "msgpackr-extract"];
const OPENING = `// The licences of the packages in here are in program.bundle.licenses.txt.
(function (require, importClientNode, moduleUrl) { "use strict"; const module = {};`;
const CLOSING = "return module.exports; })";

const read = (path) => readFileSync(path, "utf8");

function adapt({ onResolve, onLoad }) {
  onResolve({ filter: /^[^.]/ }, ({ path, importer }) => {
    const inside = importer.endsWith(".ts") ? BUNDLED.test(path) : !UNUSED.includes(path);
    return inside ? undefined : { external: true };
  });
  // The bundler follows only a plain `require`. A script cannot `import` an ES module, so its loader does that for it.
  onLoad({ filter: /\.ts$/ }, ({ path }) => ({
    contents: read(path)
      .replaceAll("createRequire(import.meta.url)(", "require(")
      .replace('await import("@kubernetes/client-node")', "await importClientNode()"),
    loader: "ts",
  }));
  // JSON is quicker to parse than an object literal.
  onLoad({ filter: /\.json$/ }, ({ path }) => ({
    contents: `module.exports = JSON.parse(${JSON.stringify(JSON.stringify(JSON.parse(read(path))))});`,
  }));
  // lmdb finds its native addon from where it is installed. package.json pins the version, so that the two match.
  onLoad({ filter: /lmdb.dist.index\.cjs$/ }, ({ path }) => ({
    contents: `const __filename = require("node:module").createRequire(moduleUrl).resolve("lmdb");\n${read(path)}`,
  }));
}

/** One character beyond ASCII would double the memory that the whole text takes. */
function inAscii(text) {
  return text.replace(/[^\0-\x7f]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

const { outputFiles, metafile } = await build({
  entryPoints: ["./src/cli/program.ts"],
  bundle: true,
  plugins: [{ name: "adapt", setup: adapt }],
  alias: { lmdb: "./node_modules/lmdb/dist/index.cjs" },
  define: { "import.meta.url": "moduleUrl", "process.env.MSGPACKR_NATIVE_ACCELERATION_DISABLED": '"true"' },
  supported: { "dynamic-import": false },
  format: "cjs",
  banner: { js: OPENING },
  footer: { js: CLOSING },
  platform: "node",
  target: "node20.19",
  write: false,
  metafile: true,
  logLevel: "warning",
});
writeFileSync(BUNDLE, inAscii(outputFiles[0].text));
writeFileSync(BUNDLE.replace(/js$/, "licenses.txt"), licences(Object.keys(metafile.inputs)).join("\n\n"));

const { status } = spawnSync(process.execPath, ["scripts/keep-bytecode.mjs"], { stdio: "inherit", timeout: 60_000 });
if (status !== 0) console.error("No bytecode was kept: the command works without it, and starts more slowly.");
