import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { connect } from "../../../src/cli/shared/connection.ts";
import { isolate, kubeconfigOf, mockServer, refusal, saved } from "../../outbound/support.ts";
import { folderWith } from "../../support/folder.ts";
import { expectOneLine, kubevouch } from "../support.ts";

// Nothing is sent: a port only tells the files apart.
const configAt = (port) => kubeconfigOf({ server: `https://127.0.0.1:${port}` });
const portOf = async (flags) => Number(new URL((await connect(flags)).server).port);

function write(path, port, mode = 0o600) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, JSON.stringify(configAt(port)), { mode });
}

function emptyMachine() {
  const [home, before] = [isolate(), process.cwd()];
  process.chdir(folderWith());
  onTestFinished(() => process.chdir(before));
  return home;
}

test("each source wins over those after it", async () => {
  const home = emptyMachine();
  await expect(connect({})).rejects.toThrow(/there is no kubeconfig at/);
  write(join(home, ".kube/config"), 1);
  expect(await portOf({})).toBe(1);
  write(".kubevouch/admin.kubeconfig", 2);
  expect(await portOf({})).toBe(2);
  vi.stubEnv("KUBECONFIG", ["absent", saved(configAt(3)), saved(configAt(9))].join(delimiter));
  expect(await portOf({})).toBe(3);
  write("data/admin.kubeconfig", 4);
  expect(await portOf({ dataDir: "data" })).toBe(4);
  expect(await portOf({ dataDir: "data", kubeconfig: saved(configAt(5)) })).toBe(5);
});

test("a data directory that came with a checkout is not trusted", async () => {
  write(join(emptyMachine(), ".kube/config"), 1);
  write(".kubevouch/admin.kubeconfig", 2, 0o644);
  await expect(connect({})).rejects.toThrow(/is readable by other users, so it is not trusted/);
});

test("what is named and missing is an error, not a turn to the next source", async () => {
  write(join(emptyMachine(), ".kube/config"), 1);
  await expect(connect({ kubeconfig: "absent" })).rejects.toThrow(/cannot be read/);
  await expect(connect({ dataDir: "absent" })).rejects.toThrow(/does not exist/);
  await expect(connect({ context: "absent" })).rejects.toThrow(/no context "absent"/);
  vi.stubEnv("KUBECONFIG", "absent");
  await expect(connect({})).rejects.toThrow(/no file that KUBECONFIG names/);
});

test("a refusal, or a server that cannot be verified, ends a command with one line", async () => {
  const home = isolate();
  const mock = await mockServer(() => refusal(403, "Forbidden", { message: "not\nyou" }));
  const rotate = (endpoint) => kubevouch(home, "keys", "rotate", "--kubeconfig", saved(kubeconfigOf(endpoint)));
  expectOneLine(await rotate(mock), /not.+you/);
  expectOneLine(await rotate({ server: mock.server }), /the request to https:.* failed/);
});
