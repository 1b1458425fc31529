// Access can be taken away on an etcd that has used up its space quota.
import { describe, expect, onTestFinished, test } from "vitest";
import { buildKeyLayout, readFormat } from "../../../src/store/etcd/layout.ts";
import * as build from "../../parity/lib/objects.mjs";
import { startEtcd } from "../../support/etcd.ts";
import { disarm, exceedQuota, freeQuota, raiseAlarm } from "../../support/etcd-admin.ts";
import { folderWith } from "../../support/folder.ts";
import { describeWith } from "../../support/programs.ts";
import { startServer } from "../../support/server.ts";
import { clientOf, replica } from "./support.ts";

const FULL = { code: 500, message: expect.stringMatching(/not stored.*space quota.*defrag/) };
const layout = buildKeyLayout();

async function smallEtcd() {
  const etcd = await startEtcd({ flags: [`--quota-backend-bytes=${4 * 2 ** 20}`, "--unsafe-no-fsync"] });
  onTestFinished(etcd.stop);
  return etcd.urls;
}

describeWith(["etcd"], "a full etcd", () => {
  describe.each([
    ["with its alarm raised", raiseAlarm],
    ["with its file over the quota", exceedQuota],
  ])("%s", (_, fill) => {
    test("deletes on every replica at once, refuses puts, and takes them again when it has space", async () => {
      const urls = await smallEtcd();
      const [one, two] = await Promise.all([replica(urls, layout), replica(urls, layout)]);
      const names = Array.from({ length: 20 }, (_, index) => `t${index}`);
      for (const name of [...names, "kept"]) await one.put(name, 1);
      await fill(urls[0]);
      for (const [index, name] of names.entries()) {
        const [writer, reader] = index % 2 ? [one, two] : [two, one];
        const revision = await writer.put(name, undefined);
        expect(await reader.state()).not.toHaveProperty(name);
        expect(reader.store.revision).toBeGreaterThanOrEqual(revision);
      }
      for (const name of ["kept", "new"]) await expect(one.put(name, 2)).rejects.toMatchObject(FULL);
      const late = await replica(urls, layout);
      for (const each of [one, two, late])
        expect([await each.state(), each.store.revision]).toEqual([{ kept: 1 }, late.store.revision]);
      await freeQuota(urls[0]);
      await Promise.all([one.put("kept", 2), two.put("new", 2)]);
      for (const each of [one, two, late]) {
        expect([await each.state(), each.errors]).toEqual([{ kept: 2, new: 2 }, []]);
        expect(each.seen).not.toContain("gap");
      }
    });

    test("does not delete what has changed since it was read", async () => {
      const urls = await smallEtcd();
      const { put, store, state } = await replica(urls, layout);
      const old = await put("x", 1);
      await put("x", 2);
      await fill(urls[0]);
      for (const expected of [old, 0]) {
        const object = expected ? undefined : { metadata: { name: "x" } };
        expect(await store.commit({ resource: "things", namespace: "", name: "x" }, expected, object)).toBeUndefined();
      }
      expect(await state()).toEqual({ x: 2 });
    });
  });

  test("opens in an older format, which is raised before the first put", async () => {
    const urls = await smallEtcd();
    const client = clientOf(urls);
    const format = { put: layout.format, value: JSON.stringify({ format: 1, offset: 0, id: "old" }) };
    await client.txn({ conditions: [], operations: [format, { put: layout.head, value: "old" }] });
    const value = Buffer.from("k");
    await client.txn({ conditions: [], operations: [{ put: `${layout.data}keys/k`, value }] });
    await raiseAlarm(urls[0]);
    const [one, two] = [await replica(urls, layout), await replica(urls, layout)];
    await one.mirror.write({ key: "keys/k", expected: one.mirror.get("keys/k").revision, value: undefined });
    // A replica that knows only format 1 refuses every request while there is no head.
    expect((await client.range({ from: layout.head })).entries).toEqual([]);
    await disarm(urls[0]);
    await one.put("x", 1);
    expect([(await readFormat(client, layout)).format, await two.state()]).toEqual([2, { x: 1 }]);
  });

  test("lets an administrator take a tenant's access away, and a replica start", async () => {
    const urls = await smallEtcd();
    const start = async (...flags) => {
      const server = await startServer([`--etcd-servers=${urls}`, "--unsafe-store-keys-unencrypted", ...flags]);
      onTestFinished(() => server.stop("SIGKILL"));
      return server;
    };
    const first = await start();
    const admin = first.admin();
    const [space, bindings] = [
      "/api/v1/namespaces/team",
      "/apis/rbac.authorization.k8s.io/v1/namespaces/team/rolebindings",
    ];
    const edit = { kind: "ClusterRole", metadata: { name: "edit" } };
    const bind = (name) => build.binding("team", name, edit, [{ kind: "User", name }]);
    const held = (object) => ({ ...object, metadata: { ...object.metadata, finalizers: ["example.com/hold"] } });
    for (const [path, object] of [
      ["/api/v1/namespaces", build.namespace("team")],
      [`${space}/secrets`, build.object("v1", "Secret", "s", "team")],
      [`${space}/secrets`, held(build.object("v1", "Secret", "held", "team"))],
      [`${space}/configmaps`, held(build.configMap("team", "held"))],
      [`${space}/pods`, build.pod("team", "p", { nodeName: "n" })],
      [
        "/apis/rbac.authorization.k8s.io/v1/namespaces/team/roles",
        build.role("team", "d", [{ apiGroups: [""], resources: ["secrets"], verbs: ["delete"] }]),
      ],
      [
        bindings,
        build.binding("team", "dan", { kind: "Role", metadata: { name: "d" } }, [{ kind: "User", name: "dan" }]),
      ],
      ...[bind("ann"), bind("bob"), held(bind("eve"))].map((binding) => [bindings, binding]),
    ])
      expect((await admin.post(path, object)).code).toBe(201);
    const { token } = (await admin.post(`${space}/serviceaccounts/default/token`, build.tokenRequest({}))).body.status;
    await exceedQuota(urls[0]);
    expect((await admin.delete("/api/v1/namespaces/default/serviceaccounts/default")).code).toBe(200);
    expect((await admin.delete("/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/system:basic-user")).code).toBe(
      200,
    );

    const other = (await start()).admin();
    const reads = async (user) => (await other.with({ "impersonate-user": user }).get(`${space}/pods`)).code;
    const isValid = async () =>
      (await other.post(build.TOKEN_REVIEW, build.tokenReview(token))).body.status.authenticated;
    expect([await reads("ann"), await reads("bob"), await reads("eve"), await isValid()]).toEqual([
      200,
      200,
      200,
      true,
    ]);
    expect([(await admin.delete(`${bindings}/ann`)).code, await reads("ann")]).toEqual([200, 403]);
    await admin.delete(`${space}/serviceaccounts/default`);
    expect(await isValid()).toBeFalsy();
    for (const path of [`${space}/secrets/s`, `${space}/pods/p?gracePeriodSeconds=0`])
      expect([(await admin.delete(path)).code, (await other.get(path)).code]).toEqual([200, 404]);

    const refusal = async (client, path) => (await client.delete(path)).body.message;
    expect(await refusal(admin, `${bindings}/eve`)).toMatch(/--force --grace-period=0/);
    const dan = admin.with({ "impersonate-user": "dan" });
    expect(await refusal(dan, `${space}/secrets/held?gracePeriodSeconds=0`)).toMatch(/whoever may also update it/);
    for (const path of [space, `${space}/configmaps/held?gracePeriodSeconds=0`])
      expect(await refusal(admin, path)).toMatch(/has to mark .* deleting bindings/);
    expect((await admin.delete(`${bindings}?gracePeriodSeconds=0`)).code).toBe(200);
    expect([await reads("bob"), await reads("eve")]).toEqual([403, 403]);

    const revocation = build.object("kubevouch.io/v1", "Revocation", "r", undefined, {
      spec: { credentialIDs: ["JTI=x"] },
    });
    expect((await other.post("/apis/kubevouch.io/v1/revocations", revocation)).body).toMatchObject(FULL);

    await first.stop();
    const last = await start("-f", folderWith({ "new.json": JSON.stringify(bind("new")) }));
    expect((await last.admin().get(bindings)).body.items).toEqual([]);
    expect((await last.stop()).stderr).toMatch(/a manifest is not applied/);
  }, 90_000);
});
