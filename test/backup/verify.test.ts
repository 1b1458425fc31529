// What an operator sees of damage: from the server, from a backup, and from `kubevouch store`.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { howAccessCouldReturn, whatElseIsLost } from "../../src/backup/lost-records.ts";
import { EtcdClient } from "../../src/store/etcd/client.ts";
import { buildKeyLayout } from "../../src/store/etcd/layout.ts";
import { expectOneLine, kubevouch } from "../cli/support.ts";
import { secret } from "../parity/lib/objects.mjs";
import { startEtcd } from "../support/etcd.ts";
import { folderWith } from "../support/folder.ts";
import { describeWith } from "../support/programs.ts";
import { runningServer } from "../support/running.ts";
import { failedStart } from "../support/server.ts";
import { DEFAULT, encryption, PASSWORD, succeed } from "./support.ts";

const REVOCATION = { metadata: { name: "leak" }, spec: { credentialIDs: ["JTI=leaked"] } };

async function stoppedServer(options = {}) {
  const server = await runningServer({ options });
  expect((await server.admin.post(`${DEFAULT}/secrets`, secret("default", "db", { data: { a: PASSWORD } }))).code).toBe(
    201,
  );
  expect((await server.admin.post("/apis/kubevouch.io/v1/revocations", REVOCATION)).code).toBe(201);
  await server.stop();
  return server;
}

function spoil(path, text) {
  writeFileSync(path, readFileSync(path, "latin1").replaceAll(text, `x${text.slice(1)}`), "latin1");
}

test("a damaged Secret stops the start and the backup by its key alone, until it is set aside", async () => {
  const server = await stoppedServer();
  const [folder, flag] = [folderWith(), `--data-dir=${server.dataDir}`];
  await succeed("backup", join(folder, "good"), flag);
  const good = readFileSync(join(folder, "good"));
  spoil(join(server.dataDir, "store.mdb"), `"${PASSWORD}`);
  for (const result of [await failedStart([flag]), await kubevouch(folder, "backup", "good", flag)]) {
    expectOneLine(result, /the value of secrets\/default\/db fails its checksum: run kubevouch store verify/);
    expect(result.stderr).not.toContain(PASSWORD);
  }
  expect([readdirSync(folder), readFileSync(join(folder, "good")).equals(good)]).toEqual([["good"], true]);
  const stdout =
    "Damaged: the value of secrets/default/db fails its checksum.\n  Without it, the garbage collector deletes any objects that it owns.\n";
  expect(await kubevouch(folder, "store", "verify", flag)).toMatchObject({ code: 2, stdout });
  expect((await succeed("store", "set-aside", flag)).stdout).toMatch(/kept in \S+store\.mdb\.damaged-\d+/);
  const { admin } = await runningServer(server);
  expect((await admin.get(`${DEFAULT}/secrets/db`)).code).toBe(404);
  expect((await succeed("store", "verify", flag)).stdout).toMatch(/intact objects and no damage/);
});

test("a damaged Revocation is set aside only with consent, and a damaged key file is not backed up", async () => {
  const { dataDir } = await stoppedServer();
  const flag = `--data-dir=${dataDir}`;
  spoil(join(dataDir, "store.mdb"), "JTI=leaked");
  const before = readFileSync(join(dataDir, "store.mdb"));
  const stdout = expect.stringMatching(/Warning: .* could give access back: the credentials that this Revocation/);
  expect(await kubevouch(dataDir, "store", "set-aside", flag)).toMatchObject({ code: 2, stdout });
  expect(readFileSync(join(dataDir, "store.mdb")).equals(before)).toBe(true);
  expect(await succeed("store", "set-aside", flag, "--allow-access-to-return")).toMatchObject({ stdout });
  spoil(join(dataDir, "service-account-keys.json"), "{");
  expectOneLine(await kubevouch(folderWith(), "backup", "file", flag), /holds no private key/);
});

test("a file that has lost most of its records gets a short report, with the warning", async () => {
  const { dataDir } = await stoppedServer();
  const path = join(dataDir, "store.mdb");
  writeFileSync(path, readFileSync(path, "latin1").replaceAll("clusterroles.rbac", "xlusterroles.rbac"), "latin1");
  const { code, stdout } = await kubevouch(dataDir, "store", "verify", `--data-dir=${dataDir}`);
  expect([code, stdout.trim().split("\n").length]).toEqual([2, 11]);
  expect(stdout).toMatch(/could give access back.*\nDamaged: \d+ more places in the file/);
});

test.each([
  ["secrets/a/b", false],
  ["rolebindings.rbac.authorization.k8s.io/a/b", false],
  ["clusterrolebindings.rbac.authorization.k8s.io//system:discovery", true],
  ["serviceaccounts/a/default", true],
  ["namespaces//a", true],
  ["validatingadmissionpolicybindings.admissionregistration.k8s.io//a", true],
  ["widgets.example.com/a/b", true],
  [undefined, true],
])("whether losing %s could give access back is %s", (key, could) => {
  expect(howAccessCouldReturn({ what: "", key }) !== undefined).toBe(could);
});

test.each([
  ["customresourcedefinitions.apiextensions.k8s.io//ws.a.io", /all objects of its kind/],
  ["namespaces//a", /all objects in it/],
  ["serviceaccounts/a/b", /objects that it owns/],
])("what goes with %s is named", (key, pattern) => {
  expect(whatElseIsLost({ what: "", key })).toMatch(pattern);
  expect(whatElseIsLost({ what: "", key, isHarmless: true })).toBeUndefined();
});

describeWith(["etcd"], "in etcd", () => {
  test("a damaged value stops the start and the backup, until it is set aside", async () => {
    const etcd = await startEtcd();
    onTestFinished(etcd.stop);
    const flags = [`--etcd-servers=${etcd.urls}`, encryption()];
    const options = { etcdServers: etcd.urls, encryptionProviderConfig: flags[1].split("=")[1] };
    const server = await stoppedServer(options);
    const client = new EtcdClient(etcd.urls);
    onTestFinished(() => client.close());
    const put = `${buildKeyLayout().data}objects/secrets/default/db`;
    const [{ value }] = (await client.range({ from: put })).entries;
    await client.txn({ conditions: [], operations: [{ put, value: value.with(30, value[30] ^ 1) }] });
    const message = /the stored value of secrets\/default\/db is damaged/;
    await expect(runningServer({ ...server, options })).rejects.toThrow(message);
    expectOneLine(await kubevouch(folderWith(), "backup", "file", flags[0]), message);
    expect((await succeed("store", "set-aside", flags[0])).stdout).toMatch(/kept in \S+damaged\//);
    const { admin } = await runningServer({ ...server, options });
    expect((await admin.get(`${DEFAULT}/secrets/db`)).code).toBe(404);
  });
});
