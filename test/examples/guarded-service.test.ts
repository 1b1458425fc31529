// Runs the example as its own process, under the role that comes with it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { parse, parseAllDocuments } from "yaml";
import { collectionOf } from "../support/engine.ts";
import { folderWith } from "../support/folder.ts";
import { startServer } from "../support/server.ts";

const example = (name) => fileURLToPath(new URL(`../../examples/guarded-service/${name}`, import.meta.url));
const ACCOUNTS = "/api/v1/namespaces/default/serviceaccounts";

test("the guarded service lets in whom the cluster vouches for, and only while it does", async () => {
  const cluster = await startServer();
  onTestFinished(() => cluster.stop());
  const admin = cluster.admin();
  for (const object of parseAllDocuments(readFileSync(example("rbac.yaml"), "utf8")).map((each) => each.toJS()))
    expect((await admin.post(collectionOf(object), object)).code).toBe(201);
  await admin.post(ACCOUNTS, { metadata: { name: "web" } });
  const issue = async (name, spec) => (await admin.post(`${ACCOUNTS}/${name}/token`, { spec })).body.status.token;

  const config = parse(readFileSync(cluster.kubeconfig, "utf8"));
  config.users[0].user = { token: await issue("reports", {}) };
  const KUBECONFIG = `${folderWith({ config: JSON.stringify(config) })}/config`;
  const env = { KUBECONFIG, AUDIENCE: "reports", PORT: "0", CACHE_SECONDS: "0" };
  const service = spawn(process.execPath, [example("server.mjs")], { env });
  onTestFinished(() => void service.kill());
  const url = `${await once(service.stdout, "data")}`.trim();
  const token = await issue("web", { audiences: ["reports"] });
  const get = (path, bearer = token) => fetch(url + path, { headers: { authorization: `Bearer ${bearer}` } });

  expect(await (await get("/whoami")).json()).toMatchObject({ username: "system:serviceaccount:default:web" });
  expect(await (await get("/namespaces/default/reports/sales")).json()).toMatchObject({ name: "sales" });
  expect((await get("/namespaces/default/reports/wages")).status).toBe(403);
  expect((await get("/elsewhere")).status).toBe(403);
  expect((await get("/whoami", await issue("web", {}))).status).toBe(401);
  await admin.delete(`${ACCOUNTS}/web`);
  expect((await get("/whoami")).status).toBe(401);
  await cluster.stop();
  expect((await get("/whoami")).status).toBe(503);
});
