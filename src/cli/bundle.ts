// Loads the bundle that the build makes of program.ts, with its cached V8 bytecode if there is any.
import { createRequire } from "node:module";
import type { Script } from "node:vm";

// These are required and not imported, because importing a built-in module also loads all of its lazy parts.
const require = createRequire(import.meta.url);
const { createHash }: typeof import("node:crypto") = require("node:crypto");
const { existsSync, readFileSync }: typeof import("node:fs") = require("node:fs");
const vm: typeof import("node:vm") = require("node:vm");

type Program = typeof import("./program.ts");

export interface Bundle extends Program {
  readonly script: Script;
  /**
   * Bytecode suits only the script and the Node.js that made it. Any other finds no such file, and compiles the source.
   * V8 itself compares only the script's length, so it would run old code in place of a patch.
   */
  readonly bytecodeFile: string;
}

/** For stack traces. Bytecode keeps this name, so it must not be a path of the machine that built it. */
const SCRIPT_NAME = "kubevouch/dist/cli/program.bundle.js";

const importClientNode = (): Promise<unknown> => import("@kubernetes/client-node");

export function loadBundle(): Bundle {
  const filename = require.resolve("./program.bundle.js");
  const source = readFileSync(filename);
  const digest = createHash("sha256").update(source).digest("hex").slice(0, 32);
  const bytecodeFile = `${filename}.${digest}.${process.version}-${process.platform}-${process.arch}.bytecode`;
  const cachedData = existsSync(bytecodeFile) ? readFileSync(bytecodeFile) : undefined;
  const script = new vm.Script(source.toString("latin1"), { filename: SCRIPT_NAME, cachedData });
  const { runProgram }: Program = script.runInThisContext()(require, importClientNode, import.meta.url);
  return { runProgram, script, bytecodeFile };
}
