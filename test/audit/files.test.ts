import { existsSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { expect, test, vi } from "vitest";
import { Backups } from "../../src/audit/backups.ts";
import { LogFile } from "../../src/audit/log-file.ts";
import { AuditWriter, MAX_QUEUE_LENGTH } from "../../src/audit/writer.ts";
import { MINUTE } from "../../src/base/clock.ts";
import { silentLog } from "../../src/base/log.ts";
import { Metrics } from "../../src/base/metrics.ts";
import { folderWith } from "../support/folder.ts";
import { ManualClock } from "../support/manual-clock.ts";

async function written(lines, retention, files = {}) {
  const folder = folderWith(files);
  const path = `${folder}/audit.log`;
  const surroundings = { clock: new ManualClock(Date.parse("2030-01-10T12:00:00Z")), log: silentLog };
  const file = new LogFile(path, 10, new Backups(path, retention, surroundings));
  await file.open();
  await file.append(lines);
  await file.close();
  const read = (name) => (name.endsWith(".gz") ? gunzipSync : String)(readFileSync(`${folder}/${name}`)).toString();
  return { folder, contents: Object.fromEntries(readdirSync(folder).map((name) => [name, read(name)])) };
}

test("a full file is set aside between two lines, and an earlier run's lines count", async () => {
  const { contents } = await written(["aaaa\n", "bb\n", "longer than a file\n", "c\n"], {}, { "audit.log": "old\n" });
  expect(contents).toEqual({
    "audit-2030-01-10T12-00-00.000.log": "old\naaaa\n",
    "audit-2030-01-10T12-00-00.001.log": "bb\n",
    "audit-2030-01-10T12-00-00.002.log": "longer than a file\n",
    "audit.log": "c\n",
  });
});

test("the newest backups are kept, compressed and private", async () => {
  const { folder, contents } = await written(["first 1\n", "second\n", "third 3\n"], { maxFiles: 1, compress: true });
  expect(contents).toEqual({ "audit-2030-01-10T12-00-00.001.log.gz": "second\n", "audit.log": "third 3\n" });
  for (const name of Object.keys(contents)) expect(statSync(`${folder}/${name}`).mode & 0o777).toBe(0o600);
});

test("old backups go, and other files stay", async () => {
  const kept = [
    "audit-2030-01-09T00-00-00.000.log",
    "other-2020-01-01T00-00-00.000.log",
    "audit-2020-01-01T00-00-00.000.log.bak",
  ];
  const files = Object.fromEntries([...kept, "audit-2030-01-01T00-00-00.000.log"].map((name) => [name, ""]));
  const { contents } = await written(["first 1\n", "second\n"], { maxDays: 2 }, files);
  expect(Object.keys(contents).sort()).toEqual([...kept, "audit-2030-01-10T12-00-00.000.log", "audit.log"].sort());
});

test.runIf(existsSync("/dev/full"))("a compression that meets a full disk leaves only the original", async () => {
  const name = "audit-2030-01-09T00-00-00.000.log";
  const folder = folderWith({ [name]: "event\n" });
  symlinkSync("/dev/full", `${folder}/${name}.gz`);
  const backups = new Backups(`${folder}/audit.log`, { compress: true }, { clock: new ManualClock(), log: silentLog });
  backups.tidy();
  await backups.idle();
  expect(readdirSync(folder)).toEqual([name]);
});

test.each([
  ["can be cut", false, "first\nthird\nfourth\n"],
  ["is append-only", true, "first\nsec\nthird\nfourth\n"],
])("a write that is cut short spoils no later line of a file that %s", async (_, appendOnly, text) => {
  const path = `${folderWith()}/audit.log`;
  const file = new LogFile(path, 1000, new Backups(path, {}, { clock: new ManualClock(), log: silentLog }));
  const handle = await file.open();
  await file.append(["first\n"]);
  const write = handle.write.bind(handle);
  vi.spyOn(handle, "write")
    .mockImplementationOnce((bytes) => write(bytes.subarray(0, 3)))
    .mockRejectedValueOnce(new Error("no space left"));
  if (appendOnly) vi.spyOn(handle, "truncate").mockRejectedValue(new Error("not permitted"));
  await expect(file.append(["second\n"])).rejects.toThrow("no space left");
  for (const line of ["third\n", "fourth\n"]) await file.append([line]);
  await file.close();
  expect(readFileSync(path, "utf8")).toBe(text);
});

test("a file that hangs holds a bounded queue, one complaint, and does not keep the writer from closing", async () => {
  const [clock, error] = [new ManualClock(), vi.fn()];
  const writer = new AuditWriter(
    { append: () => new Promise(() => {}) },
    { clock, log: { error }, metrics: new Metrics() },
  );
  const line = "x".repeat(MAX_QUEUE_LENGTH / 4 - 1);
  const outcomes = Array.from({ length: 6 }, () => Promise.race([writer.write(line, "Request"), "waiting"]));
  expect(await Promise.all(outcomes)).toEqual(["waiting", "waiting", "waiting", "waiting", false, false]);
  expect(error).toHaveBeenCalledOnce();
  const closed = writer.close();
  clock.advance(MINUTE);
  await closed;
  expect(error).toHaveBeenCalledTimes(2);
});
