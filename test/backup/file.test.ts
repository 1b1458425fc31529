import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { backUp } from "../../src/backup/backup.ts";
import { plainKeyEntry } from "../../src/backup/contents.ts";
import { directoryTarget } from "../../src/backup/directory.ts";
import { writeBackupFile } from "../../src/backup/file.ts";
import { encodeBackup } from "../../src/backup/format.ts";
import { restore } from "../../src/backup/restore.ts";
import { UsageError } from "../../src/base/usage-error.ts";
import { createAuthority, generateKey } from "../../src/pki/issue.ts";
import { addChecksum } from "../../src/store/checksum.ts";
import { expectOneLine, kubevouch } from "../cli/support.ts";
import { folderWith } from "../support/folder.ts";
import { FIXTURE } from "./support.ts";

const entry = (name, value) => ({
  name: `objects/secrets/default/${name}`,
  value: addChecksum(`secrets/default/${name}`, Buffer.concat([Buffer.from("j"), Buffer.from(value)])),
});
const save = (path, entries) => backUp({ revision: 7, entries }, path, undefined, 0);

/** As a release that checked nothing would have saved them. */
const saveUnchecked = (path, entries) =>
  writeBackupFile(
    path,
    encodeBackup([{ name: "backup", value: Buffer.from('{"created":"","revision":7}') }, ...entries]),
  );

async function entriesIn(path) {
  const entries = [];
  const fill = async (given) => {
    for await (const { name, value } of given) entries.push([name, Buffer.from(value).toString("hex")]);
  };
  await restore(path, { adaptKey: (key) => key, fill }, undefined, 0);
  return entries;
}

test("values of any size come back byte for byte", async () => {
  const path = join(folderWith(), "backup");
  const sizes = fc.array(fc.oneof(fc.nat(20), fc.nat(600_000)), { maxLength: 6 });
  const roundTrip = fc.asyncProperty(sizes, fc.uint8Array({ minLength: 1 }), async (lengths, pattern) => {
    const entries = lengths.map((length, index) => entry(`é${index}`, Buffer.alloc(length, pattern)));
    await save(path, entries);
    expect(await entriesIn(path)).toEqual(entries.map(({ name, value }) => [name, value.toString("hex")]));
  });
  await fc.assert(roundTrip, { seed: 1, numRuns: 15 });
});

test("a change of any byte, a cut at any byte and an addition are refused before anything is written", async () => {
  const path = join(folderWith(), "backup");
  await save(path, [entry("a", "j{}"), entry("b", "j{}")]);
  const whole = readFileSync(path);
  const variants = [...whole.keys()].flatMap((at) => [whole.subarray(0, at), whole.with(at, whole[at] ^ 0x41)]);
  const fill = vi.fn();
  for (const variant of [...variants, Buffer.concat([whole, Buffer.of(0)])]) {
    writeFileSync(path, variant);
    await expect(restore(path, { adaptKey: (key) => key, fill }, undefined, 0)).rejects.toThrow(UsageError);
  }
  expect(fill).not.toHaveBeenCalled();
});

test("a CA with another's key is refused before a data directory is touched", async () => {
  const [path, directory] = [join(folderWith(), "backup"), folderWith()];
  const { cert } = await createAuthority(0);
  await saveUnchecked(path, [plainKeyEntry("ca", JSON.stringify({ cert, key: generateKey() }))]);
  const restored = restore(path, directoryTarget(directory, undefined), undefined, 0);
  await expect(restored).rejects.toThrow("not a certificate with its key");
  expect(readdirSync(directory)).toEqual([]);
});

test("a backup of format 1 that copied a damaged value is refused, by the key alone", async () => {
  const path = join(folderWith(), "backup");
  await saveUnchecked(path, [{ name: "objects/secrets/default/db", value: Buffer.from('j{"data":x"hunter2"}') }]);
  await expect(entriesIn(path)).rejects.toThrow(
    /^the value of secrets\/default\/db was damaged before \S+ was taken: restore another backup$/,
  );
});

test("an entry of an unknown sort is refused, not left out", async () => {
  const path = join(folderWith(), "backup");
  await saveUnchecked(path, [{ name: "future/it", value: Buffer.of(1) }]);
  await expect(entriesIn(path)).rejects.toThrow(/holds future\/it, which this kubevouch does not know/);
});

test("the file is private while it is written, and a failure keeps the earlier backup", async () => {
  const folder = folderWith();
  const path = join(folder, "backup");
  await save(path, [entry("earlier", "j")]);
  const modes = [];
  function* failing() {
    yield entry("large", Buffer.alloc(300_000));
    for (const name of readdirSync(folder)) modes.push(statSync(join(folder, name)).mode & 0o777);
    throw new Error("the source is gone");
  }
  await expect(save(path, failing())).rejects.toThrow("the source is gone");
  expect(modes).toEqual([0o600, 0o600]);
  expect(readdirSync(folder)).toEqual(["backup"]);
  expect(await entriesIn(path)).toEqual([
    ["objects/secrets/default/earlier", entry("earlier", "j").value.toString("hex")],
  ]);
});

test("the command says what is wrong with a file, and what to do", async () => {
  const folder = folderWith({ newer: "kubevouch backup 3\nanything", other: "kind: List\n" });
  writeFileSync(join(folder, "short"), readFileSync(FIXTURE).subarray(0, -1));
  for (const [file, message] of [
    ["short", /short is damaged or cut short: copy it again/],
    ["newer", /newer has format 3 .* use a newer kubevouch/],
    ["other", /other is not a backup/],
    ["absent", /cannot read absent/],
    [".", /is not a regular file/],
  ])
    expectOneLine(await kubevouch(folder, "restore", file), message);
  expect(readdirSync(folder).sort()).toEqual(["newer", "other", "short"]);
});
