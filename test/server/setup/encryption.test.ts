import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { loadCipher } from "../../../src/server/config/encryption.ts";
import { aesgcm, cipherOf, encryptionFile, IDENTITY, secretOf } from "../../support/encryption.ts";
import { pathOf, testEngine } from "../../support/engine.ts";
import { folderWith } from "../../support/folder.ts";
import { describeWith } from "../../support/programs.ts";
import { failedStart, startServer } from "../../support/server.ts";

const PASSWORD = Buffer.from("correct horse battery staple").toString("base64");
const metadata = { name: "db", namespace: "default" };
const SECRET = { apiVersion: "v1", kind: "Secret", metadata, data: { password: PASSWORD } };
const CONFIG_MAP = { apiVersion: "v1", kind: "ConfigMap", metadata, data: { note: "left in the clear" } };
const EVENT = { apiVersion: "v1", kind: "Event", metadata, involvedObject: { kind: "Pod", ...metadata } };

async function restarted(server, cipher) {
  await server.stop();
  return testEngine({ journal: server.journal, generated: server.generated, clock: server.clock, cipher });
}

async function holding(object, cipher) {
  const server = await testEngine({ cipher });
  await server.create(object);
  return server;
}

test("reads, lists, earlier versions and watches see through the encryption", async () => {
  const { admin, store } = await holding(SECRET, cipherOf(aesgcm("a")));
  const [list, before] = ["/api/v1/namespaces/default/secrets", store.revision];
  await admin.patch(pathOf(SECRET), { data: { password: "bmV3" } });
  const passwords = async (query) => (await admin.get(list + query)).body.items.map(({ data }) => data.password);
  expect(await passwords("")).toEqual(["bmV3"]);
  expect(await passwords(`?resourceVersion=${before}&resourceVersionMatch=Exact`)).toEqual([PASSWORD]);
  const { body: events } = await admin.open("GET", `${list}?watch=1&resourceVersion=${before}`);
  const { value } = await events[Symbol.asyncIterator]().next();
  expect(JSON.parse(value)).toMatchObject({ type: "MODIFIED", object: { data: { password: "bmV3" } } });
});

test.each([
  ["another key", [aesgcm("old")], [aesgcm("new", "old")], [aesgcm("new")]],
  ["encryption", [IDENTITY], [aesgcm("new"), IDENTITY], [aesgcm("new")]],
  ["no encryption", [aesgcm("old")], [IDENTITY, aesgcm("old")], undefined],
])("an update that changes nothing moves an object to %s, once", async (_, before, during, after) => {
  const server = await restarted(await holding(SECRET, cipherOf(...before)), cipherOf(...during));
  const { body: stored } = await server.admin.get(pathOf(SECRET));
  await server.admin.put(`${pathOf(SECRET)}?dryRun=All`, stored);
  expect([...server.store.atRest.stale.keys()]).toEqual(["secrets/default/db"]);
  const { body: rewritten } = await server.admin.put(pathOf(SECRET), stored);
  expect(rewritten.metadata.resourceVersion).not.toBe(stored.metadata.resourceVersion);
  expect(server.store.atRest.stale.size).toBe(0);
  expect((await server.admin.put(pathOf(SECRET), rewritten)).body).toEqual(rewritten);
  const last = await restarted(server, after && cipherOf(...after));
  expect((await last.admin.get(pathOf(SECRET))).body).toEqual(rewritten);
});

test("an immutable Secret is rewritten too, and a deleted one needs no key", async () => {
  const first = await holding({ ...SECRET, immutable: true }, cipherOf(aesgcm("old")));
  const other = await first.create({ ...SECRET, metadata: { ...metadata, name: "other" } });
  const server = await restarted(first, cipherOf(aesgcm("new", "old")));
  await server.admin.patch(pathOf(SECRET), {});
  await server.admin.delete(pathOf(other));
  expect(server.store.atRest.stale.size).toBe(0);
  expect((await (await restarted(server, cipherOf(aesgcm("new")))).admin.get(pathOf(SECRET))).code).toBe(200);
});

test.each([
  ["another key", [aesgcm("b"), IDENTITY], 'is encrypted with the key "a", which --encryption-provider-config does'],
  ["a wrong secret", [{ aesgcm: { keys: [{ name: "a", secret: secretOf("b") }] } }], 'does not open with the key "a"'],
  ["no configuration", undefined, 'is encrypted with the key "a": give the --encryption-provider-config'],
])("a start with %s fails, and loses nothing", async (_, providers, problem) => {
  const server = await holding(SECRET, cipherOf(aesgcm("a")));
  await expect(restarted(server, providers && cipherOf(...providers))).rejects.toThrow(`secrets/default/db ${problem}`);
  const again = await restarted(server, cipherOf(aesgcm("a")));
  expect((await again.admin.get(pathOf(SECRET))).body.data).toEqual(SECRET.data);
});

test.each([
  ["configmaps", CONFIG_MAP],
  ["events", EVENT],
])("a start without the configuration also fails where only %s are encrypted", async (resource, object) => {
  const cipher = loadCipher(encryptionFile({ resources: [resource], providers: [aesgcm("a")] }));
  await expect(restarted(await holding(object, cipher), undefined)).rejects.toThrow(`value of ${resource}/`);
});

test("a value in the clear is refused where no identity provider reads it", async () => {
  const server = await holding(SECRET, undefined);
  await expect(restarted(server, cipherOf(aesgcm("a")))).rejects.toThrow('add "- identity: {}" as the last provider');
});

describeWith(["kubectl"], "the program", ({ kubectl }) => {
  const flagOf = (provider) => [
    `--encryption-provider-config=${encryptionFile({ resources: ["secrets"], providers: [provider] })}`,
  ];

  test("keeps a Secret out of the store's file, and rotates its key as kube-apiserver does", async () => {
    const folder = folderWith();
    const serve = async (provider) => {
      const server = await startServer(flagOf(provider), { folder });
      onTestFinished(() => server.stop());
      const common = ["--kubeconfig", server.kubeconfig, "--cache-dir", `${folder}/cache`];
      const run = (line, input = "") => execFileSync(kubectl, [...common, ...line.split(" ")], { input }).toString();
      return { ...server, run };
    };
    const first = await serve(aesgcm("old"));
    first.run("apply -f -", JSON.stringify({ apiVersion: "v1", kind: "List", items: [SECRET, CONFIG_MAP] }));
    await first.stop();
    const file = readFileSync(`${first.dataDir}/store.mdb`);
    expect([CONFIG_MAP.data.note, PASSWORD].map((text) => file.includes(text))).toEqual([true, false]);

    const early = await failedStart(flagOf(aesgcm("new")), { folder });
    expect(early.code).toBe(2);
    expect(early.stderr).toMatch(/^.*secrets\/default\/db is encrypted with the key "old".*\n$/);

    const second = await serve(aesgcm("new", "old"));
    const stale = () => second.run("get --raw /metrics").match(/^kubevouch_encryption_stale_objects.*/gm);
    expect(stale()).toEqual(['kubevouch_encryption_stale_objects{key="old",resource="secrets"} 1']);
    second.run("replace -f -", second.run("get secrets -A -o json"));
    expect(stale()).toBeNull();
    const { stdout, stderr } = await second.stop();
    expect(stderr).toMatch(/objects still need a key.*old.*\n(.*\n)*.*every object is stored by its first/);
    for (const name of ["old", "new"]) expect(stdout + stderr).not.toContain(secretOf(name));

    const third = await serve(aesgcm("new"));
    expect(third.run("get secret db -o jsonpath={.data.password}")).toBe(PASSWORD);
  }, 60_000);
});
