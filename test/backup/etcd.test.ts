import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { etcdSource, etcdTarget } from "../../src/backup/etcd.ts";
import { EtcdClient } from "../../src/store/etcd/client.ts";
import { buildKeyLayout } from "../../src/store/etcd/layout.ts";
import { expectOneLine, kubevouch } from "../cli/support.ts";
import { startEtcd } from "../support/etcd.ts";
import { folderWith } from "../support/folder.ts";
import { describeWith } from "../support/programs.ts";
import { runningServer } from "../support/running.ts";
import { failedStart } from "../support/server.ts";
import { expectMove } from "./moves.ts";
import { encryption, FIXTURE, PASSWORD, succeed } from "./support.ts";

const UNSAFE = "--unsafe-store-keys-unencrypted";
const READABLE = new RegExp(`PRIVATE KEY|${PASSWORD}`);
const directory = () => `--data-dir=${join(folderWith(), "data")}`;
const numbered = (count) =>
  Array.from({ length: count }, (_, index) => ({ name: `objects/secrets/stray/${index}`, value: Buffer.from("j") }));

describeWith(["etcd"], "with etcd", () => {
  const real = {};
  beforeAll(async () => {
    real.etcd = await startEtcd();
    real.client = new EtcdClient(real.etcd.urls);
  });
  afterAll(() => {
    real.client.close();
    return real.etcd.stop();
  });
  const under = (prefix) => [`--etcd-servers=${real.etcd.urls}`, `--etcd-prefix=${prefix}`];
  const stored = async (prefix) => (await real.client.range(buildKeyLayout(prefix).all)).entries;
  const textUnder = async (prefix) => (await stored(prefix)).map(({ key, value }) => `${key} ${value}`).join("\n");
  const targetAt = (prefix) =>
    etcdTarget(real.client, buildKeyLayout(prefix), { cipher: undefined, allowPlain: false });

  test("a directory moves into etcd, where no Secret or private key is readable", async () => {
    await expectMove([directory(), encryption()], [...under("in"), encryption()]);
    expect(await textUnder("in")).toContain("data/keys/ca");
    expect(await textUnder("in")).not.toMatch(READABLE);
  });

  test("etcd moves into a directory", async () => {
    const file = await expectMove([...under("out"), encryption()], [directory(), encryption()]);
    expect(readFileSync(file, "latin1")).not.toMatch(READABLE);
  });

  test("etcd moves to another prefix", async () => {
    await expectMove([...under("from"), UNSAFE], [...under("to"), UNSAFE]);
  });

  test("plain private keys go in only sealed, or with the unsafe flag", async () => {
    const server = await runningServer();
    await server.stop();
    const file = join(folderWith(), "backup");
    await succeed("backup", file, `--data-dir=${server.dataDir}`);
    for (const flags of [[], [`${UNSAFE}=false`]])
      expectOneLine(await kubevouch(folderWith(), "restore", file, ...under("keys"), ...flags), /etcd unencrypted/);
    expect(await stored("keys")).toEqual([]);
    await succeed("restore", file, ...under("keys"), encryption());
    expect(await textUnder("keys")).toContain("data/keys/service-account-keys");
    expect(await textUnder("keys")).not.toMatch(READABLE);
  });

  test("a restore that was cut off is not served, a second leaves nothing of it, and a third is refused", async () => {
    function* cutOff() {
      yield* numbered(40);
      throw new Error("cut");
    }
    await expect(targetAt("cut").fill(cutOff(), 1)).rejects.toThrow("cut");
    expect(await textUnder("cut")).toContain("stray");
    expectOneLine(await failedStart([...under("cut"), encryption()]), /run the restore again/);
    expectOneLine(await kubevouch(folderWith(), "backup", "file", ...under("cut")), /unfinished restore/);
    await succeed("restore", FIXTURE, ...under("cut"));
    expect(await textUnder("cut")).not.toMatch(/stray|cut\/restore/);
    const before = await stored("cut");
    expectOneLine(await kubevouch(folderWith(), "restore", FIXTURE, ...under("cut")), /already holds data under/);
    expect(await stored("cut")).toEqual(before);
  });

  test("of two restores at once, the earlier fails and adds nothing to the later", async () => {
    async function* overtaken() {
      await targetAt("race").fill([{ name: "objects/secrets/default/later", value: Buffer.from("j") }], 1);
      yield* numbered(1);
    }
    await expect(targetAt("race").fill(overtaken(), 1)).rejects.toThrow(/another restore has taken over/);
    expect(await textUnder("race")).toContain("later");
    expect(await textUnder("race")).not.toContain("stray");
  });

  test("all pages are of one revision, and its compaction fails the backup", async () => {
    const layout = buildKeyLayout("pages");
    await targetAt("pages").fill(numbered(250), 1);
    const [source, late] = [await etcdSource(real.client, layout), await etcdSource(real.client, layout)];
    const operations = [{ delete: { from: `${layout.data}objects/secrets/stray/99` } }];
    const { revision } = await real.client.txn({ conditions: [], operations });
    const namesIn = async ({ entries }) => {
      const names = [];
      for await (const { name } of entries) names.push(name);
      return names;
    };
    expect(await namesIn(source)).toEqual(
      numbered(250)
        .map(({ name }) => name)
        .sort(),
    );
    await real.client.compact(revision);
    await expect(namesIn(late)).rejects.toThrow(/compacted while it was read: run the backup again/);
  });

  test("flags that would do nothing are refused", async () => {
    const attempt = (...flags) => kubevouch(folderWith(), "restore", FIXTURE, ...flags);
    expectOneLine(await attempt(directory(), ...under("both")), /--data-dir.* cannot be used with .*--etcd-servers/);
    expectOneLine(await attempt(UNSAFE), /--unsafe-store-keys-unencrypted needs --etcd-servers/);
  });
});
