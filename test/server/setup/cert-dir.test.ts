import { readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { systemClock } from "../../../src/base/clock.ts";
import { GeneratedKeys } from "../../../src/pki/generated.ts";
import { DEFAULT_OPTIONS } from "../../../src/server/config/options.ts";
import { loadKeys } from "../../../src/server/setup/keys/server-keys.ts";
import { folderWith } from "../../support/folder.ts";

const keysWith = (options) => loadKeys({ ...DEFAULT_OPTIONS, ...options }, new GeneratedKeys(undefined, systemClock));

test("a missing pair is generated, and a later server with another CA serves it and names its root", async () => {
  const certDir = join(folderWith(), "new");
  const [first, second] = [await keysWith({ certDir }), await keysWith({ certDir })];
  expect(statSync(join(certDir, "apiserver.key")).mode & 0o777).toBe(0o600);
  expect(readFileSync(join(certDir, "apiserver.crt"), "utf8")).toContain(first.rootCa);
  expect([second.serving, second.rootCa]).toEqual([first.serving, first.rootCa]);
});

test("half a pair stops the start, and is not overwritten", async () => {
  const certDir = folderWith();
  await keysWith({ certDir });
  rmSync(join(certDir, "apiserver.crt"));
  await expect(keysWith({ certDir })).rejects.toThrow(/apiserver\.crt/);
  expect(readdirSync(certDir)).toEqual(["apiserver.key"]);
});

test("--tls-cert-file goes before the folder", async () => {
  const [given, certDir] = [folderWith(), folderWith()];
  const { serving } = await keysWith({ certDir: given });
  const files = { tlsCertFile: join(given, "apiserver.crt"), tlsPrivateKeyFile: join(given, "apiserver.key") };
  expect((await keysWith({ certDir, ...files })).serving).toEqual(serving);
  expect(readdirSync(certDir)).toEqual([]);
});
