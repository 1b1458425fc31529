import { chmodSync, statSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { freePort, productCommand } from "../parity/lib/servers.mjs";
import { tool } from "../parity/lib/tools.mjs";
import { folderWith } from "../support/folder.ts";
import { describeWith } from "../support/programs.ts";
import { startServer } from "../support/server.ts";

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

describeWith(["prlimit"], "a server that can write to no file", () => {
  test("starts again on its data, serves reads and refuses writes", async () => {
    const { start } = await restartable();
    vi.stubEnv("KUBEVOUCH", [tool("prlimit"), "--fsize=0", ...productCommand()].join(" "));
    onTestFinished(vi.unstubAllEnvs);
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
