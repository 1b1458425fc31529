import { existsSync, mkdirSync, readdirSync, readlinkSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { NodePods } from "../../src/agent/node-pods.ts";
import { readVolume, writeVolume } from "../../src/agent/volume-folder.ts";
import { folderWith } from "../support/folder.ts";
import { ManualClock } from "../support/manual-clock.ts";
import { mockServer } from "../support/mock-collections.ts";
import { textOf } from "./support.ts";

const files = (...paths) => new Map(paths.map((path) => [path, { data: Buffer.from(path), mode: 0o644 }]));
const volume = (name, path = "file") => ({
  name,
  downwardAPI: { items: [{ path, fieldRef: { fieldPath: "metadata.uid" } }] },
});
const podOf = (metadata, volumes = [volume("files")], nodeName = "node-a") => ({
  metadata: { namespace: "default", name: "web", uid: "1", ...metadata },
  spec: { nodeName, volumes },
});

/** The folder of pods lies deep in `top`, so that anything that left it would show there. */
async function served(pods, secrets = [], top = folderWith()) {
  const mock = await mockServer(({ pathname }) => (pathname.endsWith("/pods") ? pods : secrets));
  const [root, ending, errors] = [join(top, "a/b/pods"), new AbortController(), []];
  mkdirSync(root, { recursive: true });
  onTestFinished(() => ending.abort());
  const log = { info() {}, warn: (_, { error }) => errors.push(error) };
  void new NodePods(root, { endpoint: mock.endpoint, clock: new ManualClock(), log, signal: ending.signal }).follow(
    "node-a",
  );
  await expect.poll(() => mock.watches.length).toBeGreaterThan(0);
  const written = () => readdirSync(top, { recursive: true }).filter((path) => /(file|escaped)$/.test(path));
  return { mock, root, errors, written };
}

test.each([
  ["namespace", podOf({ namespace: ".." })],
  ["pod", podOf({ name: "../../escaped" })],
  ["volume", podOf({}, [volume("../escaped")])],
  ["path", podOf({}, [volume("files", "../../../escaped")])],
  ["path", podOf({}, [{ name: "files", projected: { sources: [{ serviceAccountToken: { path: "../escaped" } }] } }])],
  ["key", podOf({}, [{ name: "files", secret: { secretName: "db" } }])],
  ["Secret", podOf({}, [{ name: "files", secret: { secretName: "../db" } }])],
])("a %s that leads outside writes nothing (%#)", async (what, pod) => {
  const { errors, written } = await served([pod], [{ metadata: { name: "db" }, data: { "../../escaped": "eA==" } }]);
  await expect.poll(() => errors.join()).toContain(what);
  expect(written()).toEqual([]);
});

test("a malformed pod or another node's does not get files or hold up the rest", async () => {
  const pods = [podOf({ name: "odd" }, 7), podOf({ name: "theirs" }, undefined, "node-b"), podOf({})];
  const { root } = await served(pods);
  expect(textOf(join(root, "default/web/files/file"))).toBe("1");
  expect(existsSync(join(root, "default/theirs"))).toBe(false);
});

test("neither takes a folder that it did not make nor writes through a link", async () => {
  const top = folderWith({ "a/b/pods/default/web/notes": "mine", "elsewhere/notes": "mine" });
  symlinkSync(join(top, "elsewhere"), join(top, "a/b/pods/linked"));
  const { errors, written } = await served([podOf({}), podOf({ namespace: "linked" })], [], top);
  expect(errors).toEqual([expect.stringContaining("did not make"), expect.stringContaining("EEXIST")]);
  expect(written()).toEqual([]);
});

test("finishes a deletion only for the uid that it saw", async () => {
  const { mock } = await served([podOf({ deletionTimestamp: "2030-01-01T00:00:00Z" })]);
  const body = { gracePeriodSeconds: 0, preconditions: { uid: "1" } };
  await expect
    .poll(() => mock.writes)
    .toMatchObject([{ method: "DELETE", path: "/api/v1/namespaces/default/pods/web", body }]);
});

test.each(["", ".", "..", "a/../b", "..data", "./..data/x", "a\0", "a/".repeat(600)])(
  "a volume refuses path %#",
  (path) => {
    expect(() => writeVolume(join(folderWith(), "volume"), files(path))).toThrow("is not a path");
  },
);

test("a volume refuses an absolute path", () => {
  const top = folderWith();
  expect(() => writeVolume(join(top, "volume"), files(join(top, "file")))).toThrow("is not a path");
});

test("a version is swapped whole, only when it differs, and a failed write leaves the last one", () => {
  const folder = join(folderWith(), "volume");
  expect(() => writeVolume(folder, files("x", "x/y"))).toThrow();
  expect(existsSync(folder)).toBe(false);
  writeVolume(folder, files("old", "a..b"));
  expect(writeVolume(folder, files("old", "a..b"))).toBe(false);
  writeVolume(folder, files("./sub//new", "__proto__"));
  expect(() => writeVolume(folder, files("x", "x/y"))).toThrow();
  expect(readdirSync(folder)).toEqual(["..data", readlinkSync(join(folder, "..data")), "__proto__", "sub"]);
  expect(readlinkSync(join(folder, "sub"))).toBe("..data/sub");
  expect([...readVolume(folder).keys()].sort()).toEqual(["__proto__", "sub/new"]);
});
