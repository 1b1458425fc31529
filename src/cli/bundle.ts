// Loads the one file into which the build bundles program.ts, with the bytecode that the build kept of it.
import { createRequire } from "node:module";
import type { Script } from "node:vm";

// An `import` of a built-in module also loads all that the module would have loaded on first use.
const require = createRequire(import.meta.url);
const { existsSync, readFileSync }: typeof import("node:fs") = require("node:fs");
const vm: typeof import("node:vm") = require("node:vm");

type Program = typeof import("./program.ts");

export interface Bundle extends Program {
  readonly script: Script;
  /** Bytecode suits only the Node.js that made it. Any other finds no such file, and compiles the source. */
  readonly bytecodeFile: string;
}

const importClientNode = (): Promise<unknown> => import("@kubernetes/client-node");

export function loadBundle(): Bundle {
  const filename = require.resolve("./program.bundle.js");
  const bytecodeFile = `${filename}.${process.version}-${process.platform}-${process.arch}.bytecode`;
  const cachedData = existsSync(bytecodeFile) ? readFileSync(bytecodeFile) : undefined;
  const script = new vm.Script(readFileSync(filename, "latin1"), { filename, cachedData });
  const { runProgram }: Program = script.runInThisContext()(require, importClientNode, import.meta.url);
  return { runProgram, script, bytecodeFile };
}
