// Data that a release wrote must open in every later one. A fixture is never made again, only joined by newer ones.
// Each holds the store and the keys of a throwaway server, in base64, and a token that it issued.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { gunzipSync } from "node:zlib";
import { describe, expect, onTestFinished, test } from "vitest";
import { EtcdClient } from "../../src/store/etcd/client.ts";
import { encryption, expectPopulated, succeed } from "../backup/support.ts";
import { claims, TOKEN_REVIEW, tokenReview } from "../parity/lib/objects.mjs";
import { startEtcd } from "../support/etcd.ts";
import { folderWith } from "../support/folder.ts";
import { ManualClock } from "../support/manual-clock.ts";
import { describeWith } from "../support/programs.ts";
import { runningServer } from "../support/running.ts";
import { startServer } from "../support/server.ts";

const SECRETS = "/api/v1/namespaces/default/secrets";

const fixture = (name) => JSON.parse(gunzipSync(readFileSync(`test/store/fixtures/${name}.json.gz`)).toString());

async function expectWhole(server, token) {
  onTestFinished(() => server.stop());
  const admin = server.admin();
  const { items } = (await admin.get(SECRETS)).body;
  expect(items.map(({ metadata, data }) => [metadata.name, atob(data.a)])).toEqual([["kept", "new"]]);
  expect((await admin.get("/api/v1/namespaces/default/pods/web")).body.metadata.uid).toBe(
    claims(token)["kubernetes.io"].pod.uid,
  );
  const { user } = (await admin.post(TOKEN_REVIEW, tokenReview(token))).body.status;
  expect(user.username).toBe("system:serviceaccount:default:default");
  const account = admin.with({ "impersonate-user": user.username });
  expect([(await account.get(`${SECRETS}/kept`)).code, (await account.get(SECRETS)).code]).toEqual([200, 403]);
}

test("a data directory of format 1 opens whole, and its token is still good", async () => {
  const { token, files } = fixture("format-1");
  const folder = folderWith({});
  mkdirSync(join(folder, ".kubevouch"));
  for (const [name, content] of Object.entries(files))
    writeFileSync(join(folder, ".kubevouch", name), content, "base64");
  await expectWhole(await startServer([], { folder }), token);
});

describeWith(["etcd"], "etcd", () => {
  test("of format 1 opens whole, with its encrypted Secret and keys, and its token is still good", async () => {
    const { token, encryption, keys } = fixture("etcd-format-1");
    const etcd = await startEtcd();
    onTestFinished(etcd.stop);
    const client = new EtcdClient(etcd.urls);
    onTestFinished(() => client.close());
    for (const [put, value] of Object.entries(keys))
      await client.txn({ conditions: [], operations: [{ put, value: Buffer.from(value, "base64") }] });
    const folder = folderWith({ "encryption.json": JSON.stringify(encryption) });
    const flags = [`--etcd-servers=${etcd.urls}`, "--encryption-provider-config=encryption.json"];
    await expectWhole(await startServer(flags, { folder }), token);
  });
});

describe("format 2", () => {
  /** The server's clock stands at the time when the fixture's tokens were valid. */
  async function expectServed({ created, tokens }, dataDir, options = {}) {
    const encryptionProviderConfig = encryption().split("=")[1];
    const clock = new ManualClock(created);
    const { admin, as } = await runningServer({ dataDir, clock, options: { encryptionProviderConfig, ...options } });
    await expectPopulated(admin, tokens, as(tokens[0]));
  }

  test("of a data directory opens whole", async () => {
    const [directory, folder] = [fixture("format-2"), folderWith()];
    for (const [name, content] of Object.entries(directory.files)) writeFileSync(join(folder, name), content, "base64");
    await expectServed(directory, folder);
  });

  test("of a backup, taken of that directory, restores whole", async () => {
    const folder = folderWith();
    await succeed("restore", resolve("test/backup/fixtures/format-2.backup"), `--data-dir=${folder}`, encryption());
    await expectServed(fixture("format-2"), folder);
  });

  describeWith(["etcd"], "of etcd", () => {
    test("opens whole", async () => {
      const stored = fixture("etcd-format-2");
      const etcd = await startEtcd();
      onTestFinished(etcd.stop);
      const client = new EtcdClient(etcd.urls);
      onTestFinished(() => client.close());
      for (const [put, value] of Object.entries(stored.keys))
        await client.txn({ conditions: [], operations: [{ put, value: Buffer.from(value, "base64") }] });
      await expectServed(stored, folderWith(), { etcdServers: etcd.urls });
    });
  });
});
