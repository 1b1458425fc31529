import { existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { chosenContext } from "../../../src/cli/questions/source-cluster.ts";
import { connect } from "../../../src/cli/shared/connection.ts";
import { podContext } from "../../../src/outbound/in-cluster.ts";
import { isolate, kubeconfigOf, mockServer, refusal, saved } from "../../outbound/support.ts";
import { folderWith } from "../../support/folder.ts";
import { expectOneLine, kubevouch } from "../support.ts";

vi.mock("../../../src/outbound/in-cluster.ts", { spy: true });

// Nothing is sent: a port only tells the files apart.
const configAt = (port) => kubeconfigOf({ server: `https://127.0.0.1:${port}` });
const portOf = async (flags) => Number(new URL((await connect(flags)).server).port);

function write(path, port, mode = 0o600) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, JSON.stringify(configAt(port)), { mode });
}

function emptyMachine() {
  vi.mocked(podContext).mockReturnValue(undefined);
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

test("a command shows a plug-in's prompt, runs it once, and waits out a 429", async () => {
  const home = isolate();
  const list = [200, { apiVersion: "v1", kind: "List", items: [], gitVersion: "v1.34.0" }];
  const mock = await mockServer(() => (mock.calls.length === 2 ? [...refusal(429), { "retry-after": "1" }] : list));
  const args = ["-e", `console.error("Enter the code"); console.log('{"status":{"token":"t"}}')`];
  const path = saved(kubeconfigOf(mock, { exec: { command: process.execPath, args } }));
  const { code, stderr } = await kubevouch(home, "who-can", "get", "pods", "--kubeconfig", path);
  expect([code, stderr.match(/Enter the code/g)], stderr).toEqual([0, ["Enter the code"]]);
  expect(mock.calls[2].url).toBe(mock.calls[1].url);
});

function plant(config) {
  mkdirSync(".kubevouch");
  writeFileSync(".kubevouch/admin.kubeconfig", JSON.stringify(config), { mode: 0o600 });
}

test.each([
  [{ exec: { command: "./login" } }, {}, /exec is not supported/],
  [{ "auth-provider": { name: "gcp" } }, {}, /auth-provider is not supported/],
  [{ tokenFile: "../../token" }, {}, /tokenFile is not supported/],
  [{ "client-certificate": "a" }, {}, /client-certificate is not supported/],
  [{ "client-key": "a" }, {}, /client-key is not supported/],
  [{}, { "certificate-authority": "a" }, /certificate-authority is not supported/],
  [{}, { "proxy-url": "http://127.0.0.1:1" }, /proxy-url is not supported/],
  [{}, { "insecure-skip-tls-verify": true }, /insecure-skip-tls-verify is not supported/],
  [{}, { server: "http://127.0.0.1:1" }, /must be an https/],
  ...["api.test", "127.0.0.1.api.test", "localhost.api.test", "192.0.2.1", "0.0.0.0", "[::]"].map((host) => [
    {},
    { server: `https://${host}` },
    /server is not on loopback/,
  ]),
])("a kubeconfig that is found in the working folder may not have %j %j", async (user, cluster, message) => {
  emptyMachine();
  plant(kubeconfigOf({ server: "https://127.0.0.1:1" }, user, cluster));
  await expect(connect({})).rejects.toThrow(message);
});

test.each(["localhost", "127.0.0.2", "[::1]"])("it may name %s", async (host) => {
  emptyMachine();
  plant(kubeconfigOf({ server: `https://${host}:7` }));
  expect(await portOf({})).toBe(7);
});

test("a data directory that is named may be on another address", async () => {
  emptyMachine();
  plant(kubeconfigOf({ server: "https://api.test:7" }));
  expect(await portOf({ dataDir: ".kubevouch" })).toBe(7);
});

test.each([
  [".kubevouch", ""],
  [".kubevouch/admin.kubeconfig", "admin.kubeconfig"],
])("a link at %s is not followed", async (link, target) => {
  const home = emptyMachine();
  write(join(home, "admin.kubeconfig"), 1);
  mkdirSync(dirname(link), { recursive: true });
  symlinkSync(join(home, target), link);
  await expect(connect({})).rejects.toThrow(/is behind a link/);
});

test.each([
  ["keys rotate"],
  ["tokens legacy"],
  ["kubeconfig --service-account default/web"],
  ["kubeconfig --service-account default/web --data-dir .kubevouch"],
  ["kubeconfig --user ann"],
])("`%s` runs no program of a cloned folder", async (line) => {
  emptyMachine();
  const args = ["-e", "require('fs').writeFileSync('ran', '')"];
  plant(kubeconfigOf(await mockServer(), { exec: { command: process.execPath, args } }));
  expectOneLine(await kubevouch(process.cwd(), ...line.split(" ")), /exec is not supported/);
  expect(existsSync("ran")).toBe(false);
});

test("a pod's own account is used only where there is no kubeconfig, and no context is asked for", async () => {
  const home = emptyMachine();
  const pod = { endpoint: { server: "https://127.0.0.1:8" }, namespace: "shop" };
  vi.mocked(podContext).mockReturnValue(pod);
  expect([await portOf({}), chosenContext({})]).toEqual([8, pod]);
  await expect(connect({ context: "x" })).rejects.toThrow(/there is no kubeconfig/);
  expect(() => chosenContext({ context: "x" })).toThrow(/there is no /);
  write(join(home, ".kube/config"), 1);
  expect([await portOf({}), chosenContext({}).endpoint.server]).toEqual([1, "https://127.0.0.1:1"]);
});
