import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { expectOneLine, run } from "../cli/support.ts";
import { productCommand } from "../parity/lib/servers.mjs";
import { folderWith } from "../support/folder.ts";

/** As a container does, this runs a command as process 1 of a namespace of its own. */
const CONTAINED = ["unshare", "--map-root-user", "--pid", "--kill-child"];
const canContain = spawnSync(CONTAINED[0], [...CONTAINED.slice(1), "true"]).status === 0;

test.runIf(canContain)("a second server and a backup with the server's process id say so", async () => {
  const cwd = folderWith();
  const [command, ...args] = [...CONTAINED, ...productCommand()];
  const first = spawn(command, [...args, "serve", "--secure-port=0"], { cwd });
  onTestFinished(() => first.kill("SIGKILL") && once(first, "exit").then(() => {}));
  const output = [];
  for (const stream of [first.stdout, first.stderr]) stream.on("data", (chunk) => output.push(chunk));
  await expect.poll(() => output.join(""), { timeout: 60_000 }).toMatch(/https:\/\//);
  expectOneLine(
    await run([command, ...args, "serve", "--secure-port=0"], { cwd }),
    /process 1 of another container: stop/,
  );
  expectOneLine(await run([command, ...args, "backup", "file"], { cwd }), /run the command in the server's container/);
});
