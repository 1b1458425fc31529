import { spawnSync } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { generateKey } from "../../../src/pki/issue.ts";
import { productCommand } from "../../parity/lib/servers.mjs";
import { folderWith } from "../../support/folder.ts";
import { startServer } from "../../support/server.ts";

async function serve(flags, options) {
  const server = await startServer(flags, options);
  onTestFinished(() => server.stop());
  const [command, ...args] = productCommand();
  const keys = (...words) =>
    spawnSync(command, [...args, "keys", ...words, "--kubeconfig", server.kubeconfig], { encoding: "utf8" });
  return { ...server, keys };
}

test("a rotation survives a kill, and --drop-old leaves one key", async () => {
  const folder = folderWith();
  const killed = await serve([], { folder });
  const { stdout } = killed.keys("rotate");
  expect(stdout).toMatch(
    /^ID +ALGORITHM +SOURCE +CREATED +USE\n\S+ +ES256 +generated .* signs\n.* verifies until \S+\n$/,
  );
  await killed.stop("SIGKILL");
  const { keys } = await serve([], { folder });
  expect(keys("list").stdout).toBe(stdout);
  expect(keys("rotate", "--drop-old").stdout).toMatch(/^ID.*\n.* signs\n$/);
});

test("with a signing key from a file, rotate fails in one line", async () => {
  const { keys } = await serve([`--service-account-signing-key-file=${folderWith({ key: generateKey() })}/key`]);
  expect(keys("rotate")).toMatchObject({ status: 2, stderr: expect.stringMatching(/^kubevouch: .*To rotate.*\n$/) });
  expect(keys("list").stdout).toMatch(/ES256 +file +- +signs/);
});
