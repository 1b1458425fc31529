#!/usr/bin/env node
import { createRequire } from "node:module";
import { Command, CommanderError } from "commander";
import { UsageError } from "../model/usage-error.ts";
import { registerKubeconfig } from "./kubeconfig.ts";
import { registerServe } from "./serve.ts";
import { printable } from "./terminal.ts";

const BAD_USAGE = 2;

const { version, description } = createRequire(import.meta.url)("../../package.json");
const program = new Command("kubevouch").description(description).version(version).exitOverride();
program.configureOutput({
  outputError: (text) =>
    fail(
      text
        .trim()
        .replace(/^error: /, "")
        .replace("\n(Did", " (did"),
    ),
});
registerServe(program);
registerKubeconfig(program);

try {
  await program.parseAsync();
} catch (thrown) {
  if (thrown instanceof UsageError) fail(thrown.message);
  else if (thrown instanceof CommanderError) process.exitCode = thrown.exitCode === 0 ? 0 : BAD_USAGE;
  else throw thrown;
}

function fail(message: string): void {
  process.stderr.write(`kubevouch: ${printable(message)}\n`);
  process.exitCode = BAD_USAGE;
}
