import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { decodeProtectedHeader } from "jose";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { HOUR, MINUTE } from "../../../src/base/clock.ts";
import { createAuthority, generateKey, issueServingCertificate } from "../../../src/pki/issue.ts";
import { Client } from "../../parity/lib/client.mjs";
import { startEtcd } from "../../support/etcd.ts";
import { folderWith } from "../../support/folder.ts";
import { describeWith } from "../../support/programs.ts";
import { earlyClock, runningServer } from "../../support/running.ts";
import { failedStart, startServer } from "../../support/server.ts";

const TOKEN = "/api/v1/namespaces/default/serviceaccounts/default/token";
const WHO_AM_I = "/apis/authentication.k8s.io/v1/selfsubjectreviews";
const JWKS = "/openid/v1/jwks";
const UNSAFE = { unsafeStoreKeysUnencrypted: true };
const kidOf = (token) => decodeProtectedHeader(token).kid;
const filesIn = (folder) => readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), "latin1")]);

/** The first name seals. */
function sealedBy(...names) {
  const aes = (name) => ({ aesgcm: { keys: [{ name, secret: btoa(name.padEnd(32)) }] } });
  const providers = names.map((name) => (name === "identity" ? { identity: {} } : aes(name)));
  const config = {
    apiVersion: "apiserver.config.k8s.io/v1",
    kind: "EncryptionConfiguration",
    resources: [{ resources: ["secrets"], providers }],
  };
  return { encryptionProviderConfig: join(folderWith({ config: JSON.stringify(config) }), "config") };
}

async function keyFiles() {
  const ca = await createAuthority(Date.now());
  const { cert, key } = await issueServingCertificate(ca, ["127.0.0.1"], Date.now());
  const folder = folderWith({ ca: ca.cert, cert, key, signing: generateKey() });
  const [clientCaFile, tlsCertFile, tlsPrivateKeyFile, serviceAccountSigningKeyFile] = [
    "ca",
    "cert",
    "key",
    "signing",
  ].map((name) => join(folder, name));
  return { clientCaFile, tlsCertFile, tlsPrivateKeyFile, serviceAccountSigningKeyFile };
}

describeWith(["etcd"], "replicas on etcd", () => {
  let etcd: Awaited<ReturnType<typeof startEtcd>>;
  beforeAll(async () => {
    etcd = await startEtcd();
  });
  afterAll(() => etcd.stop());

  /** Goes past the product, by etcd's own JSON gateway. */
  const raw = async (method, body) =>
    (await fetch(`${etcd.urls[0]}/v3/kv/${method}`, { method: "POST", body: JSON.stringify(body) })).json();

  function cluster() {
    const [prefix, clock] = [`/${randomUUID()}`, earlyClock()];
    const keyOf = (name) => btoa(`${prefix}/data/keys/${name}`);
    return {
      flags: [`--etcd-servers=${etcd.urls}`, `--etcd-prefix=${prefix}`],
      start: (options, dataDir) =>
        runningServer({ clock, dataDir, options: { etcdServers: etcd.urls, etcdPrefix: prefix, ...options } }),
      async stored(folder = "data/keys") {
        const range = { key: btoa(`${prefix}/${folder}/`), range_end: btoa(`${prefix}/${folder}0`) };
        return ((await raw("range", range)).kvs ?? []).map(({ value }) => atob(value));
      },
      put: (name, value) => raw("put", { key: keyOf(name), value: btoa(value) }),
      remove: (name) => raw("deleterange", { key: keyOf(name) }),
      empty: () => raw("deleterange", { key: btoa(`${prefix}/`), range_end: btoa(`${prefix}0`) }),
    };
  }

  test("three programs that start at once share a CA and a signing key, which lie nowhere in the clear", async () => {
    const { flags, stored } = cluster();
    const encrypted = [...flags, `--encryption-provider-config=${sealedBy("one").encryptionProviderConfig}`];
    const replicas = await Promise.all(
      [0, 1, 2].map(async () => {
        const replica = await startServer(encrypted);
        onTestFinished(async () => void (await replica.stop()));
        return replica;
      }),
    );
    for (const issuer of replicas) {
      const { tls } = issuer.admin();
      await expect
        .poll(async () => (await issuer.admin().post(TOKEN, { spec: {} })).code, { timeout: 10_000 })
        .toBe(201);
      const authorization = `Bearer ${(await issuer.admin().post(TOKEN, { spec: {} })).body.status.token}`;
      for (const { url } of replicas) {
        expect((await new Client(url, tls).get("/api/v1/secrets")).code).toBe(200);
        expect((await new Client(url, { ca: tls.ca }, { authorization }).post(WHO_AM_I, {})).code).toBe(201);
      }
      const files = new Map(filesIn(issuer.dataDir));
      expect(files.get("ca.crt")).toBe(tls.ca.toString());
      const secret = [...files].filter(([, text]) => text.includes("PRIVATE KEY")).map(([name]) => name);
      expect(secret.sort()).toEqual(["admin.key", "serving.key"]);
    }
    expect(await stored()).toHaveLength(2);
    expect((await stored("data")).join()).not.toContain("PRIVATE KEY");
  });

  test("a replica does not start afresh on an etcd that has lost its data, nor on no etcd", async () => {
    const { start, empty, stored } = cluster();
    const [files, dataDir] = [await keyFiles(), folderWith()];
    await (await start(files, dataDir)).stop();
    await (await start(files, dataDir)).stop();
    await expect(start({ ...files, etcdPrefix: "/misspelt" }, dataDir)).rejects.toThrow(/no data under \/misspelt/);
    await empty();
    await expect(start(files, dataDir)).rejects.toThrow(/etcd has no data under .* forgets every Revocation/);
    expect(await stored("data")).toEqual([]);
    await expect(start({ ...files, etcdServers: undefined }, dataDir)).rejects.toThrow(/was in use by a replica/);
    rmSync(join(dataDir, "etcd.prefix"));
    await (await start(files, dataDir)).stop();
    expect(await stored("data")).not.toEqual([]);
  });

  test("a rotation on one replica holds at once on the other, also for a token that it has just checked", async () => {
    const { start } = cluster();
    const options = { ...sealedBy("one"), publicIssuerDiscovery: true };
    const pair = [await start(options), await start(options)];
    for (let round = 0; round < 12; round++) {
      const [one, other] = pair.reverse();
      const dropOld = round % 3 > 0;
      const old = await other.issue();
      expect(await other.accepts(old)).toBe(true);
      const { keys } = (await one.rotate({ dropOld })).body.status;
      const [accepted, published, fresh] = await Promise.all([other.accepts(old), other.keyIds(), other.issue()]);
      expect([accepted, published, kidOf(fresh)]).toEqual([!dropOld, keys.map(({ id }) => id), keys[0].id]);
      expect(await one.accepts(fresh)).toBe(true);
    }
  });

  test("rotations and tokens that race lose no key, and a key goes when the other replica's token has ended", async () => {
    const { start } = cluster();
    const [one, other] = [await start(UNSAFE), await start(UNSAFE)];
    const work = [one, other, one, other].map(async (replica, index) => {
      const token = await replica.issue({ expirationSeconds: 600 * (index + 1) });
      expect((await replica.rotate()).code).toBe(201);
      return token;
    });
    for (const token of await Promise.all(work))
      expect([await one.accepts(token), await other.accepts(token)]).toEqual([true, true]);
    expect(await one.keyIds()).toHaveLength(5);

    const long = await other.issue({ expirationSeconds: 5 * 3600 });
    await other.stop();
    await one.rotate();
    await one.pass(4 * HOUR);
    await expect.poll(async () => (await one.keyIds()).slice(1)).toEqual([kidOf(long)]);
    await one.pass(2 * HOUR, 2 * MINUTE);
    await expect.poll(one.keyIds).toHaveLength(1);
  });

  test("a start that would store a key in the clear names the ways out, and stores none", async () => {
    const { flags, start, stored } = cluster();
    const { code, stderr } = await failedStart(flags);
    expect(code).not.toBe(0);
    expect(stderr).toMatch(
      /^.*--encryption-provider-config.*--service-account-signing-key-file.*--unsafe-store-keys-unencrypted\n$/,
    );
    await expect(start(sealedBy("identity", "one"))).rejects.toThrow("--unsafe-store-keys-unencrypted");
    await expect(start({ ...(await keyFiles()), clientCaFile: undefined })).rejects.toThrow("--client-ca-file");
    expect(await stored()).toEqual([]);
  });

  test("the unsafe flag is refused without etcd, where it would do nothing", async () => {
    expect((await failedStart(["--unsafe-store-keys-unencrypted"])).stderr).toContain("needs --etcd-servers");
  });

  test("a replica that is given its keys as files stores none", async () => {
    const { start, stored } = cluster();
    const replica = await start(await keyFiles());
    expect(await replica.accepts(await replica.issue())).toBe(true);
    expect(await stored()).toEqual([]);
  });

  test("keys are sealed again at start, from the clear and from an older encryption key", async () => {
    const { start, stored } = cluster();
    const first = await start(UNSAFE);
    const token = await first.issue();
    await first.stop();
    expect((await stored()).map((text) => text.includes("PRIVATE KEY"))).toEqual([true, true]);
    for (const names of [["one", "identity"], ["two", "one"], ["two"]]) {
      const replica = await start(sealedBy(...names));
      expect([await replica.accepts(token), replica.file("ca.crt")]).toEqual([true, first.file("ca.crt")]);
      expect((await stored()).join()).not.toContain("PRIVATE KEY");
      await replica.stop();
    }
    const before = await stored();
    await expect(start(sealedBy("one"))).rejects.toThrow('"two"');
    await expect(start(UNSAFE)).rejects.toThrow("--encryption-provider-config");
    expect(await stored()).toEqual(before);
  });

  test("a replica that cannot open the keys refuses requests, and overwrites nothing", async () => {
    const { start } = cluster();
    const behind = await start({ ...sealedBy("one"), publicIssuerDiscovery: true });
    const token = await behind.issue();
    const ahead = await start(sealedBy("two", "one"));
    await ahead.rotate({ dropOld: true });
    const replies = [behind.as(token).post(WHO_AM_I, {}), behind.rotate(), behind.admin.get(JWKS)];
    expect((await Promise.all(replies)).map(({ code }) => code)).toEqual([503, 503, 503]);
    expect((await behind.admin.get("/readyz")).code).toBeGreaterThanOrEqual(500);
    expect(JSON.stringify(behind.logged)).toContain("two");
    expect(await ahead.accepts(token)).toBe(false);
  });

  test.each([
    ["ca", 0],
    ["service-account-keys", 1],
  ])("while %s is damaged or gone, a replica refuses requests, and it recovers by itself", async (name, index) => {
    const { start, stored, put, remove } = cluster();
    const replica = await start(UNSAFE);
    const token = await replica.issue();
    const good = (await stored())[index];
    const answer = async () => (await replica.as(token).post(WHO_AM_I, {})).code;
    for (const damage of [() => put(name, "thunter2"), () => remove(name)]) {
      await damage();
      await expect.poll(answer).toBe(503);
      await put(name, good);
      await expect.poll(answer).toBe(201);
    }
    expect(JSON.stringify(replica.logged)).not.toContain("hunter2");
  });

  test("a replica's certificates from another CA are issued again", async () => {
    const before = await cluster().start(UNSAFE);
    const [serving, admin] = [before.file("serving.crt"), before.file("admin.crt")];
    await before.stop();
    rmSync(join(before.dataDir, "etcd.prefix"));
    const after = await cluster().start(UNSAFE, before.dataDir);
    expect([after.file("serving.crt") === serving, after.file("admin.crt") === admin]).toEqual([false, false]);
    const tls = { ca: after.file("ca.crt"), cert: after.file("admin.crt"), key: after.file("admin.key") };
    expect((await new Client(after.url, tls).get("/api/v1/secrets")).code).toBe(200);
  });

  test("the directory of an embedded store is refused, and left as it is", async () => {
    const { start, stored } = cluster();
    const { dataDir, stop } = await runningServer();
    await stop();
    const before = filesIn(dataDir);
    await expect(start(UNSAFE, dataDir)).rejects.toThrow(/another --data-dir/);
    expect([filesIn(dataDir), await stored()]).toEqual([before, []]);
  });
});
