import { readFileSync } from "node:fs";
import { connect } from "node:http2";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { configMap } from "../../../parity/lib/objects.mjs";
import { collectionOf, pathOf, testEngine } from "../../../support/engine.ts";
import { startServer } from "../../../support/server.ts";

test("YAML of 3 MiB is read as a manifest and an apply, and is too much for a review", {
  timeout: 120_000,
}, async () => {
  const { admin } = await testEngine();
  const yaml = `metadata: {name: &n a}\nunknown:\n${"- name: a-long-name\n".repeat(157_000)}data: {a: *n}`;
  const post = (url, text) => admin.send("POST", url, text, { "content-type": "application/yaml" });
  const maps = collectionOf(configMap("default"));
  expect(await post(maps, yaml)).toMatchObject({ code: 201, body: { data: { a: "a" } } });
  expect((await post("/apis/authentication.k8s.io/v1/selfsubjectreviews", yaml)).code).toBe(413);
  const applied = `apiVersion: v1\nkind: ConfigMap\n${"#\n".repeat(1_500_000)}data: {b: c}`;
  expect((await admin.patch(`${maps}/a?fieldManager=m`, applied, "apply")).body.data).toEqual({ a: "a", b: "c" });
});

test("an object that its managed fields would make too large to write back is refused", async () => {
  const { admin } = await testEngine();
  const data = Object.fromEntries(Array.from({ length: 14_000 }, (_, i) => [String(i).padStart(120, "k"), ""]));
  expect((await admin.post(collectionOf(configMap("default")), configMap("default", "wide", { data }))).code).toBe(413);
});

test("one connection carries many large answers, and a request many headers", async () => {
  const server = await startServer();
  onTestFinished(() => server.stop());
  const large = configMap("default", "large", { data: { a: "x".repeat(900_000) } });
  await server.admin().post(collectionOf(large), large);
  const [ca, cert, key] = ["ca.crt", "admin.crt", "admin.key"].map((name) => readFileSync(join(server.dataDir, name)));
  const session = connect(server.url, { ca, cert, key, maxSessionMemory: 100 });
  onTestFinished(() => session.close());
  const groups = ["system:masters", ...Array.from({ length: 300 }, (_, i) => String(i).padEnd(100, "g"))];
  const impersonating = { "impersonate-user": "alice", "impersonate-group": groups };
  const get = async (headers) => JSON.parse(await text(session.request({ ":path": pathOf(large), ...headers }))).kind;
  expect(await Promise.all(Array.from({ length: 40 }, () => get({})))).toEqual(Array(40).fill("ConfigMap"));
  expect(await get(impersonating)).toBe("ConfigMap");
  expect((await server.admin().with(impersonating).get(pathOf(large))).code).toBe(200);
});
