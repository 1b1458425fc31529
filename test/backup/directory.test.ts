import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { plainKeyEntry } from "../../src/backup/contents.ts";
import { directorySource, directoryTarget } from "../../src/backup/directory.ts";
import { restore } from "../../src/backup/restore.ts";
import { addChecksum } from "../../src/store/checksum.ts";
import { parseJwt } from "../../src/tokens/jwt.ts";
import { revokeUser } from "../authn/support.ts";
import { expectOneLine, kubevouch, serve } from "../cli/support.ts";
import { folderWith } from "../support/folder.ts";
import { ManualClock } from "../support/manual-clock.ts";
import { runningServer } from "../support/running.ts";
import { failedStart } from "../support/server.ts";
import { expectMove } from "./moves.ts";
import { encryption, expectPopulated, FIXTURE, FIXTURE_TOKENS, PASSWORD, succeed } from "./support.ts";

const newDirectory = () => join(folderWith(), "data");

/** The server's clock stands at the time of the backup, when its CA and its tokens were valid. */
async function expectFixtureRestores(dataDir) {
  const flag = encryption();
  const { stdout } = await succeed("restore", FIXTURE, `--data-dir=${dataDir}`, flag);
  const clock = new ManualClock(Date.parse(/at (\S+Z)/.exec(stdout)[1]));
  const { admin, as } = await runningServer({
    dataDir,
    clock,
    options: { encryptionProviderConfig: flag.split("=")[1] },
  });
  await expectPopulated(admin, FIXTURE_TOKENS, as(FIXTURE_TOKENS[0]));
}

async function revisionIn(directory) {
  const source = await directorySource(directory);
  await source.close();
  return source.revision;
}

test("a running server's data moves to another directory, and its credentials stay good", async () => {
  const to = newDirectory();
  await expectMove([`--data-dir=${newDirectory()}`], [`--data-dir=${to}`]);
  expect(statSync(to).mode & 0o777).toBe(0o700);
  for (const name of readdirSync(to)) expect(statSync(join(to, name)).mode & 0o777, name).toBe(0o600);
});

test("a revoked account stays revoked after a restore, and its newer token stays good", async () => {
  const server = await runningServer();
  const before = await server.issue();
  await revokeUser(server, parseJwt(before).payload.sub);
  const after = await server.issue();
  await server.stop();
  const [file, dataDir] = [join(folderWith(), "backup"), newDirectory()];
  await succeed("backup", file, `--data-dir=${server.dataDir}`);
  await succeed("restore", file, `--data-dir=${dataDir}`);
  const { accepts } = await runningServer({ dataDir, clock: server.clock });
  expect([await accepts(before), await accepts(after)]).toEqual([false, true]);
});

test("with an encryption configuration no Secret or private key is readable, and only it restores them", async () => {
  const flags = () => [`--data-dir=${newDirectory()}`, encryption()];
  const file = await expectMove(flags(), flags());
  expect(readFileSync(file, "latin1")).not.toMatch(new RegExp(`PRIVATE KEY|${PASSWORD}`));
  const folder = folderWith();
  expectOneLine(await kubevouch(folder, "restore", file), /encrypted with the key "one": give the --encryption/);
  expectOneLine(await kubevouch(folder, "restore", file, encryption("b")), /does not open with the key "one"/);
  expect(readdirSync(folder)).toEqual([]);
});

// The fixture is never made again, only joined by newer ones. Its keys are those of a throwaway server.
test("a backup of format 1 restores whole, and its tokens are still good", async () => {
  await expectFixtureRestores(newDirectory());
});

test("a directory that is in use, or has data or keys, is left as it is", async () => {
  const server = await serve([]);
  const attempt = (directory) => kubevouch(server.folder, "restore", FIXTURE, `--data-dir=${directory}`, encryption());
  expectOneLine(await attempt(server.dataDir), /is in use by process \d+: stop it/);
  expect((await server.admin().get("/readyz")).code).toBe(200);

  const stopped = await runningServer();
  const token = await stopped.issue();
  await stopped.stop();
  expectOneLine(await attempt(stopped.dataDir), /already holds data or keys: move it aside/);
  expect(await (await runningServer(stopped)).accepts(token)).toBe(true);

  const withKey = folderWith({ "ca.key": "mine" });
  expectOneLine(await attempt(withKey), /already holds data or keys/);
  expect(readFileSync(join(withKey, "ca.key"), "utf8")).toBe("mine");
});

test("a restore that was cut off is neither served nor backed up, and a second leaves nothing of it", async () => {
  const directory = newDirectory();
  function* cutOff() {
    yield plainKeyEntry("service-account-keys", "stray");
    yield {
      name: "objects/secrets/default/gone",
      value: addChecksum("secrets/default/gone", Buffer.alloc(5 * 1024 * 1024, "j")),
    };
    throw new Error("cut");
  }
  await expect(directoryTarget(directory, undefined).fill(cutOff(), 1)).rejects.toThrow("cut");
  const flags = [`--data-dir=${directory}`, encryption()];
  expectOneLine(await failedStart(flags), /was cut off: run kubevouch restore again/);
  expectOneLine(await kubevouch(folderWith(), "backup", "file", ...flags), /was cut off/);
  await expectFixtureRestores(directory);
});

test("a restore's mark is there before any other file, and alone keeps a server from starting", async () => {
  const directory = newDirectory();
  const filling = directoryTarget(directory, undefined).fill([], 1);
  expect(readdirSync(directory)).toContain("restore.unfinished");
  await filling;
  const cutOff = folderWith({ "restore.unfinished": "" });
  await expect(runningServer({ dataDir: cutOff })).rejects.toThrow("was cut off: run kubevouch restore again");
  await expectFixtureRestores(cutOff);
});

test("two restores of one backup share no version, and a clock that is behind still gives higher ones", async () => {
  const server = await runningServer();
  await server.stop();
  const file = join(folderWith(), "backup");
  await succeed("backup", file, `--data-dir=${server.dataDir}`);
  const restoredAt = async (now) => {
    const directory = newDirectory();
    await restore(file, directoryTarget(directory, undefined), undefined, now);
    return revisionIn(directory);
  };
  const now = Date.now();
  expect((await restoredAt(now + 1000)) - (await restoredAt(now))).toBe(1e6);
  expect(await restoredAt(0)).toBeGreaterThan((await revisionIn(server.dataDir)) + 1e9);
});

test("a backup replaces an earlier backup and no other file, and a failed one leaves nothing", async () => {
  const server = await runningServer();
  await server.stop();
  const folder = folderWith({ notes: "mine" });
  writeFileSync(join(folder, "earlier"), readFileSync(FIXTURE), { mode: 0o644 });
  const backUp = (file, directory = server.dataDir) => kubevouch(folder, "backup", file, `--data-dir=${directory}`);

  expect((await backUp("earlier")).stderr).toMatch(/private keys are not encrypted/);
  expect(readFileSync(join(folder, "earlier"), "latin1")).toContain("PRIVATE KEY");
  expect(statSync(join(folder, "earlier")).mode & 0o777).toBe(0o600);
  expectOneLine(await backUp("notes"), /notes exists and is not a backup file/);
  expectOneLine(await backUp("missing/file"), /cannot back up to missing\/file/);
  expectOneLine(await backUp("file", "nowhere"), /nowhere holds no store/);
  expect(readdirSync(folder).sort()).toEqual(["earlier", "notes"]);
});

test("a restore ends a first start that was cut off, so that a later loss of the store is noticed", async () => {
  const directory = folderWith({ "start.unfinished": "" });
  await directoryTarget(directory, undefined).fill([], 1);
  expect(readdirSync(directory)).not.toContain("start.unfinished");
});
