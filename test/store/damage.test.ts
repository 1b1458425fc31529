// A data directory opens with exactly what was acknowledged, or not at all.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import fc from "fast-check";
import { open as openEnvironment } from "lmdb";
import { describe, expect, onTestFinished, test } from "vitest";
import { setAsideInDirectory, verifyDirectory } from "../../src/backup/verify.ts";
import { silentLog } from "../../src/base/log.ts";
import { UsageError } from "../../src/base/usage-error.ts";
import { EmbeddedBackend } from "../../src/store/embedded-backend.ts";
import { openLmdbJournal } from "../../src/store/lmdb/journal.ts";
import { Store } from "../../src/store/store.ts";
import { damaged } from "../support/damage.ts";
import { folderWith } from "../support/folder.ts";
import { ManualClock } from "../support/manual-clock.ts";

const RUNS = Number(process.env.DAMAGE_RUNS ?? 90);
const fileIn = (folder) => join(folder, "store.mdb");

async function withStore(folder, use = (things) => things.list()) {
  const clock = new ManualClock();
  const store = new Store({ backend: new EmbeddedBackend(await openLmdbJournal(folder)), clock, log: silentLog });
  const write = (name, object) => {
    const expected = Number(store.get("things", "", name)?.metadata.resourceVersion ?? 0);
    return store.commit({ resource: "things", namespace: "", name }, expected, object);
  };
  try {
    await store.start();
    return await use({
      store,
      clock,
      put: (name, data = "hunter2") => write(name, { metadata: { name }, data }),
      remove: (name) => write(name, undefined),
      list: () => [...store.list("things")],
    });
  } finally {
    await store.close();
  }
}

/** It has branch, overflow and free pages, and replaced values. Its last write deletes `gone`. */
async function usedDirectory() {
  const folder = folderWith();
  const acknowledged = await withStore(folder, async ({ put, remove, list }) => {
    for (const round of ["old", "new"])
      await Promise.all(
        Array.from({ length: 60 }, (_, n) => put(`n${n}`, `${round}-${n}-hunter2.`.repeat(1 + (n % 20 ? n : 500)))),
      );
    await put("gone");
    await remove("gone");
    return list();
  });
  return { folder, acknowledged, whole: readFileSync(fileIn(folder)) };
}

/** Changes the first byte of each place that has the text, in old copies of a page too. */
function spoil(folder, text, offset = 0) {
  const bytes = readFileSync(fileIn(folder));
  expect(bytes.includes(text)).toBe(true);
  for (let at = bytes.indexOf(text); at >= 0; at = bytes.indexOf(text, at + 1)) bytes[at + offset] ^= 1;
  writeFileSync(fileIn(folder), bytes);
}

function seeded(seed) {
  const numbers = fc.sample(fc.noBias(fc.nat(2 ** 30 - 1)), { seed, numRuns: RUNS * 8 });
  return () => numbers.pop() / 2 ** 30;
}

test("after any flip, cut or misplaced page it opens as it was and takes writes, or is refused", async () => {
  const { folder, acknowledged, whole } = await usedDirectory();
  const [random, mark] = [seeded(18), readFileSync(join(folder, "store.revision"))];
  const seen = { opened: 0, refused: 0 };
  for (let run = 0; run < RUNS; run++) {
    const { how, bytes } = damaged(whole, random);
    writeFileSync(fileIn(folder), bytes);
    // The file must also speak for itself, without the revision that is kept beside it.
    writeFileSync(join(folder, "store.revision"), run % 2 ? mark : "");
    const refusal = await withStore(folder, async ({ list, put, remove }) => {
      expect(list(), how).toEqual(acknowledged);
      await put("more", "x".repeat(20_000));
      await remove("more");
    }).catch((thrown) => thrown);
    seen[refusal ? "refused" : "opened"]++;
    if (!refusal) expect(await withStore(folder), how).toEqual(acknowledged);
    else if (refusal instanceof UsageError)
      expect(refusal.message, how).toMatch(/^[^{"]*(restore a backup|use a newer)/);
    else throw refusal;
  }
  expect(Math.min(seen.opened, seen.refused)).toBeGreaterThan(RUNS / 10);
}, 600_000);

test("after any such damage, a repair that does not warn loses only the keys that it names", async () => {
  const { folder, acknowledged, whole } = await usedDirectory();
  const [random, mark] = [seeded(19), readFileSync(join(folder, "store.revision"))];
  for (let run = 0; run < RUNS / 3; run++) {
    const { how, bytes } = damaged(whole, random);
    writeFileSync(fileIn(folder), bytes);
    writeFileSync(join(folder, "store.revision"), mark);
    let found = [];
    const kept = await setAsideInDirectory(folder, (damage) => (found = damage), run).catch((thrown) => thrown);
    if (kept instanceof UsageError && /first pages|missing or empty|use a newer/.test(kept.message)) continue;
    if (kept) rmSync(kept);
    const left = await withStore(folder);
    if (!found.every(({ key, isHarmless }) => key || isHarmless)) continue;
    const isLost = ({ metadata }) => found.some(({ key }) => key === `things//${metadata.name}`);
    expect(left, how).toEqual(acknowledged.filter((object) => !isLost(object)));
  }
}, 600_000);

test("no change to a commit's number brings back the state before it", async () => {
  const { folder, whole } = await usedDirectory();
  rmSync(join(folder, "store.revision"));
  for (const at of [152, 4096 + 152]) {
    for (const step of [-3, -2, -1, 1, 2, 3]) {
      writeFileSync(fileIn(folder), whole.with(at, whole[at] + step));
      const names = await withStore(folder).then(
        (all) => all.map(({ metadata }) => metadata.name),
        (thrown) => [thrown.message],
      );
      expect(names).not.toContain("gone");
    }
  }
});

test("an older copy of the file, whole in itself, is refused", async () => {
  const { folder, whole } = await usedDirectory();
  await withStore(folder, ({ remove }) => remove("n1"));
  writeFileSync(fileIn(folder), whole);
  await expect(withStore(folder)).rejects.toThrow(/ends at revision \d+, though \d+ was acknowledged/);
});

test("a deletion that is taken out of the file cleanly is missed", async () => {
  const { folder } = await usedDirectory();
  const root = openEnvironment({ path: fileIn(folder), overlappingSync: false });
  const commits = root.openDB("commits", { encoding: "binary", keyEncoding: "binary" });
  commits.removeSync([...commits.getKeys({ reverse: true, limit: 1 })][0]);
  await root.close();
  await expect(withStore(folder)).rejects.toThrow("records are missing");
});

test("a damaged value is named by its key, and setting it aside does not bring back the value before it", async () => {
  const { folder, acknowledged } = await usedDirectory();
  spoil(folder, '"new-7-');
  await expect(withStore(folder)).rejects.toThrow(/is damaged: the value of things\/\/n7 fails its checksum: run/);
  expect(await verifyDirectory(folder)).toMatchObject({ objects: 59, damage: [{ key: "things//n7" }] });
  await setAsideInDirectory(folder, () => {}, 1);
  expect(await withStore(folder)).toEqual(acknowledged.filter(({ metadata }) => metadata.name !== "n7"));
});

test("a value that is damaged under a running server fails its read, by its key", async () => {
  const { folder } = await usedDirectory();
  await withStore(folder, ({ store }) => {
    const at = readFileSync(fileIn(folder)).indexOf('"new-20-');
    const bytes = readFileSync(fileIn(folder))
      .subarray(0, at + 1)
      .with(at, 0x78);
    writeFileSync(fileIn(folder), bytes, { flag: "r+" });
    expect(() => store.get("things", "", "n20")).toThrow(/^the stored value of things\/\/n20 is damaged: [^"]*$/);
  });
});

describe.each([
  ["missing", (path) => rmSync(path)],
  ["empty", (path) => truncateSync(path, 0)],
  ["cut within its first pages", (path) => truncateSync(path, 4096)],
  ["a new LMDB file", (path) => rmSync(path) ?? openEnvironment({ path, overlappingSync: false }).close()],
])("a store that is %s", (_, lose) => {
  test.each(["store.revision", "ca.key", "service-account-keys.json", "owner.mdb"])(
    "is refused beside %s",
    async (name) => {
      const folder = folderWith();
      await withStore(folder);
      await lose(fileIn(folder));
      for (const sign of ["store.revision", "owner.mdb"]) rmSync(join(folder, sign));
      writeFileSync(join(folder, name), "");
      for (const _ of ["first", "again"])
        await expect(withStore(folder)).rejects.toThrow("restore a backup into a new");
    },
  );

  test("is made anew where the first start got no further", async () => {
    const folder = folderWith();
    await withStore(folder);
    await lose(fileIn(folder));
    rmSync(join(folder, "store.revision"));
    writeFileSync(join(folder, "start.unfinished"), "");
    await withStore(folder, ({ put }) => put("a"));
    expect(await withStore(folder)).toHaveLength(1);
    expect(existsSync(join(folder, "start.unfinished"))).toBe(false);
  });
});

test("a first start that was cut off after its keys goes on, and files that hold no data may be damaged", async () => {
  const folder = folderWith();
  await withStore(folder);
  for (const name of ["ca.key", "owner.mdb", "owner.mdb-lock", "store.mdb-lock", "store.revision"])
    writeFileSync(join(folder, name), "9".repeat(5000));
  expect(await withStore(folder)).toEqual([]);
});

describe("a directory of format 1", () => {
  function released() {
    const { files } = JSON.parse(gunzipSync(readFileSync("test/store/fixtures/format-1.json.gz")).toString());
    const folder = folderWith({ "service-account-keys.json": "" });
    writeFileSync(fileIn(folder), files["store.mdb"], "base64");
    return folder;
  }

  test.each([
    ["JSON", '"data":{"a"', 0, /the record of secrets\/default\/\w+ is unreadable/],
    ["key", "secrets/default/kept", 17, /the record of secrets\/default\/kdpt is unreadable/],
    ["key's length", "secrets/default/kept", -2, /record at byte \d+ is unreadable/],
  ])("with a damaged %s is refused, and left as it is", async (_, text, offset, message) => {
    const folder = released();
    spoil(folder, text, offset);
    const before = readFileSync(fileIn(folder));
    await expect(withStore(folder)).rejects.toThrow(message);
    expect(readFileSync(fileIn(folder)).equals(before)).toBe(true);
  });

  test("that is halved is refused", async () => {
    const folder = released();
    truncateSync(fileIn(folder), statSync(fileIn(folder)).size / 2);
    await expect(withStore(folder)).rejects.toThrow(/is damaged/);
  });

  test("gets checksums when it is opened", async () => {
    const folder = released();
    await withStore(folder);
    const copy = folderWith();
    cpSync(folder, copy, { recursive: true });
    spoil(copy, btoa("new"));
    await expect(withStore(copy)).rejects.toThrow("the value of secrets/default/kept fails its checksum");
  });
});

test("the reader of a backup that was killed does not make the file grow", async () => {
  const folder = folderWith();
  await withStore(folder, async ({ put }) => {
    const script = `globalThis.reader = require("lmdb").open({ path: process.argv[1], readOnly: true }).useReadTransaction();
      console.log("reading"); setInterval(() => {}, 1000);`;
    await put("first");
    const backup = spawn(process.execPath, ["-e", script, fileIn(folder)]);
    onTestFinished(() => void backup.kill());
    await once(backup.stdout, "data");
    backup.kill("SIGKILL");
    await once(backup, "exit");
    const before = statSync(fileIn(folder)).size;
    for (let n = 0; n < 150; n++) await put(`n${n}`);
    expect(statSync(fileIn(folder)).size).toBe(before);
  });
});
