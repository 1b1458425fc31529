import { spawnSync } from "node:child_process";
import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { folderWith } from "../support/folder.ts";

const node = (...args) => spawnSync(process.execPath, args, { encoding: "utf8" });
const REJECTED = `import("./dist/cli/bundle.js").then((it) => console.log(it.loadBundle().script.cachedDataRejected))`;

// A build is not repeated for another Node.js, which then has no bytecode to take or refuse.
test("the bytecode that the build kept is not refused", () => {
  expect(node("-e", REJECTED).stdout).toMatch(/^(false|undefined)\n$/);
});

test("the command runs under flags for which V8 refuses the bytecode", () => {
  expect(node("--max-lazy", "-e", REJECTED).stdout).not.toBe("false\n");
  expect(node("--max-lazy", "dist/cli/main.js", "--version")).toMatchObject({ status: 0, stderr: "" });
});

test("a patched script runs as patched, even if it is as long as the one that the bytecode is of", () => {
  const folder = folderWith({ "package.json": readFileSync("package.json", "utf8") });
  cpSync("dist/cli", join(folder, "dist/cli"), { recursive: true });
  symlinkSync(resolve("node_modules"), join(folder, "node_modules"));
  const script = join(folder, "dist/cli/program.bundle.js");
  writeFileSync(script, readFileSync(script, "utf8").replace("serve the Kubernetes API", "SERVE the Kubernetes API"));
  expect(node(join(folder, "dist/cli/main.js"), "--help").stdout).toContain("SERVE the Kubernetes API");
});

test("the bundled half of lmdb is of the very version that is installed beside it, and notices are kept", () => {
  const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
  const licences = readFileSync("dist/cli/program.bundle.licenses.txt", "utf8");
  expect(licences).toContain(`lmdb ${dependencies.lmdb} (MIT)`);
  expect(licences).toMatch(/^commander .*\n\n[\s\S]*?Copyright/m);
});
