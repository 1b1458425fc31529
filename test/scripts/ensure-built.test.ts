import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { folderWith } from "../support/folder.ts";

const lock = (packages) => JSON.stringify({ packages });
const INSTALLED = { "node_modules/typescript": { version: "1.0.0" } };

/** A small project with the real compiler, and an npm that only prints its arguments. */
function project() {
  const folder = folderWith({
    "package.json": JSON.stringify({ type: "module", bin: { it: "dist/main.js" } }),
    "package-lock.json": lock({
      "": {},
      ...INSTALLED,
      "node_modules/for-windows": { version: "1.0.0", optional: true },
    }),
    "node_modules/.package-lock.json": lock(INSTALLED),
    "tsconfig.json": JSON.stringify({
      compilerOptions: { rootDir: "src", outDir: "dist", lib: ["es5"] },
      include: ["src"],
    }),
    "scripts/ensure-built.mjs": readFileSync("scripts/ensure-built.mjs", "utf8"),
    "scripts/bundle-command.mjs": "",
    "scripts/bundle-page.mjs": "",
    "scripts/keep-bytecode.mjs": "",
    "scripts/licences.mjs": "",
    "web/main.tsx": "",
    "npm-cli.js": 'console.log("npm", ...process.argv.slice(2));',
    "src/main.ts": "export const a = 1;",
    "src/other.ts": "export const b = 1;",
  });
  const path = (name) => join(folder, name);
  symlinkSync(resolve("node_modules/typescript"), path("node_modules/typescript"));
  const env = { ...process.env, npm_execpath: path("npm-cli.js") };
  return {
    path,
    ensure: (fromNpm = {}) =>
      spawnSync(process.execPath, [path("scripts/ensure-built.mjs")], {
        env: { ...env, ...fromNpm },
        encoding: "utf8",
      }),
  };
}

test("builds an executable bin once, and again when a source or an output changes", () => {
  const { path, ensure } = project();
  expect(ensure()).toMatchObject({
    status: 0,
    stdout: "",
    stderr: "Building…\nBundling the command…\nBundling the page…\n",
  });
  expect(statSync(path("dist/main.js")).mode & 0o111).toBe(0o111);
  expect(ensure()).toMatchObject({ status: 0, stderr: "" });

  rmSync(path("src/other.ts"));
  ensure();
  expect(existsSync(path("dist/other.js"))).toBe(false);

  rmSync(path("dist/main.js"));
  ensure();
  expect(existsSync(path("dist/main.js"))).toBe(true);
});

test("a failed build fails again on the next run", () => {
  const { path, ensure } = project();
  writeFileSync(path("src/main.ts"), "export const a: string = 1;");
  expect([ensure().status, ensure().status]).toEqual([1, 1]);
});

test.each([
  ["nothing is installed", (path) => rmSync(path("node_modules/.package-lock.json"))],
  [
    "a version changed",
    (path) => writeFileSync(path("package-lock.json"), lock({ "node_modules/typescript": { version: "2.0.0" } })),
  ],
  [
    "development dependencies were left out",
    (path) => writeFileSync(path("node_modules/.package-lock.json"), lock({})),
  ],
])("installs when %s", (_when, change) => {
  const { path, ensure } = project();
  change(path);
  expect(ensure().stderr).toContain("npm ci --include=dev");
});

test.each([
  ["ci", ".", false],
  ["install", ".", false],
  ["pack", ".", true],
  ["ci", "..", true],
  ["install", "..", true],
])("as `prepare` of `npm %s` in %s, installs and builds: %s", (command, prefix, works) => {
  const { path, ensure } = project();
  rmSync(path("node_modules/.package-lock.json"));
  const fromNpm = { npm_lifecycle_event: "prepare", npm_command: command, npm_config_local_prefix: path(prefix) };
  const { status, stderr } = ensure(fromNpm);
  expect([status, stderr.includes("npm ci"), existsSync(path("dist/main.js"))]).toEqual([0, works, works]);
});

test.each([
  ["a checkout", {}, true],
  ["a git URL with --install-links", { _PACOTE_NO_PREPARE_: "url", npm_config_install_links: "true" }, true],
  ["a git URL without it", { _PACOTE_NO_PREPARE_: "url" }, false],
])("a global install of %s", (_source, env, works) => {
  const { path, ensure } = project();
  rmSync(path("node_modules/.package-lock.json"));
  const prepare = { npm_lifecycle_event: "prepare", npm_command: "install", npm_config_local_prefix: path(".") };
  const { status, stderr } = ensure({ ...prepare, npm_config_global: "true", ...env });
  expect([status, existsSync(path("dist/main.js"))]).toEqual([works ? 0 : 1, works]);
  expect(stderr).toContain(works ? "--global=false" : "add --install-links");
});
