import { closeSync, constants, mkdirSync, openSync, readdirSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import { open as openEnvironment } from "lmdb";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { silentLog } from "../../src/base/log.ts";
import { STORE_FILE } from "../../src/store/backend.ts";
import { EmbeddedBackend } from "../../src/store/embedded-backend.ts";
import { openLmdbJournal } from "../../src/store/lmdb/journal.ts";
import { Store } from "../../src/store/store.ts";
import { folderWith } from "../support/folder.ts";
import { ManualClock } from "../support/manual-clock.ts";

vi.mock("lmdb", { spy: true });

async function open(folder) {
  const backend = new EmbeddedBackend(await openLmdbJournal(folder));
  const store = new Store({ backend, clock: new ManualClock(), log: silentLog });
  await store.start();
  let closing: Promise<void> | undefined;
  const close = () => (closing ??= store.close());
  onTestFinished(close);
  const create = (name) => store.commit({ resource: "things", namespace: "", name }, 0, { metadata: { name } });
  const names = () => [...store.list("things")].map(({ metadata }) => metadata.name);
  return { store, create, names, close };
}

function writesThrough(descriptor, file) {
  try {
    const [, flags] = /flags:\s*(\d+)/.exec(readFileSync(`/proc/self/fdinfo/${descriptor}`, "utf8"));
    return realpathSync(`/proc/self/fd/${descriptor}`) === file && Number.parseInt(flags, 8) & constants.O_DSYNC;
  } catch {
    return false;
  }
}

/** LMDB has a descriptor for the meta page alone. This puts /dev/full in its place. */
function failMetaWrites(folder) {
  const file = realpathSync(join(folder, STORE_FILE));
  const wanted = Number(readdirSync("/proc/self/fd").find((descriptor) => writesThrough(descriptor, file)));
  closeSync(wanted);
  const opened = [];
  while (!(opened.at(-1) >= wanted)) opened.push(openSync("/dev/full", "w"));
  expect(opened.pop()).toBe(wanted);
  for (const lower of opened) closeSync(lower);
}

// A commit ends by writing LMDB's meta page. A disk that copies on write can be too full even for that.
describe.runIf(process.platform === "linux")("a write that fails at its meta page", () => {
  test("is refused, and reads and later writes go on", async () => {
    const folder = folderWith();
    const { store, create, names, close } = await open(folder);
    for (const name of ["a", "b"]) {
      await create(name);
      failMetaWrites(folder);
      await expect(create("refused")).rejects.toThrow(/^a write was not stored.*No space left/);
      await store.catchUp();
      expect(names().at(-1)).toBe(name);
    }
    await create("c");
    await close();
    expect((await open(folder)).names()).toEqual(["a", "b", "c"]);
  });

  test.each([
    ["holds something else", () => {}, /needs a restart: the file is not as it was/],
    ["cannot be opened again", mkdirSync, /needs a restart: the file cannot be opened again/],
  ])("stops all answers if the file then %s", async (_, replace, message) => {
    const folder = folderWith();
    const { store, create } = await open(folder);
    await create("a");
    failMetaWrites(folder);
    rmSync(join(folder, STORE_FILE));
    replace(join(folder, STORE_FILE));
    await expect(create("b")).rejects.toMatchObject({ code: 503, message: expect.stringMatching(message) });
    await expect(create("c")).rejects.toThrow(message);
    expect(() => store.catchUp()).toThrow(message);
  });
});

test("a failed commit whose cause lmdb never gives is refused, and later writes go on", async () => {
  const { create, names } = await open(folderWith());
  const root = vi.mocked(openEnvironment).mock.results.at(-1).value;
  // This is how lmdb ends a commit that meets EPERM, as on a file that was made immutable.
  const failure = Object.assign(new Error("Commit failed"), { commitError: new Promise(() => {}) });
  vi.spyOn(root, "batch").mockRejectedValueOnce(failure);
  await expect(create("refused")).rejects.toThrow(/^a write was not stored/);
  await create("a");
  expect(names()).toEqual(["a"]);
});
