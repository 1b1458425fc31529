import { chmodSync, statSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { freePort, productCommand } from "../parity/lib/servers.mjs";
import { tool } from "../parity/lib/tools.mjs";
import { folderWith } from "../support/folder.ts";
import { describeWith } from "../support/programs.ts";
import { failedStart, startServer } from "../support/server.ts";

async function restartable() {
  const [flags, folder] = [[`--secure-port=${await freePort()}`], folderWith()];
  const start = async () => {
    const server = await startServer(flags, { folder });
    onTestFinished(() => server.stop());
    return server;
  };
  const first = await start();
  await first.stop();
  return { start, kubeconfig: first.kubeconfig };
}

/** For the servers that this test starts from now on. */
function limitFiles(bytes) {
  vi.stubEnv("KUBEVOUCH", [tool("prlimit"), `--fsize=${bytes}`, ...productCommand()].join(" "));
  onTestFinished(vi.unstubAllEnvs);
}

describeWith(["prlimit"], "a server on a full disk", () => {
  test("fails its first start, and leaves nothing that stops the next", async () => {
    // With the lock file there, the limit first meets LMDB's two meta pages, and cuts them short.
    const folder = folderWith({ ".kubevouch/owner.mdb-lock": "\0".repeat(16_384) });
    limitFiles(4096);
    expect(await failedStart([], { folder })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("cannot lock"),
    });
    vi.unstubAllEnvs();
    const server = await startServer([], { folder });
    expect((await server.stop()).code).toBe(0);
  });

  test("starts again on its data, serves reads and refuses writes", async () => {
    const { start } = await restartable();
    limitFiles(0);
    const admin = (await start()).admin();
    expect((await admin.get("/api/v1/namespaces/default")).code).toBe(200);
    const refused = await admin.post("/api/v1/namespaces", { metadata: { name: "new" } });
    expect(refused.body).toMatchObject({ code: 500, message: expect.stringMatching(/^a write was not stored/) });
  });
});

test("a kubeconfig that others can read is replaced even if its text is right", async () => {
  const { start, kubeconfig } = await restartable();
  chmodSync(kubeconfig, 0o644);
  await start();
  expect(statSync(kubeconfig).mode & 0o777).toBe(0o600);
});
