import { spawnSync } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { folderWith } from "../support/folder.ts";

const ENTRIES = ["kubevouch", "kubevouch/client", "kubevouch/testing"];

test("the entry points' declarations compile for a strict user who checks libraries too", () => {
  const folder = folderWith({
    "user.mts": ENTRIES.map((name, i) => `export * as entry${i} from "${name}";`).join("\n"),
  });
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(resolve("."), join(folder, "node_modules", "kubevouch"));
  symlinkSync(resolve("node_modules/@types"), join(folder, "node_modules", "@types"));
  const flags = ["--strict", "--noEmit", "--module", "nodenext", "--target", "es2022", "--types", "node"];
  const compiler = resolve("node_modules/typescript/bin/tsc");
  const result = spawnSync(process.execPath, [compiler, ...flags, "user.mts"], { cwd: folder, encoding: "utf8" });
  expect([result.stdout, result.status]).toEqual(["", 0]);
});
