import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, openSync } from "node:fs";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { productCommand } from "../../parity/lib/servers.mjs";
import { folderWith } from "../../support/folder.ts";

function ask(group, stdout) {
  return run(["can-i", "get", "pods", "--as=jane", `--as-group=${group}`, "-f", "shop.yaml"], stdout);
}

async function run(words, stdout) {
  const cwd = folderWith({ "shop.yaml": "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}" });
  const [program, ...args] = [...productCommand(), ...words];
  const child = spawn(program, args, { cwd, env: {}, stdio: ["ignore", stdout, "pipe"] });
  child.stdout?.destroy();
  const [stderr, [code]] = await Promise.all([text(child.stderr), once(child, "close")]);
  return { code, stderr };
}

test.each([
  ["system:masters", 0],
  ["guests", 1],
])("a reader that leaves early does not change the answer for %s", async (group, code) => {
  expect(await ask(group, "pipe")).toEqual({ code, stderr: "" });
});

test.each(["completion bash", "explore -f shop.yaml --out -", "serve --help", "help keys", "--version"])(
  "nor does it make %s fail",
  async (command) => expect(await run(command.split(" "), "pipe")).toEqual({ code: 0, stderr: "" }),
);

test("bad usage is still told by the exit code when nobody reads standard error", async () => {
  const [program, ...args] = [...productCommand(), "can-i", "--nonsense"];
  const child = spawn(program, args, { env: {}, stdio: ["ignore", "ignore", "pipe"] });
  child.stderr.destroy();
  expect(await once(child, "close")).toEqual([2, null]);
});

test.runIf(existsSync("/dev/full"))("an answer that cannot be written is neither a yes nor a no", async () => {
  const full = openSync("/dev/full", "w");
  onTestFinished(() => closeSync(full));
  const oneLine = expect.stringMatching(/^kubevouch: cannot write to standard output: ENOSPC.*\n$/);
  expect(await ask("system:masters", full)).toEqual({ code: 2, stderr: oneLine });
});
