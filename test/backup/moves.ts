import { statSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { serve } from "../cli/support.ts";
import { Client } from "../parity/lib/client.mjs";
import { configMap } from "../parity/lib/objects.mjs";
import { folderWith } from "../support/folder.ts";
import { DEFAULT, expectPopulated, populate, succeed } from "./support.ts";

const MAPS = `${DEFAULT}/configmaps`;

/** Keeps a window of ten numbered ConfigMaps moving: any one moment has a run without gaps. */
function keepWriting(admin) {
  const writer = { count: 0, stopped: false };
  const done = (async () => {
    for (; !writer.stopped; writer.count++) {
      expect((await admin.post(MAPS, configMap("default", `n${writer.count}`))).code).toBe(201);
      if (writer.count >= 10) expect((await admin.delete(`${MAPS}/n${writer.count - 10}`)).code).toBe(200);
    }
  })();
  const stop = () => {
    writer.stopped = true;
    return done;
  };
  return { count: () => writer.count, stop };
}

/**
 * Backs up a server under writes, restores the file, and checks a server on the result with the first one's
 * credentials. `from` and `to` are the flags of each storage, the same for all three commands.
 */
export async function expectMove(from, to) {
  const file = join(folderWith(), "backup");
  const old = await serve(from);
  const admin = old.admin();
  const tokens = await populate(admin);
  const writer = keepWriting(admin);
  await expect.poll(writer.count, { timeout: 10_000 }).toBeGreaterThan(10);
  const before = writer.count();
  await succeed("backup", file, ...from.filter((flag) => !flag.startsWith("--unsafe")));
  await writer.stop();
  const lastVersion = (await admin.get(MAPS)).body.metadata.resourceVersion;
  await old.stop();
  expect(statSync(file).mode & 0o777).toBe(0o600);

  const { stdout } = await succeed("restore", file, ...to);
  expect(stdout).toMatch(/2 generated keys[\s\S]*taken away since then is back/);
  const restored = new Client((await serve(to)).url, admin.tls);
  await expectPopulated(restored, tokens);

  const maps = (await restored.get(MAPS)).body.items.map(({ metadata }) => metadata);
  const numbers = maps.flatMap(({ name }) => (/^n\d+$/.test(name) ? [Number(name.slice(1))] : []));
  expect([10, 11]).toContain(numbers.length);
  expect(Math.max(...numbers) - Math.min(...numbers)).toBe(numbers.length - 1);
  expect(Math.max(...numbers)).toBeGreaterThanOrEqual(before - 1);

  const versions = maps.map(({ resourceVersion }) => Number(resourceVersion));
  expect(new Set(versions).size).toBe(versions.length);
  expect(Math.min(...versions)).toBeGreaterThan(Number(lastVersion));
  const watch = await restored.watch(`${MAPS}?watch=true&resourceVersion=${lastVersion}`);
  expect((await watch.take(1))[0].object.code).toBe(410);
  watch.close();
  const { metadata } = (await restored.post(MAPS, configMap("default", "later"))).body;
  expect(Number(metadata.resourceVersion)).toBeGreaterThan(Math.max(...versions));
  return file;
}
