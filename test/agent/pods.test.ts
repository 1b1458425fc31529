import { existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { MINUTE } from "../../src/base/clock.ts";
import { claims, configMap, pod, secret } from "../parity/lib/objects.mjs";
import { cluster, PODS, podWith, TOKEN_SOURCE } from "./support.ts";

const DB = "/api/v1/namespaces/default/secrets/db";
const db = secret("default", "db", { stringData: { password: "one", user: "app" } });
const field = (path, fieldPath) => ({ path, fieldRef: { fieldPath } });
const visible = (folder) => readdirSync(folder).filter((name) => !name.startsWith("."));
const forceDelete = (it, name) => it.server.admin.delete(`${PODS}/${name}?gracePeriodSeconds=0`);

async function withWeb(metadata = {}) {
  const it = await cluster();
  await it.create(db, podWith("web", [TOKEN_SOURCE, { secret: { name: "db" } }], "node-a", metadata));
  const agent = it.startAgent();
  await it.soon(() => it.file("web/files/token")).toBeDefined();
  return { it, agent, token: it.file("web/files/token") };
}

/** The agent has seen everything before this returns. */
async function caughtUp(it, name = "last") {
  await it.create(podWith(name, [TOKEN_SOURCE]));
  await it.soon(() => it.file(`${name}/files/token`)).toBeDefined();
}

test("writes each kind of volume, with items, modes and optional sources", async () => {
  const it = await cluster();
  const items = [field("labels", "metadata.labels"), field("notes", "metadata.annotations")];
  const volumes = [
    { name: "db", secret: { secretName: "db", items: [{ key: "password", path: "a/b", mode: 0o400 }] } },
    { name: "config", configMap: { name: "config", defaultMode: 0o777 } },
    { name: "absent", secret: { secretName: "absent", optional: true } },
    { name: "required", secret: { secretName: "absent" } },
    { name: "scratch", emptyDir: {} },
    { name: "self", downwardAPI: { items: [...items, field("app", "metadata.labels['app']")] } },
  ];
  const metadata = { labels: { tier: "1", app: "web" }, annotations: { note: 'é "x"\n\x01\u00a0' } };
  await it.create(db, configMap("default", "config", { data: { text: "é" }, binaryData: { bytes: "AAE=" } }));
  await it.create(
    pod("default", "web", { nodeName: "node-a", automountServiceAccountToken: false, volumes }, metadata),
  );
  it.startAgent();
  await it
    .soon(() => existsSync(it.path("web")) && visible(it.path("web")))
    .toEqual(["absent", "config", "db", "self"]);
  expect(
    ["db/a/b", "config/text", "config/bytes", "self/labels", "self/notes"].map((at) => it.file(`web/${at}`)),
  ).toEqual(["one", "é", "\0\x01", 'app="web"\ntier="1"', String.raw`note="é \"x\"\n\x01\u00a0"`]);
  expect(visible(it.path("web/db"))).toEqual(["a"]);
  const modes = ["", "db", "db/a/b", "config/text", "self/app"].map(
    (at) => statSync(it.path(`web/${at}`)).mode & 0o777,
  );
  expect(modes).toEqual([0o700, 0o750, 0o400, 0o750, 0o640]);
  expect(it.warnings()).toContain("does not exist");

  await it.create(secret("default", "absent", { stringData: { key: "here" } }));
  await it.server.admin.patch(`${PODS}/web`, { metadata: { labels: { app: "shop" } } });
  const later = () => ["absent/key", "required/key", "self/app"].map((at) => it.file(`web/${at}`));
  await it.soon(later).toEqual(["here", "here", "shop"]);
});

test("follows a Secret, also after another pod that used it has gone", async () => {
  const { it, token } = await withWeb();
  await it.create(podWith("twin", [{ secret: { name: "db" } }]));
  await it.soon(() => it.file("twin/files/password")).toBe("one");
  await forceDelete(it, "twin");
  await it.soon(() => existsSync(it.path("twin"))).toBe(false);
  await it.server.admin.patch(DB, { data: { password: btoa("two"), user: null } });
  await it.soon(() => it.file("web/files/password")).toBe("two");
  expect(visible(it.path("web/files"))).toEqual(["password", "token"]);
  expect(it.file("web/files/token")).toBe(token);
});

test("renews a token at 80% of its lifetime, even while a Secret beside it is missing", async () => {
  const { it, token } = await withWeb();
  await it.server.admin.delete(DB);
  it.clock.advance(claims(token).iat * 1000 + 45 * MINUTE - it.clock.now());
  await caughtUp(it);
  expect(it.file("web/files/token")).toBe(token);
  it.clock.advance(3 * MINUTE);
  await it.soon(() => it.file("web/files/token")).not.toBe(token);
  expect(claims(it.file("web/files/token")).iat).toBeLessThan(claims(token).exp - 5 * 60);
  expect(it.file("web/files/password")).toBe("one");
  expect(JSON.stringify(it.logged)).not.toContain(token);
});

test("keeps the files through an outage, and catches up after it", async () => {
  const { it, token } = await withWeb();
  await it.server.stop();
  it.clock.advance(50 * MINUTE);
  await it.soon(it.warnings).toContain("no token was obtained");
  expect([it.file("web/files/token"), it.file("web/files/password")]).toEqual([token, "one"]);
  await it.restartServer();
  await it.server.admin.patch(DB, { data: { password: btoa("two") } });
  await it.soon(() => it.file("web/files/token")).not.toBe(token);
  await it.soon(() => it.file("web/files/password")).toBe("two");
});

test("after a restart it keeps tokens, and removes only its own folders, once it has a list", async () => {
  const { it, agent, token } = await withWeb();
  await caughtUp(it, "gone");
  await agent.stop();
  await forceDelete(it, "gone");
  mkdirSync(it.path("foreign"));
  await it.server.stop();
  it.startAgent();
  await it.soon(it.warnings).toContain("could not be registered");
  expect(it.file("gone/files/token")).toBeDefined();
  await it.restartServer();
  await caughtUp(it);
  expect(visible(it.path(""))).toEqual(["foreign", "last", "web"]);
  expect(it.file("web/files/token")).toBe(token);
});

test("a new pod of the same name gets nothing of the earlier one's", async () => {
  const { it, agent } = await withWeb();
  await agent.stop();
  await forceDelete(it, "web");
  await it.create(podWith("web", [TOKEN_SOURCE, { secret: { name: "absent" } }]));
  it.startAgent();
  await caughtUp(it);
  expect(existsSync(it.path("web/files"))).toBe(false);
  expect(it.file("web/.kubevouch-pod-uid")).toBe((await it.server.admin.get(`${PODS}/web`)).body.metadata.uid);
});

test("finishes a deletion, and leaves a file that somebody else put in the folder", async () => {
  const { it } = await withWeb();
  writeFileSync(it.path("web/files/notes"), "mine");
  expect((await it.server.admin.delete(`${PODS}/web`)).body.metadata.deletionGracePeriodSeconds).toBe(30);
  await it.soon(async () => (await it.server.admin.get(`${PODS}/web`)).code).toBe(404);
  expect(readdirSync(it.path("web/files"))).toEqual(["notes"]);
});

test("removes the folder of a pod that has finished, and leaves the pod", async () => {
  const { it } = await withWeb();
  await it.server.admin.patch(`${PODS}/web/status`, { status: { phase: "Succeeded" } });
  await it.soon(() => existsSync(it.path("web"))).toBe(false);
  expect((await it.server.admin.get(`${PODS}/web`)).code).toBe(200);
});
